"""Other people's recordings. `scripts/test -m full -s` trains at full length and prints figures."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest

from cardio_ib_app import read_recording, reconstruct, summarise_case
from cardio_ib_app.analysis.maps import on_vertices
from cardio_ib_app.inverse import svs
from cardio_ib_app.inverse.model import Training

FULL = pytest.mark.full


def activation_r(case, true_ms):
    found_ms = on_vertices(case.anatomy, case.result.fields["activation_ms"])
    return pd.Series(found_ms).corr(pd.Series(np.asarray(true_ms)))


@pytest.mark.parametrize("settings", [{"beats": 800, "steps": 500}, pytest.param({}, marks=FULL)])
def test_pacing_sites_are_found_in_the_tank(shared_data, real_anatomy, monkeypatch, settings):
    monkeypatch.setattr(svs, "Settings", partial(Training, **settings))
    folder = shared_data / "cases" / "tank-paced"
    true_ms = pd.read_csv(folder / "activation_ms.csv")
    # A copy, as an anatomy in memory keeps the network that was first trained for it.
    anatomy = replace(real_anatomy("tank-paced"))
    rows = []
    for beat, site_mm in pd.read_csv(folder / "pacing_sites.csv", index_col="beat").iterrows():
        recording = read_recording(folder / "beats" / f"{beat}.csv")
        case = reconstruct(recording, anatomy)
        miss_mm = np.linalg.norm(summarise_case(case).origin_mm - site_mm.to_numpy())
        rows.append({"at_r": activation_r(case, true_ms[beat]), "miss_mm": miss_mm})
    scores = pd.DataFrame(rows)
    print(scores.agg(["median", "min", "max"]).round(2))
    assert len(scores) == 9
    assert scores["at_r"].median() >= 0.8
    assert scores["miss_mm"].median() <= 20


@FULL
@pytest.mark.parametrize(("name", "rate_hz"), [("ecgsim-male", None), ("dalhousie", 200)])
def test_a_measured_sinus_beat_is_reconstructed(shared_data, real_anatomy, name, rate_hz):
    recording = read_recording(shared_data / "cases" / name / "ecg.csv", rate_hz)
    summary = summarise_case(reconstruct(recording, real_anatomy(name)))
    print(f"ECG r {summary.ecg_correlation:.2f}, scar {summary.scar_fraction:.1%}")
    assert 40 < summary.total_activation_ms < 140
    assert summary.ecg_correlation >= 0.7 or summary.trust.flagged


@FULL
def test_svs_beats_greensite_on_another_groups_simulated_beat(shared_data, real_anatomy):
    folder, anatomy = shared_data / "cases" / "ecgsim-male", real_anatomy("ecgsim-male")
    recording = read_recording(folder / "ecg_simulated.csv")
    true_ms = pd.read_csv(folder / "ecg_simulated_activation.csv")["activation_ms"]
    ours, classical = (
        activation_r(reconstruct(recording, anatomy, method=method), true_ms)
        for method in ("svs", "greensite")
    )
    print(f"AT r {ours:.2f} for svs, and {classical:.2f} for Greensite")
    assert ours > classical


def test_every_12_lead_record_is_reconstructed_and_bundle_branch_blocks_show(shared_data):
    labels = pd.read_csv(shared_data / "ptbxl" / "labels.csv")
    rows = []
    for record in labels["record"]:
        summary = summarise_case(reconstruct(read_recording(shared_data / "ptbxl" / record)))
        times_ms = {name: part.activation_ms for name, part in summary.segments.items()}
        lateral_ms = np.mean([times_ms[name] for name in ("5", "6", "11", "12") if times_ms[name]])
        rows.append(
            {
                "ecg_r": summary.ecg_correlation,
                "total_ms": summary.total_activation_ms,
                "lv_after_rv_ms": lateral_ms - times_ms["rv"],
                "scar_found": summary.scar_found,
            }
        )
    groups = pd.DataFrame(rows).groupby(labels["label"]).mean()
    print(groups.round(2))
    assert groups.loc["lbbb", "lv_after_rv_ms"] > 30
    assert groups.loc["rbbb", "lv_after_rv_ms"] < -15
    assert groups.loc["normal", "total_ms"] < groups.loc["lbbb", "total_ms"] - 25
