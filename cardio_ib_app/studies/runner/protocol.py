"""The paper's protocol: which beats are learnt from, and which are kept for the tests."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cardio_ib_app.anatomy.heart.segments import segment_centre_mm
from cardio_ib_app.anatomy.model import RV_SECTOR, Anatomy
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.inverse.network.model import Training
from cardio_ib_app.signals.recording import LeadSet
from cardio_ib_app.simulation.tissue import size_share
from cardio_ib_app.synthesis.library import LibrarySpec
from cardio_ib_app.synthesis.recipe import DistanceBand, Recipe

SNR_DB = 40.0
LEFT_OUT_MM = 35.0
TESTED_MM = 18.0
TEST_FRAMES_MS = np.arange(-20.0, 529.0, 4.0)
LEVELS = {
    "scar-low-origin-low": (False, False),
    "scar-low-origin-high": (False, True),
    "scar-high-origin-low": (True, False),
    "scar-high-origin-high": (True, True),
}
"""Whether the scar, and the origin, come from the region that training left out."""
FAMILIAR = next(iter(LEVELS))

PAPER_RECIPE = Recipe(
    paced_share=1.0,
    scar_share=1.0,
    resting_share=1.0,
    velocities_m_per_s=((0.7, 0.36),),
    endocardial_m_per_s=(1.0, 1.0),
    paced_speed=(1.0, 1.0),
    recovery_speed=(1.0, 1.0),
    heart_shift_mm=0.0,
    heart_turn_deg=0.0,
    electrode_shift_mm=0.0,
    noise_db=(SNR_DB, SNR_DB),
    cut_off_share=0.0,
    sharp_share=0.0,
    lead_loss_share=0.0,
    drifts=False,
)

_LEFT_OUT_SEGMENTS = {"standard": (12, 7), "slender": (9, 4), "dilated": (RV_SECTOR, 11)}
"""The segments with no training origin and no training scar. A user's anatomy takes `standard`."""
_TRAINING_SEED = 0
_VALIDATION_SEED = 2**41
_FIRST_TEST_SEED = 2**42


@dataclass(frozen=True)
class Size:
    beats: int
    steps: int
    tests: int
    """The number of test beats at each level."""
    few_tests: int
    """The number of test beats for tuning, and for each change of geometry."""


FULL = Size(beats=2500, steps=1000, tests=300, few_tests=64)
QUICK = Size(beats=256, steps=100, tests=16, few_tests=8)


@dataclass(frozen=True, eq=False)
class Protocol:
    anatomy: Anatomy
    leads: LeadSet
    size: Size
    recipe: Recipe = PAPER_RECIPE

    @cached_property
    def left_out_segments(self) -> tuple[int, int]:
        anatomy = self.anatomy
        segments = _LEFT_OUT_SEGMENTS[anatomy.name if anatomy.is_template else "standard"]
        if missing := set(segments) - set(anatomy.coordinates.sector.tolist()):
            raise InputError(
                f"The studies leave out AHA segment {min(missing)}, but '{anatomy.name}' has no "
                "muscle there. Give the whole of the ventricles."
            )
        return segments

    def training(self) -> LibrarySpec:
        recipe = self._at(FAMILIAR)
        return LibrarySpec.for_training(
            self.anatomy, self.leads, recipe, self.size.beats, _TRAINING_SEED
        )

    def settings(self, network: str, seed: int = 0) -> Training:
        return Training(
            network,
            self.size.beats,
            self.size.steps,
            seed=seed,
            recipe=self._at(FAMILIAR),
            scar_by_signature=self.recipe.resting_share == 1,
        )

    def validation(self) -> LibrarySpec:
        return self._fresh(FAMILIAR, self.size.few_tests, _VALIDATION_SEED)

    def test(self, level: str, count: int | None = None) -> LibrarySpec:
        seed = _FIRST_TEST_SEED + list(LEVELS).index(level)
        return self._fresh(level, count or self.size.tests, seed)

    def _fresh(self, level: str, count: int, seed: int) -> LibrarySpec:
        recipe = replace(self._at(level), upright_turn_deg=0.0)
        return LibrarySpec(self.anatomy, self.leads, recipe, count, seed, TEST_FRAMES_MS)

    def _at(self, level: str) -> Recipe:
        def region(segment: int, high: bool) -> DistanceBand:
            x, y, z = segment_centre_mm(self.anatomy, segment).tolist()
            scale = size_share(self.anatomy)
            limits_mm = (0.0, scale * TESTED_MM) if high else (scale * LEFT_OUT_MM, None)
            return DistanceBand((x, y, z), *limits_mm)

        (origin, scar), (scar_high, origin_high) = self.left_out_segments, LEVELS[level]
        return replace(
            self.recipe, origins=region(origin, origin_high), scar_centres=region(scar, scar_high)
        )


def level_of(test: LibrarySpec) -> str | None:
    """Returns the level of a protocol's test beats, or None for any other beats."""
    return dict(enumerate(LEVELS, _FIRST_TEST_SEED)).get(test.seed)


def level_label(level: str) -> str:
    return level.replace("-origin", ", origin").replace("-", " ").capitalize()
