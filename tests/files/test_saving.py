"""Whatever goes wrong while a file is written, the earlier one stays whole."""

import resource
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from cardio_ib_app import InputError, export, open_case, save_case, write_transfer
from cardio_ib_app.files.ecg.text import write_ecg_csv
from cardio_ib_app.files.export.results import write_maps
from cardio_ib_app.files.store.model_file import open_model, save_model

MODEL = Path(__file__).parents[1] / "fixtures" / "model-v1.safetensors"
WRITERS = {
    "case.cib": save_case,
    "maps.vtp": lambda case, path: write_maps(case.anatomy, case.beat, case.result, path),
    "ecg.csv": lambda case, path: write_ecg_csv(case.recording, path),
    "svs.safetensors": lambda _, path: save_model(open_model(MODEL), path),
    "transfer.mat": lambda case, path: write_transfer(
        case.anatomy, path, leads="vest", overwrite=True
    ),
    "figure.png": partial(export, overwrite=True),
    "movie.mp4": partial(export, overwrite=True, duration_s=0.3, turn_deg=90),
}


@contextmanager
def disk_full_after(size_bytes):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size_bytes, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("name", WRITERS)
def test_a_full_disk_gives_a_message_and_keeps_the_earlier_file(example_case, tmp_path, name):
    write, path = WRITERS[name], tmp_path / name
    if name == "transfer.mat":
        # Compiled kernels are cached on disk, which must not be what fills it.
        write(example_case, path)
    path.write_text("earlier")
    with disk_full_after(40_000), pytest.raises(InputError, match=f"{name} could not be written"):
        write(example_case, path)
    assert path.read_text() == "earlier"
    assert [*tmp_path.iterdir()] == [path]


def test_a_damaged_case_is_refused_or_opens_whole(example_case, tmp_path):
    path, random = tmp_path / "case.cib", np.random.default_rng(0)
    save_case(example_case, path)
    sound = path.read_bytes()
    for place in random.integers(len(sound) - 64, size=6):
        for damaged in (sound[:place], sound[:place] + bytes(64) + sound[place + 64 :]):
            path.write_bytes(damaged)
            try:
                tmp_mv = open_case(path).result.fields["tmp_mv"]
            except InputError as error:
                assert "case.cib is damaged" in str(error)  # noqa: PT017
            else:
                np.testing.assert_array_equal(tmp_mv, example_case.result.fields["tmp_mv"])
