"""A fitted beat as physical quantities, which keep their meaning when blocks and priors change."""

from dataclasses import dataclass

from cardio_ib_app.core.arrays import Array


@dataclass(frozen=True, eq=False)
class FittedHeart:
    """All that is needed to play a fitted beat again, or to pace the same heart elsewhere.

    The names are those of `HeartState`, and each array but the last has a value for every node.
    """

    source_ms: Array
    """The beat's own sources start each node this long after the QRS onset, or NaN for never."""
    speed_share: Array
    scar: Array
    scar_kind: str | None
    plateau: Array
    duration_ms: Array
    muscle_m_per_s: tuple[float, float]
    layers_m_per_s: tuple[float, float]
    upstroke_ms: float
    droop: float
    recovery_lag: float
    recovery_width: float
    rotation_deg: tuple[float, float, float]
    shift_mm: tuple[float, float, float]
    """This and the rotation are the heart's `Pose` in the chest."""
    electrodes_mm: Array
    """The fit slid the anatomy's electrodes to these places."""
