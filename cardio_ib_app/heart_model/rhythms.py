"""The kinds of beat, each as the blocks that it has and the priors that they start from."""

from dataclasses import dataclass

import numpy as np

from cardio_ib_app.anatomy.model import LV, RV
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.heart_model.blocks.action_potential import (
    Duration,
    DurationField,
    RecoveryLag,
    RecoveryWidth,
)
from cardio_ib_app.heart_model.blocks.conduction import Anisotropy, FastLayers, Speed, VelocityField
from cardio_ib_app.heart_model.blocks.sources import Focus, PurkinjeOnsets
from cardio_ib_app.heart_model.parameters import Block, Parameters
from cardio_ib_app.heart_model.ventricles import Ventricles
from cardio_ib_app.simulation.purkinje import DURRER, TEXTBOOK, Purkinje


@dataclass(frozen=True)
class Rhythm:
    """A kind of beat. Velocities are medians, and each SD is that of a logarithm."""

    name: str
    share: float
    """Its share of the beats that users bring."""
    muscle_m_per_s: tuple[float, float]
    """The velocities along and across fibres."""
    layers_m_per_s: tuple[float, float]
    network: Purkinje | None
    """The Purkinje network that starts it. Without one, it starts from a focus."""
    onset_sd: float = 1.0
    speed_sd: float = 0.15
    field_sd: float = 0.25
    blocked: int | None = None
    """The ventricle whose bundle branch is blocked."""
    recovery_lag: float = 0.9

    def parameters(self) -> Parameters:
        """Returns the blocks that steer the wave, at their means and without any focus."""
        onsets = [
            PurkinjeOnsets(
                name=name,
                sd=self.onset_sd,
                side=side,
                network=self.network,
                is_blocked=side == self.blocked,
            )
            for side, name in ((LV, "left_purkinje"), (RV, "right_purkinje"))
            if self.network is not None
        ]
        blocks = (
            Speed(sd=self.speed_sd),
            Anisotropy(muscle_m_per_s=self.muscle_m_per_s),
            FastLayers(m_per_s=self.layers_m_per_s),
            VelocityField(sd=self.field_sd),
            *onsets,
        )
        return Parameters(self.name, blocks)

    def focus(self, site_mm: Array, name: str = Focus.name, delay_ms: float = 0.0) -> Focus:
        """Returns a focus from which the wave spreads at this rhythm's mean velocity."""
        m_per_s = float(np.sqrt(np.prod(self.muscle_m_per_s)))
        return Focus(name=name, mean=np.asarray(site_mm, float), m_per_s=m_per_s, delay_ms=delay_ms)

    def recovery_blocks(self) -> tuple[Block, ...]:
        """Returns the blocks that shape the T wave, at their means."""
        lag = RecoveryLag(mean=np.array([self.recovery_lag]))
        return Duration(), DurationField(), lag, RecoveryWidth()


RHYTHMS = {
    rhythm.name: rhythm
    for rhythm in (
        Rhythm("sinus", 0.3, (0.85, 0.47), (1.0, 1.0), TEXTBOOK, 0.35, recovery_lag=0.1),
        Rhythm("atypical sinus", 0.12, (1.0, 0.55), (1.0, 1.0), DURRER, recovery_lag=0.3),
        Rhythm("lbbb", 0.08, (0.7, 0.45), (0.65, 1.0), TEXTBOOK, 0.8, blocked=LV),
        Rhythm("rbbb", 0.08, (0.62, 0.42), (1.0, 0.45), TEXTBOOK, 0.8, blocked=RV),
        Rhythm("ectopic", 0.42, (0.75, 0.5), (0.75, 0.75), None, speed_sd=0.3, field_sd=0.18),
    )
}


def possible_rhythms(heart: Ventricles) -> dict[str, Rhythm]:
    """Returns the rhythms that this heart's cavities allow."""
    has_left, has_right = (len(nodes) > 0 for nodes in heart.linings.values())
    return {
        name: rhythm
        for name, rhythm in RHYTHMS.items()
        if rhythm.network is None or (has_left and (has_right or rhythm.blocked is None))
    }
