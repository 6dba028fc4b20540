"""What a patient's other beats have settled, before one more is fitted."""

from collections.abc import Hashable
from dataclasses import dataclass

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.heart_model.blocks.geometry import Geometry
from cardio_ib_app.heart_model.parameters import Block
from cardio_ib_app.heart_model.rhythms import Rhythm


@dataclass(frozen=True, eq=False)
class ScarFinding:
    """Whether a heart has scar, and where."""

    chance: float | None
    """The probability that there is any, or None if the ECG cannot tell."""
    node_probability: Array
    """It is 0.5 or more just where `block` is scar, and NaN if the ECG cannot tell."""
    segment_chances: tuple[float, ...] = ()
    """The probability that each AHA segment, from 1 to 17, holds scar."""
    block: Block | None = None
    """The scar of the model beat, if one was found or given."""


@dataclass(frozen=True, eq=False)
class Patient:
    blocks: tuple[Block, ...] = ()
    """Each replaces the block of its name, as a narrower prior or as a pinned value."""
    scar: ScarFinding | None = None
    """If this is set, its block is in every beat, and no other scar is sought."""
    conduction: Hashable = None
    """Apart from the geometry, the blocks suit only rhythms with this `conduction`."""

    def blocks_of(self, rhythm: Rhythm) -> list[Block]:
        suits = rhythm.conduction == self.conduction
        return [block for block in self.blocks if suits or isinstance(block, Geometry)]


UNKNOWN_PATIENT = Patient()
