"""A network's specificity and generalisation, over the TMP of beats simulated in an anatomy."""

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
from cardio_ib_app.inverse.general import syntheses as general_syntheses
from cardio_ib_app.inverse.general.answer import shipped_model
from cardio_ib_app.inverse.methods import METHODS
from cardio_ib_app.inverse.methods.general import heart_frame
from cardio_ib_app.simulation.monodomain.aliev_panfilov import AMPLITUDE_MV
from cardio_ib_app.synthesis.beat_sets import FRAMES_MS
from cardio_ib_app.synthesis.library import LibrarySpec, simulate_library
from cardio_ib_app.synthesis.recipe import Recipe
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
    """Assesses the network that the method would use for this case.

    An anatomy's own model is compared with its first training beats, which are simulated again.
    The general network never saw this anatomy, and is compared with fresh beats in it.
    """
    resources = CaseResources(case, METHODS[method], path, device)
    model = resources.trained_model(METHODS[method].network or method, portion(progress, 0, 0.1))
    anatomy, leads, sampling = case.anatomy, case.beat.leads, portion(progress, 0.1, 0.2)
    if model is None:
        count, frame = _TRAINING_BEATS, heart_frame(resources)
        spec = LibrarySpec(anatomy, leads, Recipe(), count, 0, FRAMES_MS)
        syntheses = general_syntheses.synthesise(shipped_model(), frame, _SYNTHESES, 0, sampling)
    else:
        from cardio_ib_app.inverse.network.syntheses import synthesise

        count, settings = min(_TRAINING_BEATS, model.settings.beats), model.settings
        spec = LibrarySpec.for_training(anatomy, leads, settings.recipe, count, settings.seed)
        syntheses = synthesise(model, anatomy.grid, _SYNTHESES, progress=sampling)
    simulate = partial(simulate_library, spec, progress=portion(progress, 0.2, 0.5))
    simulated = on_device(device, simulate, partial(notify, progress)).tmp[-count:]
    return BeatComparison.of(anatomy.grid, simulated, syntheses, portion(progress, 0.5, 1))
