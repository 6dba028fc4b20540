from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import pyvista
from matplotlib.text import Text

from cardio_ib_app import reconstruct, segment_centre_mm, write_results
from cardio_ib_app.case.view import MapChoice, View
from cardio_ib_app.render.composition import compose
from cardio_ib_app.render.display import make_display
from cardio_ib_app.render.maps.catalogue import read_map
from cardio_ib_app.render.page.layout import open_page
from cardio_ib_app.workflows.export_options import Options
from cardio_ib_app.workflows.simulate import simulate

SCAR_CAVEAT = "Any scar is inferred on a template, and is not validated against imaging."
TREND_CAVEAT = "which show only a trend."


@pytest.fixture(scope="module")
def recording(standard):
    return simulate(standard, leads="12-lead", device="cpu").recording


@pytest.fixture(scope="module")
def case(recording, standard):
    return reconstruct(recording, standard, method="svs", device="cpu")


def page_text(display, name, maps, **options):
    composition = compose(display, View(tuple(map(MapChoice, maps))))
    with open_page(composition, Options(**options).sheet(Path(name), len(maps))) as page:
        return " ".join(text.get_text() for text in page.figure.findobj(Text))


@pytest.mark.parametrize(
    ("name", "maps", "options"),
    [
        ("a.mp4", ["ecg", "tmp", "activation", "scar"], {}),
        ("a.gif", ["tmp"], {"size_px": (360, 360), "parts": ()}),
        ("a.png", ["scar"], {}),
        ("a.png", ["activation"], {"width_mm": 60, "parts": ["bullseye"]}),
        ("a.svg", ["tmp", "scar"], {}),
        ("a.pdf", ["tmp", "scar"], {"report": True}),
    ],
)
def test_every_picture_from_twelve_leads_gives_the_scar_caveat_once(case, name, maps, options):
    assert page_text(make_display(case, case.result), name, maps, **options).count(SCAR_CAVEAT) == 1


def test_a_vest_and_a_simulated_truth_have_no_caveat(example_case):
    for result in (example_case.result, example_case.truth):
        assert "inferred" not in page_text(make_display(example_case, result), "a.png", ["scar"])


def test_a_scar_map_from_twelve_leads_is_labelled_as_inferred(case):
    fields = case.result.fields
    scarred = fields | {"scar_probability": 0 * fields["scar_probability"] + 0.9}
    display = make_display(case, replace(case.result, fields=scarred))
    assert read_map(display, MapChoice("scar")).note == "Inferred from 12 leads on a template"


def test_the_network_does_not_assess_scar_from_twelve_leads_of_a_paced_beat(standard, tmp_path):
    paced = simulate(standard, origin_mm=segment_centre_mm(standard, 11), leads="12-lead")
    case = reconstruct(paced.recording, standard, method="svs")
    case = case.with_truth(paced.truth, paced.beat.zero_ms)
    summary, display = write_results(case, tmp_path / "out"), make_display(case, case.result)
    assert summary.scar_status == "not assessed"
    assert (summary.scar_found, summary.scar_fraction, summary.errors.dice) == (None, None, None)
    assert "Scar is not assessed: in an ectopic or paced beat" in " ".join(summary.warnings)
    assert SCAR_CAVEAT not in " ".join(summary.warnings)
    assert read_map(display, MapChoice("scar")).is_unassessed
    assert "Scar is not assessed" in page_text(display, "a.pdf", ["tmp", "scar"], report=True)
    maps = pyvista.read(tmp_path / "out" / "maps.vtp")
    assert np.isnan(maps["scar_probability"]).all()
    assert maps.field_data["scar_not_assessed"] == 1


@pytest.mark.parametrize("method", ["greensite", "tikhonov", "epicardial"])
def test_a_linear_method_warns_that_twelve_leads_are_too_few(recording, standard, method):
    case = reconstruct(recording, standard, method=method)
    said = " ".join(case.result.warnings)
    assert TREND_CAVEAT in said
    assert ("Scar is not assessed" in said) == (method != "epicardial")

    saved_without = make_display(case, replace(case.result, warnings=()))
    assert TREND_CAVEAT in " ".join(saved_without.summary.warnings)
    assert TREND_CAVEAT in page_text(saved_without, "a.mp4", ["activation"])
