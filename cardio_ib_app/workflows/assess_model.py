"""A network's specificity and generalisation, over the TMP of its training beats."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from cardio_ib_app.analysis.generative.neighbourhoods import Neighbourhood
from cardio_ib_app.analysis.generative.shuffle import difference, distance_matrix
from cardio_ib_app.analysis.generative.specificity import Assessment
from cardio_ib_app.analysis.maps import in_mv
from cardio_ib_app.anatomy.model import Grid
from cardio_ib_app.case.case import Case
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.device import on_device
from cardio_ib_app.core.progress import Progress, notify, portion, silent
from cardio_ib_app.inverse.methods import METHODS
from cardio_ib_app.inverse.network.syntheses import synthesise
from cardio_ib_app.simulation.monodomain.aliev_panfilov import AMPLITUDE_MV
from cardio_ib_app.synthesis.library import VALIDATION_BEATS, LibrarySpec, simulate_library
from cardio_ib_app.workflows.resources import CaseResources

RADIUS_CELLS = 1.5
"""This reaches a node's neighbours across the faces and edges of its cell."""

_TRAINING_BEATS = 96
_SYNTHESES = 192
_MV_PER_BYTE = AMPLITUDE_MV / 255


@dataclass(frozen=True, eq=False)
class BeatComparison:
    """Beats are nodes × frames, with u stored as 0 to 255. Distances are in mV."""

    training: Array
    syntheses: Array
    radius_mm: float
    near: Neighbourhood
    assessment: Assessment

    @classmethod
    def of(
        cls, grid: Grid, training: Array, syntheses: Array, progress: Progress = silent
    ) -> "BeatComparison":
        radius_mm = RADIUS_CELLS * grid.spacing_mm
        near = Neighbourhood.on_mesh(training.shape[1:], grid.positions_mm, radius_mm)
        distances_mv = _MV_PER_BYTE * distance_matrix(training, syntheses, near, progress=progress)
        return cls(training, syntheses, radius_mm, near, Assessment.of(distances_mv))

    def nearest_synthesis(self, beat: int) -> int:
        return int(self.assessment.distances[beat].argmin())

    def pair_mv(self, beat: int, synthesis: int) -> tuple[Array, Array]:
        return in_mv(self.training[beat] / 255), in_mv(self.syntheses[synthesis] / 255)

    def difference_mv(self, beat: int, synthesis: int) -> Array:
        pair = self.training[beat], self.syntheses[synthesis]
        return _MV_PER_BYTE * difference(*pair, self.near, symmetric=True)


def assess_model(
    case: Case, method: str, path: Path | None, device: str, progress: Progress
) -> BeatComparison:
    """Assesses the method's network for this case. Its first beats are simulated again."""
    resources = CaseResources(case, METHODS[method], path, device)
    model = resources.trained_model(METHODS[method].network or method, portion(progress, 0, 0.1))
    anatomy, settings = case.anatomy, model.settings
    beats = min(_TRAINING_BEATS, settings.beats)
    spec = LibrarySpec.for_training(anatomy, case.beat.leads, settings.recipe, beats, settings.seed)
    simulate = partial(simulate_library, spec, progress=portion(progress, 0.1, 0.4))
    training = on_device(device, simulate, partial(notify, progress)).tmp[VALIDATION_BEATS:]
    syntheses = synthesise(model, anatomy.grid, _SYNTHESES, progress=portion(progress, 0.4, 0.5))
    return BeatComparison.of(anatomy.grid, training, syntheses, portion(progress, 0.5, 1))
