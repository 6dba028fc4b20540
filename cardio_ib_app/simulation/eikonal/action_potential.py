"""A sharp action potential for each node, from its activation time and standard normal codes."""

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.simulation.eikonal.activation_prior import ActivationPrior, Kind
from cardio_ib_app.simulation.tissue import inwardness

UPSTROKE_MS = 2.2
"""The logistic time constant of a node's upstroke, which has to cross a whole cell of the grid."""
UPSTROKE_SD = 0.15

_PLATEAU = 0.97
_PLATEAU_SD = 0.012
_PLATEAU_PATTERNS = 6
_EPICARDIAL_NOTCH = 0.025
# Recovery: mean and SD in ms. The gradients give an upright T wave after a normal QRS.
_DURATION_MS = (262.0, 28.0)
_TRANSMURAL_MS = (24.0, 8.0)
_APEX_TO_BASE_MS = (24.0, 12.0)
_RV_MS = (0.0, 8.0)
_FIELD_SD_MS = 7.0
_FOLLOWING_SD = 0.15
# A slow fall through the plateau, then a quick one: each one's share, lead in ms and time constant.
_FALLS = ((0.28, 60.0, 48.0), (0.72, 0.0, 20.0))
_FALL_SD = 0.2


class ActionPotentials:
    def __init__(self, prior: ActivationPrior) -> None:
        where = prior.anatomy.coordinates
        inward = inwardness(where)
        self._usual_heights = (_PLATEAU + _EPICARDIAL_NOTCH * inward).astype(np.float32)
        smooth = prior.patterns[:, 1 : 1 + _PLATEAU_PATTERNS]
        self.plateau_patterns = _PLATEAU_SD * np.column_stack([smooth, 2 * inward]).astype("f4")
        """Plateaus of unequal height shift the ST segment, as they do in healthy people."""
        gradients = np.column_stack([np.ones_like(inward), inward, where.height - 0.5, where.in_rv])
        means_ms, sds_ms = np.array([_DURATION_MS, _TRANSMURAL_MS, _APEX_TO_BASE_MS, _RV_MS]).T
        self._usual_ms = gradients @ means_ms
        self._patterns_ms = np.column_stack([gradients * sds_ms, _FIELD_SD_MS * prior.patterns])
        self.recovery_size = self._patterns_ms.shape[1] + 2
        """The length of a recovery code. Its first number sets the duration."""

    def heights(self, plateau: Array) -> Array:
        return np.asarray(self._usual_heights + self.plateau_patterns @ plateau.astype(np.float32))

    def remaining(self, kind: Kind, times_ms: Array, recovery: Array, frames_ms: Array) -> Array:
        """Nodes × frames: the share of its plateau that each node has left."""
        return np.asarray(
            sum(share * fall for share, fall, _ in self._falls(kind, times_ms, recovery, frames_ms))
        )

    def remaining_changes(
        self, kind: Kind, times_ms: Array, recovery: Array, frames_ms: Array
    ) -> tuple[Array, Array, Array]:
        """Its derivative by each node's time of recovery; that time's by all of the code but its
        last number; and its derivative by that number."""
        falls = self._falls(kind, times_ms, recovery, frames_ms)
        slopes = [share * fall * (1 - fall) / tau_ms for share, fall, (_, tau_ms) in falls]
        widening = sum(
            slope * lead_ms for slope, (_, _, (lead_ms, _)) in zip(slopes, falls, strict=True)
        )
        return (
            np.asarray(sum(slopes)),
            self._time_patterns_ms(times_ms),
            -_FALL_SD * np.asarray(widening),
        )

    def _time_patterns_ms(self, times_ms: Array) -> Array:
        following_ms = _FOLLOWING_SD * (times_ms - times_ms.mean())
        return np.column_stack([self._patterns_ms, following_ms]).astype(np.float32)

    def _falls(
        self, kind: Kind, times_ms: Array, recovery: Array, frames_ms: Array
    ) -> list[tuple[float, Array, tuple[Array, float]]]:
        usual_ms = (
            self._usual_ms + times_ms.mean() + kind.recovery_follows * (times_ms - times_ms.mean())
        )
        recovered_ms = usual_ms + self._time_patterns_ms(times_ms) @ recovery[:-1]
        until_ms = np.subtract(recovered_ms[:, None], frames_ms, dtype=np.float32)
        width = float(np.exp(_FALL_SD * recovery[-1]))
        return [
            (
                share,
                logistic((until_ms - lead_ms) / (width * tau_ms)),
                (until_ms - lead_ms, width * tau_ms),
            )
            for share, lead_ms, tau_ms in _FALLS
        ]


def usual_remaining(since_ms: Array) -> Array:
    """The share of its plateau that a usual cell has left, this long after its upstroke."""
    until_ms = _DURATION_MS[0] - since_ms
    return np.asarray(sum(share * logistic((until_ms - lead) / tau) for share, lead, tau in _FALLS))


def logistic(values: Array) -> Array:
    """Several times quicker than `scipy.special.expit`, and free of denormals."""
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * values))


def risen(times_ms: Array, upstroke: float, frames_ms: Array) -> Array:
    """Times × frames: the share of its upstroke that is done."""
    since_ms = np.subtract(frames_ms, times_ms[:, None], dtype=np.float32)
    return logistic(since_ms / upstroke_ms(upstroke))


def upstroke_ms(code: float) -> float:
    return float(UPSTROKE_MS * np.exp(UPSTROKE_SD * code))
