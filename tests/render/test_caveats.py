import json
from dataclasses import replace

import meshio
import numpy as np
import pandas as pd
import pytest
import pyvista as pv

from cardio_ib_app import export, open_case, summarise_case
from cardio_ib_app.analysis.results import Measured, Samples
from cardio_ib_app.anatomy.heart.segments import segment_centre_mm
from cardio_ib_app.case.view import MapChoice
from cardio_ib_app.files.export.results import write_maps, write_summary
from cardio_ib_app.files.store.case_file import save_case
from cardio_ib_app.render.display import make_display
from cardio_ib_app.render.findings import details, scar_text
from cardio_ib_app.render.maps.bullseye import bullseye_caption, sectors
from cardio_ib_app.render.maps.catalogue import read_map, supported_maps
from cardio_ib_app.render.maps.comparison_table import HEADINGS, Row, cells, record
from cardio_ib_app.render.maps.probe import probe_heart
from cardio_ib_app.render.readings import error_readings, pose_readings, readings
from tests.scar_findings import not_assessed, with_segment_chances


def shown(summary):
    every = [*readings(summary), *pose_readings(summary), *error_readings(summary)]
    return {reading.label: reading.value for reading in every}


def table_row(summary):
    return {h: cell.text for h, cell in zip(HEADINGS, cells(Row("", "", summary)), strict=True)}


def test_a_templates_sizes_are_marked_or_left_out_and_a_patients_are_not(example_case):
    on_template = summarise_case(example_case)
    sizes = [text for text in shown(on_template).values() if " mm" in text or " mL" in text]
    assert len(sizes) >= 2
    assert all(text.endswith("(template)") for text in sizes)
    assert "Muscle" not in shown(on_template)
    assert table_row(on_template)["Origin\nerror (mm)"].endswith("(template)")
    assert record(Row("", "", on_template))["anatomy_is_template"] is True

    own = replace(on_template, anatomy_is_template=False)
    assert shown(own)["Muscle"].endswith("mL")
    assert not any("template" in text for text in shown(own).values())
    in_assumed_torso = shown(replace(own, torso_assumed=True))
    assert [name for name, text in in_assumed_torso.items() if "template" in text] == [
        "Heart moved"
    ]


def test_scar_that_was_not_assessed_never_reads_as_none(example_case):
    case = not_assessed(example_case)
    display = make_display(case, case.result)
    summary, place_mm = display.summary, segment_centre_mm(case.anatomy, 7)
    assert (summary.scar_found, summary.scar_fraction, summary.errors.dice) == (None, None, None)
    texts = [
        *(shown(summary)[name] for name in ("Scar", "Scar Dice")),
        table_row(summary)["Scar\n(%)"],
        record(Row("", "", summary))["scar_status"],
        scar_text(summary),
        " ".join(display.caveats),
        read_map(display, MapChoice("scar")).absence,
        bullseye_caption(display, "scar_probability"),
        *(each.value for each in probe_heart(display, place_mm).readings if each.label == "Scar"),
    ]
    assert ["not assessed" in text for text in texts] == [True] * 9
    assert table_row(summary)["Scar\nDice"] == "—"
    assert {sector.text for sector in sectors(display, "scar_probability")} == {"—"}
    assert "scar" in supported_maps(display)

    nodes_mm = case.anatomy.grid.positions_mm
    imaged = Samples(nodes_mm, case.truth.fields["scar_probability"])
    for measured in (Measured(scar=imaged), Measured(scar_segments=(7,))):
        assert summarise_case(case.replace_selected(measured=measured)).errors.dice is None


def test_files_say_that_scar_was_not_assessed_on_a_template(example_case, tmp_path):
    save_case(not_assessed(example_case), tmp_path / "a.cib")
    case = open_case(tmp_path / "a.cib")
    write_summary(summarise_case(case), tmp_path / "a.json")
    summary = json.loads((tmp_path / "a.json").read_text("utf-8"))
    assert (summary["scar_status"], summary["anatomy_is_template"]) == ("not assessed", True)
    assert summary["muscle_ml"] > 0

    write_maps(case.anatomy, case.beat, case.result, tmp_path / "maps.vtp")
    for name in ("a.csv", "a.vtu"):
        export(case, tmp_path / name, maps=["scar"])
    table, surface = pd.read_csv(tmp_path / "a.csv"), pv.read(tmp_path / "maps.vtp")
    wall = meshio.read(tmp_path / "a.vtu")
    for maps, flags in (
        (table, table),
        (surface, surface.field_data),
        (wall.cell_data, wall.field_data),
    ):
        assert np.isnan(maps["scar_probability"]).all()
        assert flags["anatomy_is_template"][0] == flags["scar_not_assessed"][0] == 1


def test_a_figure_asked_for_the_scar_map_says_that_it_was_not_assessed(example_case, tmp_path):
    export(not_assessed(example_case), tmp_path / "a.svg", maps=["scar"], dpi=72)
    text = (tmp_path / "a.svg").read_text("utf-8")
    assert "Scar is not assessed" in text
    assert "not the patient" in text


def test_the_chances_of_scar_are_shown_by_segment(example_case):
    case = with_segment_chances(example_case)
    display = make_display(case, case.result)
    assert shown(display.summary)["Chance of scar"] == "93 %"
    assert details(display.summary)[-1].replace("\N{NO-BREAK SPACE}", " ") == (
        "Scar is likeliest in: mid anterior (7) 82 %; apical anterior (13) 75 %; "
        "mid anteroseptal (8) 60 %."
    )
    texts = [sector.text for sector in sectors(display, "scar_probability")]
    assert (texts[0], texts[1], texts[6], texts[-1]) == ("30", "4", "82", "—")
    row = record(Row("", "", display.summary))
    assert (row["scar_chance"], row["scar_segment"]) == (pytest.approx(0.93), 7)
