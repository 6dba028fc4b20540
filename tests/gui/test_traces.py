from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt

from cardio_ib_app import open_case, save_case
from cardio_ib_app.analysis.metrics import correlation
from cardio_ib_app.analysis.results import Measured, Reconstruction, Samples
from cardio_ib_app.anatomy.heart.segments import segment_centre_mm
from cardio_ib_app.case.view import Probe, View
from cardio_ib_app.render.display import make_display
from cardio_ib_app.render.ecg.sheet import Layout, lay_out
from cardio_ib_app.render.ecg.tracing import beat_tracing, recorded_tracing
from cardio_ib_app.render.maps.probe import probe_electrode, probe_heart
from cardio_ib_app.signals.lead_names import CHEST_LEADS, TWELVE_LEADS
from cardio_ib_app.signals.preparation import Preparation
from cardio_ib_app.workflows.cases import make_case
from cardio_ib_app.workflows.revise import with_lead
from tests.signals import synthetic

LEFT = Qt.MouseButton.LeftButton
SINUS_MS, ECTOPIC_MS = [500, 1400, 3200, 4100, 5900, 6800, 8600], [2100, 7500]


@pytest.fixture(scope="module")
def rhythm(example_case):
    """Eight leads, on a level of 0.5 mV, with a result that is exactly right."""
    time_ms = synthetic.TEN_SECONDS_MS
    ectopic_mv = synthetic.rhythm_mv(time_ms, ECTOPIC_MS, seed=3, qrs_ms=150, p_mv=0)
    signals_mv = 0.5 + 0.4 * (synthetic.rhythm_mv(time_ms, SINUS_MS) + ectopic_mv)
    case = make_case(synthetic.recording(signals_mv, rate_hz=500), example_case.anatomy)
    truth = example_case.truth
    return case.with_reconstruction(
        Reconstruction(truth.time_ms, truth.fields, "tikhonov", case.beat.signals_mv)
    )


def leads_of(tracing):
    return {lead.name: lead for lead in tracing.leads}


def test_the_other_limb_leads_are_derived_in_the_usual_columns(rhythm):
    sheet = lay_out(recorded_tracing(rhythm), Layout.STANDARD, 25, (261, 100))
    assert [cell.lead.name for cell in sheet.cells if cell.row == 1] == ["II", "aVL", "V2", "V5"]
    first, second = rhythm.recording.signals_mv[:2] - 0.5
    cell = sheet.cells[4]
    assert (sheet.remark(cell), cell.left_mm - sheet.cells[0].left_mm) == ("derived", 62.5)
    np.testing.assert_allclose(cell.lead.signal_mv, (first - second / 2)[1250:2501], atol=0.01)


def test_a_lead_that_is_switched_off_still_shows_as_it_was_recorded(rhythm):
    off, row = with_lead(rhythm, "V3", is_on=False), rhythm.beat.leads.names.index("V3")
    lead = leads_of(beat_tracing(off))["V3"]
    probed = probe_electrode(make_display(off, None), "V3")
    assert (lead.remark, probed.is_on) == ("not used", False)
    true_mv = np.interp(off.beat.time_ms, rhythm.beat.time_ms, rhythm.beat.signals_mv[row])
    for shown_mv in (lead.signal_mv, probed.lines[0].values_mv):
        np.testing.assert_allclose(shown_mv, true_mv, atol=0.02)


def test_a_limb_electrode_shows_its_augmented_lead_and_cannot_be_switched(rhythm):
    probed = probe_electrode(make_display(rhythm, rhythm.result), "RA")
    assert (probed.quantity, probed.lead, probed.readings[0].value) == ("Lead aVR", None, "1.00")
    np.testing.assert_allclose(probed.lines[0].values_mv, -rhythm.beat.signals_mv[:2].mean(axis=0))


def test_leads_derived_from_a_vest_resemble_the_true_ones_and_say_what_they_are(example_case):
    case, recording = example_case, example_case.recording
    own = leads_of(beat_tracing(case, case.beat.signals_mv))
    rows = [row for row, name in enumerate(recording.leads) if name not in TWELVE_LEADS]
    names = tuple(recording.leads[row] for row in rows)
    vest = replace(recording, leads=names, signals_mv=recording.signals_mv[rows])
    derived = leads_of(beat_tracing(case.replace_selected(recording=vest)))
    for name in TWELVE_LEADS:
        assert (own[name].remark, derived[name].remark) == ("", "derived")
        np.testing.assert_allclose(own[name].overlaid_mv, own[name].signal_mv, atol=0.05)
    for name in ("II", *CHEST_LEADS):
        assert correlation(own[name].signal_mv, derived[name].signal_mv) > 0.9


def test_a_place_on_the_heart_gives_its_time_its_interval_and_the_truth(example_case):
    truth, anatomy = example_case.truth, example_case.anatomy
    times_ms = truth.fields["activation_ms"]
    fields = truth.fields | {"activation_margin_ms": np.full(len(times_ms), 7.0)}
    found = Reconstruction(truth.time_ms, fields, "svs", example_case.beat.signals_mv)
    # Counted from another zero, as a mapping system would.
    measured = Measured(activation_ms=Samples(anatomy.grid.positions_mm, times_ms + 500))
    display = make_display(example_case.replace_selected(measured=measured), found)
    place_mm = segment_centre_mm(anatomy, 8)
    true_ms = times_ms[np.linalg.norm(anatomy.grid.positions_mm - place_mm, axis=1).argmin()]
    probed = probe_heart(display, place_mm)
    estimate, true = (reading.value.split() for reading in probed.readings[:2])
    assert probed.title in ("LV septum", "RV septum")
    assert (probed.readings[-1].label, probed.readings[-1].value) == ("AHA segment", "8")
    assert [float(estimate[0]), float(true[0])] == pytest.approx([true_ms] * 2, abs=3)
    early_ms, late_ms = np.split(probed.interval[0], 2)
    np.testing.assert_allclose(late_ms[::-1] - early_ms, 14)
    np.testing.assert_allclose(*(line.values_mv for line in probed.lines))


def test_dragged_qrs_limits_solve_the_beat_again_and_are_saved_or_reset(start, rhythm, tmp_path):
    beat = make_case(rhythm.recording, rhythm.anatomy, Preparation(beat="ectopic")).beat
    found = replace(rhythm.result, reprojected_mv=beat.signals_mv)
    case = rhythm.add_beat(rhythm.recording, beat).with_reconstruction(found)
    save_case(case.replace_selected(view=View(traces="sheet")), tmp_path / "two.cib")
    user = start(tmp_path / "two.cib")
    session, panel = user.session, user.window.show_page("explore").traces
    plot, sinus, (onset_ms, end_ms) = panel.sheet.plot, session.case.beats[0], beat.qrs_limits_ms

    def drag(from_ms, to_ms):
        user.qtbot.mousePress(plot, LEFT, pos=user.instant(plot, from_ms, track=7))
        user.qtbot.mouseMove(plot, user.instant(plot, to_ms, track=7))
        user.qtbot.mouseRelease(plot, LEFT, pos=user.instant(plot, to_ms, track=7))
        user.wait()
        session.playhead.set_playing(False)

    drag(beat.qrs_ms, 3)
    assert "does not fit" in session.message.text
    assert plot.axes[0].track.spans[0].limits_ms == (0, beat.qrs_ms)
    assert not panel.automatic_qrs.isVisible()

    drag(0, -30)
    case = session.case
    assert case.beat.qrs_limits_ms == (pytest.approx(onset_ms - 30, abs=5), pytest.approx(end_ms))
    assert (case.beat.group, case.beat.beats_combined) == (2, beat.beats_combined)
    assert (case.beats[0], case.result.method) == (sinus, "tikhonov")
    assert session.display.summary.qrs_onset_ms == case.beat.qrs_limits_ms[0]
    assert plot.axes[0].track.spans[0].limits_ms == (0, pytest.approx(case.beat.qrs_ms))
    save_case(case, tmp_path / "set.cib")
    assert open_case(tmp_path / "set.cib").beat.qrs_limits_ms == case.beat.qrs_limits_ms

    user.click(panel.automatic_qrs)
    user.wait()
    assert (session.case.beat.qrs_limits_ms, session.case.beat.group) == ((onset_ms, end_ms), 2)
    assert (session.case.result.method, panel.automatic_qrs.isVisible()) == ("tikhonov", False)


def test_a_beat_or_an_electrode_is_changed_by_pointing(start, rhythm, tmp_path):
    save_case(
        rhythm.replace_selected(measured=Measured(scar_segments=(4,))), tmp_path / "rhythm.cib"
    )
    user = start(tmp_path / "rhythm.cib")
    session, panel = user.session, user.window.show_page("explore").traces
    beat, sheet, strip = panel.beat, panel.sheet, panel.recording.strip
    user.click(panel.modes["beat"])
    user.wait()
    at_ms = 40
    user.qtbot.mouseClick(beat, LEFT, pos=user.instant(beat, at_ms, track=3))
    assert session.playhead.time_ms == pytest.approx(at_ms, abs=6)
    assert panel.keys.reading.startswith("V1, ")

    user.click(panel.modes["sheet"])
    user.wait()
    session.change_view(probe=Probe(electrode="V3"))
    user.wait()
    assert (sheet.isVisible(), panel.probe.isVisible()) == (True, True)
    user.click(panel.probe.switch)
    user.wait()
    assert (session.case.beat.bad_leads, session.case.result.method) == (("V3",), "tikhonov")
    assert panel.probe.switch.text() == "Switch on"
    user.click(panel.probe.dismiss)
    assert not panel.probe.isVisible()

    case = session.case
    other = case.with_reconstruction(replace(case.result, method="greensite"))
    other = other.with_reconstruction(case.result)
    session.add_result(replace(session.opened, case=other))
    for answer, left_out in (("Cancel", ("V3",)), ("Discard", ("V3", "V4"))):
        panel.probe.switched.emit("V4", False)
        user.answer(answer)
        user.wait()
        assert session.case.beat.bad_leads == left_out

    dominant = session.case.entry
    user.click(panel.modes["recording"])
    user.wait()
    user.qtbot.mouseClick(strip, LEFT, pos=user.instant(strip, 7550))
    user.wait()
    case = session.case
    assert (case.beat.group, case.beats[0], strip.isVisible()) == (2, dominant, True)
    assert [found.method for found in case.reconstructions] == ["tikhonov"]
    assert (case.beat.bad_leads, case.measured.scar_segments) == (("V3", "V4"), (4,))
