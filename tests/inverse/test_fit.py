from dataclasses import replace

from cardio_ib_app import add_truth, read_recording, reconstruct, simulate, summarise_case
from cardio_ib_app.anatomy.heart.segments import segment_centre_mm


def fitted(beat, leads=slice(None), gain=1.0):
    recording = beat.recording
    recording = replace(
        recording, leads=recording.leads[leads], signals_mv=gain * recording.signals_mv[leads]
    )
    return summarise_case(reconstruct(recording, beat.anatomy).replace_selected(truth=beat.truth))


def test_an_ectopic_beat_is_found_from_twelve_leads_at_any_gain_and_gets_no_scar(standard):
    summary = fitted(
        simulate(standard, origin_mm=segment_centre_mm(standard, 4), snr_db=25),
        slice(120, None),
        gain=0.4,
    )
    assert summary.errors.origin_error_mm < 12
    assert summary.errors.at_r_healthy > 0.95
    assert summary.errors.tmp_r > 0.95
    assert summary.ecg_correlation > 0.98
    assert not summary.scar_found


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
