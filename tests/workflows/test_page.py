from dataclasses import replace
from itertools import combinations
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

from cardio_ib_app.analysis.dyssynchrony import dyssynchrony
from cardio_ib_app.analysis.pacing_plan import (
    PREDICTION,
    PacingLead,
    PacingPlan,
    PredictedBeat,
    RankedSite,
    SiteSearch,
)
from cardio_ib_app.anatomy.heart.regions import Region, region_site_mm
from cardio_ib_app.anatomy.heart.segments import segment_centre_mm
from cardio_ib_app.case.view import Camera, Cut, MapChoice, View
from cardio_ib_app.render.composition import Composition, Panel, compose
from cardio_ib_app.render.display import make_display
from cardio_ib_app.render.ecg.twelve_leads import twelve_leads
from cardio_ib_app.render.findings import dyssynchrony_readings
from cardio_ib_app.render.maps.catalogue import read_map
from cardio_ib_app.render.maps.keys import Key
from cardio_ib_app.render.maps.map import Map
from cardio_ib_app.render.maps.scales import activation_scale
from cardio_ib_app.render.page.layout import open_page
from cardio_ib_app.render.page.map_view import marks_seen
from cardio_ib_app.render.page.plots import Curve, ecg_block
from cardio_ib_app.render.page.sheet import PARTS
from cardio_ib_app.render.scene.cameras import opposite, side_camera
from cardio_ib_app.render.scene.cutting import cut_plane
from cardio_ib_app.render.scene.offscreen import open_renderer
from cardio_ib_app.render.standard_views import pacing_views, standard_sides
from cardio_ib_app.signals.recording import BeatGroup
from cardio_ib_app.studies.vest_leads import twelve_leads_of_vest
from cardio_ib_app.workflows.export import chosen_views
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
    with (
        open_page(composition, sheet, renderer) as page,
        patch.object(Text, "draw", record),
    ):
        next(page.frames([(time_ms, 0)])) if path.suffix == ".gif" else page.picture(time_ms)
    for text, box in boxes.items():
        assert 5 <= text.get_fontsize() <= (8 if sheet.height_in is None else 14)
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
    outlines = ((Key("line", "white", "tip"), 1.0 * (anatomy.coordinates.segment == 17)),)
    shown = replace(read_map(display, MapChoice("activation")), places=places, outlines=outlines)
    base = side_camera(anatomy, "Base")

    def named(camera, cut=None):
        view = View(heart_camera=camera, cut=cut)
        composition = Composition(display, (Panel(display, shown),), 1, view)
        texts = legible_texts(composition, Options(dpi=72, parts=()), renderer, Path("a.png"))
        return [text for text in texts if text.startswith(("origin", "tip"))]

    assert named(opposite(base)) == ["origin", "tip"]
    assert named(Camera(tuple(anatomy.body_axes[1]), (0, 0, 1))) == ["origin, hidden", "tip"]
    assert named(opposite(base), Cut("short")) == []


@pytest.mark.parametrize("region", ["lv_septum", "posteromedial_papillary", "crux"])
def test_a_report_has_a_view_in_which_the_origin_is_not_hidden(example_case, renderer, region):
    anatomy, display = example_case.anatomy, make_display(example_case, example_case.result)
    place_mm = region_site_mm(anatomy, region)
    shown = Map("", values=display.activation_ms, scale=activation_scale(display.activation_ms))
    shown = replace(shown, places=((Key("star", "white", "origin"), place_mm),))
    last = standard_sides(anatomy, place_mm, "the origin")[-1]
    marks = marks_seen(renderer.add(Panel(display, shown), last.cut, 1), last.camera, 0)
    renderer.clear()
    assert [mark.key.text for mark in marks if mark.key.symbol == "star"] == ["origin"]
    if region == "crux":
        assert last.cut is None
    else:
        normal, reach_mm = cut_plane(anatomy, last.cut)
        assert place_mm @ normal == pytest.approx(reach_mm)


@pytest.mark.parametrize("rhythm", ["ectopic", "lbbb"])
def test_the_report_follows_the_beat(example_case, renderer, rhythm):
    groups = BeatGroup(1, "dominant", (0, 800, 1600), 90), BeatGroup(2, "ectopic", (2000,), 150)
    case = example_case.replace_selected(beat=replace(example_case.beat, groups=groups))
    display = make_display(case, case.result)
    summary = replace(display.summary, rhythm=rhythm)
    options = Options(report=True, dpi=72)
    composition = chosen_views(compose(replace(display, summary=summary), View()), options)
    texts = set(legible_texts(composition, options, renderer, Path("a.pdf")))
    assert texts >= {"RAO 30°", "LAO 45°", "Base", "aVF", "3 of 4 beats (75 %)"}
    of_origin = {"PVC report", "Origin probability", Region(summary.origin_regions[0].region).label}
    of_spread = {"Dyssynchrony report", "Scar probability"}
    of_spread |= {each.value for each in dyssynchrony_readings(summary.dyssynchrony)[:3]}
    assert texts & (of_origin | of_spread) == (of_origin if rhythm == "ectopic" else of_spread)


def test_a_pacing_report_has_one_scale_for_before_and_after(example_case, renderer):
    anatomy, display = example_case.anatomy, make_display(example_case, example_case.result)

    def beat(latest_ms):
        times_ms = latest_ms * anatomy.coordinates.height / anatomy.coordinates.height.max()
        figures = dyssynchrony(anatomy, times_ms)
        return PredictedBeat(times_ms, example_case.result.reprojected_mv, latest_ms, figures)

    leads = tuple(PacingLead(tuple(segment_centre_mm(anatomy, each)), -20) for each in (18, 5))
    best = RankedSite(leads[1].site_mm, 5, "lv_lateral", beat(90))
    search = SiteSearch(np.where(anatomy.coordinates.in_rv, np.nan, 30), (best,))
    plan = PacingPlan(False, leads, beat(160), best.beat, search, (PREDICTION, "Mind the veins."))
    composition, options = pacing_views(display, plan, View()), Options(report=True, dpi=72)
    before, after, _ = (panel.map.scale.limits for panel in composition.panels)
    assert before == after == (0, 160)
    texts = legible_texts(composition, options, renderer, Path("a.pdf"))
    assert texts.count("every 10 ms") == 1
    assert {PREDICTION, "Mind the veins.", "pacing lead", "best site", "−70"} <= set(texts)
    assert "Lead 2 (the best site): LV, basal inferolateral (5)" in " ".join(texts)

    rv_lead_last = replace(composition, plan=replace(plan, leads=leads[::-1]))
    assert chosen_views(rv_lead_last, options).sides[-1].purpose.endswith("lead 1")
    figure = replace(composition, panels=composition.panels[1:2], sides=())
    options = Options(parts=["traces", "footer"], dpi=72)
    words = " ".join(legible_texts(figure, options, renderer, Path("a.png")))
    assert PREDICTION in words
    assert "paced, as predicted" in words
    assert "QRS from 160 to 90" in words


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.png", {"width_mm": 60, "dpi": 100}), ("a.gif", {"size_px": (960, 540)})],
)
def test_twelve_leads_go_on_paper_in_a_figure_or_a_movie(example_case, renderer, name, options):
    case = twelve_leads_of_vest(example_case)
    found = replace(example_case.result, reprojected_mv=case.beat.signals_mv)
    composition = compose(make_display(case, found), View((MapChoice("tmp"),)))
    texts = legible_texts(composition, Options(parts=["traces"], **options), renderer, Path(name))
    assert {"III", "aVF", "V6", "re-projected"} <= set(texts)
    assert any("25 mm/s" in text for text in texts)


def test_the_ecg_paper_is_true_to_scale_in_print(example_case):
    display = make_display(example_case, example_case.result)
    sheet = Options(report=True).sheet(Path("a.pdf"), 1)
    block = ecg_block(display, [Curve("measured")], "ECG", sheet)
    figure = Figure((sheet.text_width_in, block.height_in), dpi=25.4)
    (move_cursor,) = block.draw(figure, figure.add_gridspec(left=0, right=1, bottom=0, top=1)[0])
    axes, beat = figure.axes[0], example_case.beat
    assert "25 mm/s, 10 mm/mV" in axes.texts[-1].get_text()
    across_mm, up_mm = axes.transData.transform(axes.lines[2].get_xydata()).T
    np.testing.assert_allclose(np.diff(across_mm), 0.025 * np.diff(beat.time_ms)[0])
    assert np.ptp(up_mm) == pytest.approx(10 * np.ptp(twelve_leads(example_case)[0]["II"].beat_mv))
    cursor_mm = axes.transData.transform(move_cursor(60).get_xydata())[3, 0]
    first_ms = beat.time_from_onset_ms[beat.time_from_onset_ms >= -50][0]
    assert cursor_mm - across_mm[0] == pytest.approx(0.025 * (60 - first_ms))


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
