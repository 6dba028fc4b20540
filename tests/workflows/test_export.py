from dataclasses import replace

import imageio_ffmpeg
import numpy as np
import pytest
from matplotlib.image import imread

from cardio_ib_app import InputError
from cardio_ib_app.core.progress import Cancelled
from cardio_ib_app.workflows.export import export_in_process


def qrs_only(case):
    """A short case, for a short movie."""
    beat, found = case.beat, case.result
    kept = beat.time_ms <= beat.qrs_end_ms
    beat = replace(beat, time_ms=beat.time_ms[kept], signals_mv=beat.signals_mv[:, kept])
    found = replace(found, reprojected_mv=found.reprojected_mv[:, kept])
    return replace(case, beat=beat, reconstructions=(found,))


def test_a_figure_shows_the_moment_asked_for_and_keeps_names_as_text(example_case, tmp_path):
    case = replace(example_case, recording=replace(example_case.recording, name=r"$\oops$ <b>.csv"))
    pictures = []
    for time_ms in (case.beat.qrs_onset_ms + 10, case.beat.qrs_end_ms):
        export_in_process(case, tmp_path / "figure.PNG", time_ms)
        pictures.append(imread(tmp_path / "figure.PNG")[..., :3])
    assert pictures[0].shape[1] >= 2000
    assert 0.02 < np.mean(np.abs(pictures[0] - pictures[1]).max(axis=2) > 0.1) < 0.4


def test_a_movie_plays_and_moves(example_case, tmp_path):
    export_in_process(qrs_only(example_case), tmp_path / "-beat.mp4")
    reader = imageio_ffmpeg.read_frames(str(tmp_path / "-beat.mp4"))
    assert next(reader)["size"] == (1920, 1080)
    frames = np.array([np.frombuffer(frame, np.uint8)[::97] for frame in reader], int)
    assert len(frames) == 90
    assert np.mean(np.abs(frames[0] - frames[-1]) > 25) > 0.02


def test_a_cancelled_movie_leaves_nothing(example_case, tmp_path):
    def cancel(update):
        if update.fraction > 0:
            raise Cancelled

    with pytest.raises(Cancelled):
        export_in_process(example_case, tmp_path / "beat.mp4", progress=cancel)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "time_ms", "message"), [("a.bmp", None, "no format"), ("a.png", 9000, "9000 ms")]
)
def test_an_impossible_export_is_refused(example_case, tmp_path, name, time_ms, message):
    with pytest.raises(InputError, match=message):
        export_in_process(example_case, tmp_path / name, time_ms)
