"""Other people's recordings. `cardio-ib study real` gives the full figures."""

import numpy as np
import pandas as pd
import pytest

from cardio_ib_app import add_truth, read_recording, reconstruct, summarise_case
from cardio_ib_app.core.progress import silent
from cardio_ib_app.inverse.fit.setup import FitSetup
from cardio_ib_app.inverse.fit.solving import first_answer
from cardio_ib_app.workflows.cases import make_case


@pytest.mark.parametrize(
    ("name", "ecg", "rate_hz"),
    [("dalhousie", "ecg.csv", 200), ("tank-paced", "beats/qrs_21jun01_12.csv", None)],
)
def test_the_first_answer_explains_a_real_qrs(shared_data, real_anatomy, name, ecg, rate_hz):
    folder, anatomy = shared_data / "cases" / name, real_anatomy(name)
    case = make_case(read_recording(folder / ecg, rate_hz=rate_hz), anatomy)
    setup = FitSetup(anatomy, case.beat.leads)
    case = case.with_reconstruction(first_answer(setup, case.beat, silent))
    assert summarise_case(case).ecg_correlation > 0.95
    if name == "tank-paced":
        scored = add_truth(case, folder / "pacing_sites.csv", folder / "activation_ms.csv")
        errors = summarise_case(scored).errors
        assert errors.at_r_healthy >= 0.8
        assert errors.origin_error_mm <= 20


def test_the_network_knows_normal_records_and_shows_the_side_of_a_block(shared_data):
    labels = pd.read_csv(shared_data / "ptbxl" / "labels.csv")
    rows = []
    for record in labels["record"]:
        recording = read_recording(shared_data / "ptbxl" / record)
        summary = summarise_case(reconstruct(recording, method="svs"))
        times_ms = {name: part.activation_ms for name, part in summary.segments.items()}
        lateral_ms = np.mean([times_ms[name] for name in ("5", "6", "11", "12") if times_ms[name]])
        rows.append(
            {
                "flagged": summary.trust.flagged,
                "lv_after_rv_ms": lateral_ms - times_ms["rv"],
                "scar_found": summary.scar_found,
            }
        )
    groups = pd.DataFrame(rows).groupby(labels["label"]).mean()
    assert groups.loc["lbbb", "lv_after_rv_ms"] > 30
    assert groups.loc["rbbb", "lv_after_rv_ms"] < -15
    assert groups.loc["normal", "flagged"] <= 0.2
    # The network alone finds false scar in several normals: see docs/methods/accuracy.md.
    with_scar = groups["scar_found"]
    assert with_scar["normal"] < with_scar.filter(like="infarct").min()
