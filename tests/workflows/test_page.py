from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from matplotlib.text import Text

from cardio_ib_app.case.view import MapChoice, View
from cardio_ib_app.render.composition import Composition, Panel, compose
from cardio_ib_app.render.display import make_display
from cardio_ib_app.render.maps.catalogue import read_map
from cardio_ib_app.render.page.layout import open_page
from cardio_ib_app.render.page.sheet import PARTS
from cardio_ib_app.render.scene.offscreen import open_studio
from cardio_ib_app.workflows.export_options import Options


@pytest.fixture(scope="module")
def studio():
    with open_studio() as opened:
        yield opened


def legible_texts(composition, options, studio, path):
    """Fails if any is too small, runs off the page or over another."""
    with open_page(composition, options.sheet(path, len(composition.panels)), studio) as page:
        page.save(path, composition.display.mid_qrs_ms, "")
        figure = page.paper.figure
        texts = [it for it in figure.artists if isinstance(it, Text)]
        for axes in (it for it in figure.axes if it.axison):
            texts += [*axes.get_xticklabels(), *axes.get_yticklabels(), axes.yaxis.label]
        boxes = {text: text.get_window_extent().padded(-0.8) for text in texts if text.get_text()}
    for text, box in boxes.items():
        assert text.get_fontsize() >= 5
        assert all(figure.bbox.contains(*corner) for corner in box.corners()), text
    assert not [(a, b) for a, b in combinations(boxes, 2) if boxes[a].overlaps(boxes[b])]
    return [text.get_text() for text in boxes]


def test_warnings_a_long_name_and_a_late_clock_fit_in_one_column(example_case, studio, tmp_path):
    warning = " ".join(f"caution{number}" for number in range(40))
    beat, found, truth = example_case.beat, example_case.result, example_case.truth
    late_ms = 8050
    beat = replace(
        beat,
        time_ms=beat.time_ms + late_ms,
        qrs_onset_ms=beat.qrs_onset_ms + late_ms,
        qrs_end_ms=beat.qrs_end_ms + late_ms,
    )
    found = replace(found, time_ms=found.time_ms + late_ms, warnings=(warning,))
    case = example_case.replace_selected(
        beat=beat, truth=replace(truth, time_ms=truth.time_ms + late_ms)
    )
    case = case.replace_selected(recording=replace(case.recording, name="W" * 200))
    display, options = make_display(case, found), Options(parts=PARTS, width_mm=89, dpi=72)
    texts = legible_texts(compose(display, View()), options, studio, tmp_path / "a.svg")
    assert set(" ".join(texts).split()) >= {*warning.split(), *display.summary.trust.reason.split()}


def test_compared_views_on_one_scale_share_its_bar(example_case, studio, tmp_path):
    displays = [make_display(example_case, it) for it in (example_case.result, example_case.truth)]
    choices = [MapChoice("activation", "manual", (0, 444)), MapChoice("scar")]
    panels = tuple(Panel(it, read_map(it, choice)) for choice in choices for it in displays * 2)
    composition = Composition(displays[0], panels, 4, View())
    texts = legible_texts(
        composition, Options(dpi=72, parts=["footer"]), studio, tmp_path / "a.svg"
    )
    assert (texts.count("400"), texts.count("%"), texts.count("Activation time")) == (1, 1, 4)


def test_a_colour_bar_for_each_frame_follows_the_movie(example_case, studio):
    display = make_display(example_case, example_case.result)
    sheet = Options(size_px=(480, 360), parts=()).sheet(Path("a.mp4"), 1)
    changed = {}
    for limits in ("beat", "frame"):
        with open_page(compose(display, View((MapChoice("ecg", limits),))), sheet, studio) as page:
            early, late = (it.copy() for it in page.frames([(5, 0), (60, 0)], turns=False))
        changed[limits] = np.any(early[-80:] != late[-80:])
    assert changed == {"beat": False, "frame": True}
