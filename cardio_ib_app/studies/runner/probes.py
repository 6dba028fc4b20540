"""What a study measures on a trained network, besides its errors."""

from cardio_ib_app.inverse.network.model import Model
from cardio_ib_app.inverse.network.syntheses import synthesise
from cardio_ib_app.studies.derivatives import latent_derivatives
from cardio_ib_app.studies.runner.beat_sets import BeatSet
from cardio_ib_app.studies.runner.store import stored_library
from cardio_ib_app.synthesis.library import VALIDATION_BEATS, LibrarySpec
from cardio_ib_app.workflows.assess_model import BeatComparison

_TRAINING_BEATS = 150


def comparison_sizes(training: LibrarySpec) -> tuple[int, int]:
    """Returns how many training beats and syntheses are compared."""
    count = min(_TRAINING_BEATS, (training.count - VALIDATION_BEATS) // 3)
    return count, 2 * count


def probe(
    name: str, model: Model, training: LibrarySpec, test_set: BeatSet, device: str
) -> dict[str, float | None]:
    if name == "derivatives":
        return {**latent_derivatives(model, test_set, device)}
    grid, (count, made) = training.anatomy.grid, comparison_sizes(training)
    beats = stored_library(training, device).tmp[VALIDATION_BEATS:]
    # Other training beats are as independent of the first ones as fresh beats would be.
    sets = {"": synthesise(model, grid, made), "fresh_": beats[count : count + made]}
    compared = {prefix: BeatComparison.of(grid, beats[:count], tmp) for prefix, tmp in sets.items()}
    return {
        prefix + key: value
        for prefix, comparison in compared.items()
        for key, value in comparison.assessment.figures().items()
    }
