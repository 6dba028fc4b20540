from dataclasses import replace

import numpy as np
import pytest

from cardio_ib_app import (
    InputError,
    Preparation,
    add_truth,
    read_recording,
    reconstruct,
    simulate,
    summarise_case,
)
from cardio_ib_app.anatomy.heart.regions import node_regions
from cardio_ib_app.anatomy.heart.segments import segment_centre_mm
from cardio_ib_app.inverse.fit.hypotheses import RING_REGIONS
from cardio_ib_app.inverse.known_facts import KnownFacts
from cardio_ib_app.render.findings import details
from cardio_ib_app.workflows.reconstruct import reconstruct_case
from cardio_ib_app.workflows.sandbox import Sandbox
from cardio_ib_app.workflows.sandbox_setup import Setup


def fitted(beat, leads=slice(None), gain=1.0):
    recording = beat.recording
    recording = replace(
        recording, leads=recording.leads[leads], signals_mv=gain * recording.signals_mv[leads]
    )
    case = reconstruct(recording, beat.anatomy)
    return summarise_case(case.with_truth(beat.truth, beat.beat.zero_ms))


def test_an_ectopic_beat_is_found_from_twelve_leads_at_any_gain_and_its_scar_is_unknown(standard):
    summary = fitted(
        simulate(standard, origin_mm=segment_centre_mm(standard, 4), snr_db=25),
        slice(120, None),
        gain=0.4,
    )
    assert summary.errors.origin_error_mm < 12
    assert summary.errors.at_r_healthy > 0.95
    assert summary.errors.tmp_r > 0.95
    assert summary.ecg_correlation > 0.98
    assert (summary.scar_found, summary.scar_fraction, summary.fitted.scar_chance) == (None,) * 3


def test_threads_do_not_change_a_fit(sandbox, monkeypatch):
    case, maps_ms = sandbox.case(sandbox.simulate(Setup("lbbb", leads="12-lead"))), []
    for cores in (1, 3):
        monkeypatch.setattr("cardio_ib_app.core.threads.core_count", lambda cores=cores: cores)
        maps_ms.append(reconstruct_case(case, "fit").result.fields["activation_ms"])
    np.testing.assert_array_equal(*maps_ms)


def test_a_healed_infarct_earns_its_place_in_a_sinus_beat(standard):
    summary = fitted(simulate(standard, scar=(*segment_centre_mm(standard, 13), 26), snr_db=40))
    assert summary.fitted.scar_kind == "healed"
    assert summary.errors.dice > 0.5
    assert not fitted(simulate(standard, snr_db=40)).scar_found


def test_resting_scar_is_found_by_its_st_shift(standard):
    scar, origin_mm = (*segment_centre_mm(standard, 7), 24), segment_centre_mm(standard, 4)
    summary = fitted(simulate(standard, origin_mm=origin_mm, scar=scar, scar_kind="resting"))
    assert summary.fitted.scar_kind == "resting"
    assert summary.errors.dice > 0.7


def test_a_real_paced_beat_is_found(shared_data, real_anatomy):
    folder = shared_data / "cases/tank-paced"
    case = reconstruct(read_recording(min(folder.glob("beats/*.csv"))), real_anatomy("tank-paced"))
    case = add_truth(case, folder / "pacing_sites.csv", folder / "activation_ms.csv")
    errors = summarise_case(case).errors
    assert errors.origin_error_mm < 14
    assert errors.at_r > 0.9


def test_a_real_left_bundle_branch_block_activates_the_lateral_wall_last(shared_data):
    summary = summarise_case(reconstruct(read_recording(shared_data / "ptbxl/00180_hr.hea")))
    times_ms = {name: segment.activation_ms for name, segment in summary.segments.items()}
    assert summary.ecg_correlation > 0.9
    assert min(times_ms["5"], times_ms["6"]) > times_ms["rv"] + 30
    assert summary.fitted.scar_kind != "resting"
    assert (summary.rhythm, summary.origin_regions) == ("lbbb", None)
    assert summary.scar_found is None


@pytest.fixture(scope="module")
def sandbox(standard):
    return Sandbox(standard)


def sandbox_fit(sandbox, setup, **facts):
    case = sandbox.case(sandbox.simulate(setup))
    return summarise_case(reconstruct_case(case, known=KnownFacts(**facts)))


def test_two_pacing_sites_are_found_and_need_no_scar(sandbox):
    sites_mm = ((46, -65, -27), (58, 15, -15))
    summary = sandbox_fit(sandbox, Setup("paced", sites_mm, delay_ms=20))
    assert summary.rhythm == "biventricular"
    assert np.linalg.norm(np.subtract(summary.fitted.sites_mm, sites_mm), axis=1).max() < 15
    assert summary.fitted.delay_ms == pytest.approx(20, abs=8)
    assert summary.errors.at_r > 0.95
    assert not summary.scar_found


@pytest.mark.parametrize("rhythm", ["lafb", "rbbb_lafb", "preexcited"])
def test_a_rhythm_is_named_from_the_vest(sandbox, rhythm):
    setup = Setup(rhythm, sandbox.typical_sites_mm(rhythm), delay_ms=60)
    summary = sandbox_fit(sandbox, setup, no_scar=True)
    assert summary.rhythm == rhythm
    assert (summary.origin_regions is None) == (rhythm != "preexcited")


def test_given_facts_are_kept_and_the_rest_is_found(sandbox, standard):
    sites_mm = sandbox.typical_sites_mm("biventricular")
    scar = frozenset(np.flatnonzero(standard.coordinates.segment == 7).tolist())
    setup = Setup("biventricular", sites_mm, delay_ms=15, scar=scar, leads="12-lead")
    facts = {"rhythm": "Biventricular", "pacing_sites_mm": sites_mm[:1], "scar_nodes": scar}
    case = reconstruct_case(sandbox.case(sandbox.simulate(setup)), known=KnownFacts(**facts))
    summary = summarise_case(case)
    assert summary.fitted.given == ("rhythm", "pacing_sites", "scar_map")
    np.testing.assert_allclose(summary.fitted.sites_mm[0], sites_mm[0])
    assert np.linalg.norm(np.subtract(summary.fitted.sites_mm[1], sites_mm[1])) < 20
    assert set(np.flatnonzero(case.result.fields["scar_probability"] >= 0.5)) == scar
    assert summary.errors.dice is None
    assert summary.fitted.sites_given == (True, False)
    assert summary.fitted.rhythm_probability is None
    assert "(given), then" in " ".join(details(summary))


def test_a_given_site_fuses_with_a_given_rhythm(sandbox):
    site_mm = sandbox.typical_sites_mm("biventricular")[1:]
    setup = Setup("lbbb", site_mm, delay_ms=25, leads="12-lead")
    summary = sandbox_fit(sandbox, setup, rhythm="lbbb", pacing_sites_mm=site_mm, no_scar=True)
    assert (summary.rhythm, summary.fitted.fused_with) == ("paced", "lbbb")
    assert summary.errors.at_r > 0.95


def test_the_origin_of_two_sites_is_the_one_that_fires_first(sandbox):
    sites_mm = sandbox.typical_sites_mm("biventricular")
    setup = Setup("biventricular", sites_mm, delay_ms=60, leads="12-lead")
    summary = sandbox_fit(sandbox, setup, pacing_sites_mm=sites_mm[::-1], no_scar=True)
    assert summary.origin_ventricle == "rv"
    assert summary.origin_regions[0].probability > 0.9


def test_a_known_pathway_stays_on_a_valve_ring(sandbox, standard):
    setup = Setup("paced", sandbox.typical_sites_mm("paced"), leads="12-lead")
    summary = sandbox_fit(sandbox, setup, rhythm="preexcited", no_scar=True)
    rings_mm = standard.grid.positions_mm[np.isin(node_regions(standard), RING_REGIONS)]
    assert np.linalg.norm(rings_mm - summary.fitted.sites_mm[0], axis=1).min() < 16


def test_a_given_site_far_from_the_heart_is_refused(sandbox):
    with pytest.raises(InputError, match="mm from the muscle"):
        sandbox_fit(sandbox, Setup(), pacing_sites_mm=((300, 0, 0),))


def real_pvc(shared_data, record):
    recording = read_recording(shared_data / f"ptbxl/{record}_hr.hea")
    return summarise_case(reconstruct(recording, preparation=Preparation(beat="ectopic")))


def test_a_textbook_outflow_tract_pvc_is_put_in_the_rvot(shared_data):
    summary = real_pvc(shared_data, "00219")
    assert (summary.rhythm, summary.origin_ventricle) == ("ectopic", "rv")
    assert summary.origin_regions[0].region.startswith("rvot")


@pytest.mark.parametrize("record", ["00436", pytest.param("00256", marks=pytest.mark.long)])
def test_a_left_ventricular_pvc_is_explained_without_scar(shared_data, record):
    summary = real_pvc(shared_data, record)
    assert (summary.rhythm, summary.origin_ventricle) == ("ectopic", "lv")
    assert summary.ecg_correlation > 0.95
    assert not summary.scar_found


def test_a_pacing_spike_makes_a_beat_paced(shared_data):
    recording = read_recording(shared_data / "ptbxl/00143_hr.hea")
    assert summarise_case(reconstruct(recording, no_scar=True)).rhythm == "paced"
