from dataclasses import replace
from itertools import combinations
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from matplotlib.text import Text

from cardio_ib_app.case.view import Camera, Cut, MapChoice, View
from cardio_ib_app.render.composition import Composition, Panel, compose
from cardio_ib_app.render.display import make_display
from cardio_ib_app.render.maps.catalogue import read_map
from cardio_ib_app.render.maps.keys import Key
from cardio_ib_app.render.maps.map import Map
from cardio_ib_app.render.page.layout import open_page
from cardio_ib_app.render.page.sheet import PARTS
from cardio_ib_app.render.scene.cameras import opposite, side_camera
from cardio_ib_app.render.scene.offscreen import open_renderer
from cardio_ib_app.workflows.export_options import Options


@pytest.fixture(scope="module")
def renderer():
    with open_renderer() as opened:
        yield opened


def legible_texts(composition, options, renderer, path):
    """Returns a page's texts, and fails if any is too small, off the page or over another."""
    boxes, draw = {}, Text.draw

    def record(text, canvas):
        draw(text, canvas)
        if text.get_visible() and text.get_text().strip():
            boxes[text] = text.get_window_extent(canvas).padded(-0.8 * sheet.dpi / 72)

    sheet, time_ms = options.sheet(path, len(composition.panels)), composition.display.mid_qrs_ms
    with open_page(composition, sheet, renderer) as page, patch.object(Text, "draw", record):
        next(page.frames([(time_ms, 0)])) if path.suffix == ".gif" else page.picture(time_ms)
    for text, box in boxes.items():
        assert text.get_fontsize() >= 5
        assert all(page.figure.bbox.contains(*corner) for corner in box.corners()), text
    assert not [(a, b) for a, b in combinations(boxes, 2) if boxes[a].overlaps(boxes[b])]
    return [text.get_text() for text in boxes]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.svg", Options(parts=PARTS, width_mm=89, dpi=72)),
        ("a.png", Options(parts=PARTS, width_mm=60, dpi=100)),
        ("a.png", Options(parts=PARTS, width_mm=60, columns=4, dpi=100)),
        ("a.pdf", Options(report=True, dpi=72)),
        ("a.gif", Options(parts=PARTS, size_px=(640, 360))),
    ],
)
def test_warnings_a_long_name_and_a_late_clock_fit_any_page(example_case, renderer, name, options):
    warning = " ".join(f"caution{number}" for number in range(40))
    beat, found = example_case.beat, example_case.result
    late_ms = 8050
    beat = replace(
        beat,
        time_ms=beat.time_ms + late_ms,
        qrs_onset_ms=beat.qrs_onset_ms + late_ms,
        qrs_end_ms=beat.qrs_end_ms + late_ms,
        visible_qrs_ms=tuple(ms + late_ms for ms in beat.qrs_limits_ms),
    )
    found = replace(found, warnings=(warning,))
    case = example_case.replace_selected(beat=beat)
    case = case.replace_selected(recording=replace(case.recording, name="W" * 200))
    display = make_display(case, found)
    texts = legible_texts(compose(display, View()), options, renderer, Path(name))
    assert set(" ".join(texts).split()) >= {*warning.split(), *display.summary.trust.reason.split()}


def test_compared_views_on_one_scale_share_its_bar(example_case, renderer, tmp_path):
    displays = [make_display(example_case, it) for it in (example_case.result, example_case.truth)]
    choices = [MapChoice("activation", "manual", (-44, 444)), MapChoice("scar")]
    panels = tuple(Panel(it, read_map(it, choice)) for choice in choices for it in displays * 2)
    composition = Composition(displays[0], panels, 4, View())
    texts = legible_texts(
        composition, Options(dpi=72, parts=["footer"]), renderer, tmp_path / "a.svg"
    )
    assert (texts.count("400"), texts.count("%"), texts.count("Activation time")) == (1, 1, 4)


def test_a_remark_on_only_some_maps_of_a_scale_names_them(example_case, renderer):
    display = make_display(example_case, example_case.result)
    shown = read_map(display, MapChoice("tmp"))
    maps = [replace(shown, note=note) for note in ("True", "Found", "Found")]
    maps.append(Map("Scar", absence="No scar map: the recording ends too soon after the QRS."))
    composition = Composition(display, tuple(Panel(display, each) for each in maps), 4, View())
    options = Options(dpi=72, parts=["opposite"], columns=4)
    text = " ".join(" ".join(legible_texts(composition, options, renderer, Path("a.png"))).split())
    assert text.count("mV") == 1
    assert "(a) True · (b, c) Found" in text
    assert maps[-1].absence in text


def test_the_legend_names_a_star_only_as_the_camera_and_the_cut_show_it(example_case, renderer):
    anatomy, display = example_case.anatomy, make_display(example_case, example_case.result)
    apex_mm = anatomy.grid.positions_mm[anatomy.coordinates.height.argmin()]
    places = ((Key("star", "white", "origin"), apex_mm),)
    shown = replace(read_map(display, MapChoice("activation")), places=places)
    base = side_camera(anatomy, "Base")

    def named(camera, cut=None):
        view = View(heart_camera=camera, cut=cut)
        composition = Composition(display, (Panel(display, shown),), 1, view)
        texts = legible_texts(composition, Options(dpi=72, parts=()), renderer, Path("a.png"))
        return [text for text in texts if text.startswith("origin")]

    assert named(opposite(base)) == ["origin"]
    assert named(Camera(tuple(anatomy.body_axes[1]), (0, 0, 1))) == ["origin, hidden"]
    assert named(opposite(base), Cut("short")) == []


def test_a_colour_bar_for_each_frame_follows_the_movie(example_case, renderer):
    display = make_display(example_case, example_case.result)
    sheet = Options(size_px=(480, 360), parts=()).sheet(Path("a.mp4"), 1)
    changed = {}
    for limits in ("beat", "frame"):
        with open_page(
            compose(display, View((MapChoice("ecg", limits),))), sheet, renderer
        ) as page:
            early, late = (it.copy() for it in page.frames([(5, 0), (60, 0)]))
        changed[limits] = np.any(early[-80:] != late[-80:])
    assert changed == {"beat": False, "frame": True}
