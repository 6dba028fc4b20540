import subprocess
import sys
from dataclasses import replace

import pytest

from cardio_ib_app import InputError
from cardio_ib_app.core.progress import silent
from cardio_ib_app.files.store.model_cache import cached_models, keep_model, shipped_models
from cardio_ib_app.files.store.model_file import open_model
from cardio_ib_app.inverse import novelty
from cardio_ib_app.inverse.methods import METHODS, find_method
from cardio_ib_app.inverse.methods.base import Gives
from cardio_ib_app.workflows import resources
from cardio_ib_app.workflows.reconstruct import needs_training, reconstruct_case


def shipped(name):
    return next(path for path in shipped_models() if path.stem == f"{name}-svs")


def percentile(case, model=None):
    offered = resources.CaseResources(case, METHODS["fit"], model)
    return offered.reference_ecgs(silent).novelty_percentile(case.beat)


def test_the_table_of_methods_loads_no_numerics():
    program = (
        "import sys, cardio_ib_app.inverse.methods;"
        "sys.exit(any(name in sys.modules for name in ('numba', 'scipy', 'torch')))"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


@pytest.mark.parametrize("name", ["svs", "greensite", "tikhonov", "epicardial"])
def test_a_method_gives_what_it_says(example_case, release_case, name):
    case = release_case if name == "svs" else example_case
    found, gives = reconstruct_case(case, name).reconstructions[-1], METHODS[name].gives
    assert found.method == name
    assert ("tmp_mv" in found.fields) == (Gives.TMP in gives)
    assert ("scar_probability" in found.fields) == (Gives.SCAR in gives)
    assert ("activation_margin_ms" in found.fields) == (Gives.UNCERTAINTY in gives)
    assert (found.regularisation is not None) == (Gives.L_CURVE in gives)


def test_a_setting_that_a_method_lacks_is_refused():
    with pytest.raises(InputError, match=r"no λ or order.*epicardial or tikhonov"):
        find_method("greensite", order=1)


def test_the_fit_checks_a_model_that_it_is_given(release_case):
    assert percentile(release_case, shipped("standard-vest")) == percentile(release_case)
    with pytest.raises(InputError, match="another heart"):
        reconstruct_case(release_case, "fit", shipped("dilated-vest"))


def test_the_fits_reference_ecgs_are_simulated_once_and_owe_nothing_to_a_cached_model(
    release_case, monkeypatch, tmp_path
):
    def read_again():
        return replace(release_case, anatomy=replace(release_case.anatomy))

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(resources, "find_shipped", lambda _: None)
    monkeypatch.setattr(novelty, "REFERENCE_BEATS", 128)
    first = percentile(read_again())
    assert first < 95
    assert not cached_models()
    assert not needs_training(read_again(), "fit")

    monkeypatch.setattr(novelty, "stream_beats", None)
    model = open_model(shipped("standard-vest"))
    keep_model(replace(model, ecgs=replace(model.ecgs, held_out=model.ecgs.training)))
    assert percentile(read_again()) == first
    shuffled = replace(release_case.beat, signals_mv=release_case.beat.signals_mv[::-1])
    assert percentile(read_again().replace_selected(beat=shuffled)) > 95
