from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cardio_ib_app import InputError, simulate, summarise_case
from cardio_ib_app.analysis.metrics import auc
from cardio_ib_app.anatomy.heart.segments import segment_centre_mm
from cardio_ib_app.files.ecg.text import write_ecg_csv
from cardio_ib_app.studies.labels import read_labels
from cardio_ib_app.studies.real_cases import find_tasks, left_out_correlation
from cardio_ib_app.studies.runner.plan import Plan
from cardio_ib_app.studies.runner.run import run_study
from tests.patients import write_patient


def test_the_auc_counts_a_tie_as_half():
    assert auc(np.array([3, 1]), np.array([1, 0])) == 0.875


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
def test_labels_are_read_as_spreadsheets_save_them(tmp_path, separator, encoding):
    rows = [
        "Note|Record|Label",
        '"é, b; c"|007|Anterior infarct',
        "|NA.csv|LBBB",
        "|p1.2|normal",
        "|p3|",
    ]
    (tmp_path / "labels.csv").write_bytes(
        "\r\n".join(rows).replace("|", separator).encode(encoding)
    )
    labels = read_labels(tmp_path, {"007", "NA", "p1.2", "p3"})
    assert labels == {"007": "anterior_infarct", "NA": "lbbb", "p1.2": "normal"}
    (tmp_path / "labels.csv").write_text("007,normal")
    with pytest.raises(InputError, match="columns record and label"):
        read_labels(tmp_path, {"007"})


def test_cases_of_one_name_stay_apart_and_a_rate_must_name_a_case(tmp_path):
    for folder in (tmp_path / "a" / "ward", tmp_path / "b" / "ward", tmp_path / "b" / "clinic"):
        folder.mkdir(parents=True)
        for name in ("ecg.csv", "labels.csv"):
            (folder / name).touch()
    tasks = find_tasks(tmp_path, "standard", ("svs",), {}, {"b/ward": 500})
    assert {task.case: task.reading for task in tasks} == {
        "a/ward": {},
        "b/ward": {"rate_hz": 500},
        "clinic": {},
    }
    with pytest.raises(InputError, match=r"no case 'clinik'.* a/ward, clinic and b/ward"):
        find_tasks(tmp_path, "standard", ("svs",), {}, {"clinik": 500})


@pytest.mark.usefixtures("quick_trials")
def test_cases_are_found_scored_and_reported(standard, tmp_path):
    data, out = tmp_path / "data", tmp_path / "out"
    paced = simulate(standard, origin_mm=segment_centre_mm(standard, 11))
    write_patient(paced, data / "cases" / "<one>")
    site = ",".join(map(str, summarise_case(paced).origin_mm))
    (data / "cases" / "<one>" / "pacing_site.csv").write_text(f"x_mm,y_mm,z_mm\n{site}\n")
    (data / "cases" / "<one>" / "ecg_broken.csv").write_text("nothing")
    for rhythm in ("lbbb", "rbbb"):
        whole = simulate(standard, rhythm=rhythm).recording
        twelve = replace(whole, leads=whole.leads[120:], signals_mv=whole.signals_mv[120:])
        write_ecg_csv(twelve, data / "ward" / f"{rhythm}.csv")
    (data / "ward" / "labels.csv").write_text(
        "Record;Label\nlbbb;LBBB\nrbbb.csv;rbbb\nlost;normal\n"
    )

    run_study("real", Plan((standard,), ("svs", "greensite"), data=data), out, workers=1)
    results = pd.read_csv(out / "results.csv").set_index(["case", "method"])
    assert results["recordings"].tolist() == [1, 1, 2, 2]
    assert results.loc[("<one>", "svs"), "origin_error_mm"] < 12
    beats = pd.read_csv(out / "beats.csv").query("method == 'svs'").set_index("label")
    assert beats.loc["lbbb", "lv_after_rv_ms"] > 0 > beats.loc["rbbb", "lv_after_rv_ms"]
    page = (out / "report.html").read_text("utf-8")
    assert "&lt;one&gt;/ecg_broken.csv" in page
    assert "No ECG is named lost." in page
    with pytest.raises(InputError, match="holds no case"):
        run_study("real", Plan((standard,), data=out), tmp_path / "other")


def test_leads_left_out_are_not_seen_by_the_fit(example_case):
    signals_mv = example_case.beat.signals_mv.copy()
    signals_mv[2::5] *= -1
    spoilt = example_case.replace_selected(beat=replace(example_case.beat, signals_mv=signals_mv))
    assert left_out_correlation(spoilt, "cpu") < -0.95
