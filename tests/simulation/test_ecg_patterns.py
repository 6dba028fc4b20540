"""The 12-lead ECGs of simulated beats, against the criteria of the textbooks."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pytest

from cardio_ib_app import simulate, template_anatomy
from cardio_ib_app.anatomy.model import TEMPLATES
from cardio_ib_app.signals.beats import find_beat
from cardio_ib_app.signals.lead_names import CHEST_LEADS, TWELVE_LEADS
from cardio_ib_app.signals.recording import Recording

pytestmark = pytest.mark.parametrize("template", TEMPLATES)


@dataclass
class Waves:
    """By lead, in mV at one sample per ms."""

    qrs: dict
    t: dict

    @property
    def qrs_ms(self):
        return len(self.qrs["I"])

    @property
    def axis_deg(self):
        return np.degrees(np.arctan2(self.qrs["aVF"].sum() * 2 / 3**0.5, self.qrs["I"].sum()))

    def r_mv(self, lead):
        return self.qrs[lead].max()

    def s_mv(self, lead):
        return -self.qrs[lead].min()

    def t_mv(self, lead):
        return self.t[lead][np.abs(self.t[lead]).argmax()]


@cache
def waves(template, **options):
    anatomy = template_anatomy(template)
    signals_mv = simulate(anatomy, **options).recording.signals_mv[-12:]
    beat = find_beat(Recording("12 leads", TWELVE_LEADS, signals_mv, 1000.0), anatomy.electrodes)
    onset, end = round(beat.qrs_onset_ms), round(beat.qrs_end_ms)
    return Waves(
        dict(zip(TWELVE_LEADS, signals_mv[:, onset:end], strict=True)),
        dict(zip(TWELVE_LEADS, signals_mv[:, end + 40 :], strict=True)),
    )


def test_a_sinus_beat_is_normal(template):
    ecg = waves(template)
    assert 80 <= ecg.qrs_ms <= 110
    assert 0 < ecg.axis_deg < 90
    assert 0.1 < ecg.r_mv("V1") < 0.4 * ecg.s_mv("V1")
    assert ecg.qrs["V1"].argmax() < ecg.qrs["V1"].argmin()
    assert np.all(np.diff([ecg.r_mv(lead) for lead in CHEST_LEADS[:5]]) > 0)
    assert all(ecg.t_mv(lead) > 0.1 for lead in ("I", "II", "V4", "V5", "V6"))
    assert ecg.t_mv("aVR") < -0.1
    assert all(0.6 < ecg.r_mv(lead) < 1.8 for lead in ("I", "II", "V5", "V6"))


def test_left_bundle_branch_block(template):
    ecg = waves(template, rhythm="lbbb")
    assert ecg.qrs_ms >= 120
    for lead in ("V1", "V2"):
        assert ecg.r_mv(lead) < 0.1 * ecg.s_mv(lead), "QS"
        assert ecg.t_mv(lead) > 0.3
    for lead in ("I", "V6"):
        assert ecg.s_mv(lead) < 0.15 * ecg.r_mv(lead), "an R with no q or S"
    assert ecg.qrs["V6"].argmax() > 60, "a late peak"
    assert ecg.t_mv("V6") < 0


def test_right_bundle_branch_block(template):
    ecg = waves(template, rhythm="rbbb")
    assert ecg.qrs_ms >= 120
    v1, dip = ecg.qrs["V1"], ecg.qrs["V1"].argmin()
    assert v1[dip] < -0.1
    assert 0.2 < v1[:dip].max() < v1[dip:].max(), "rSR′"
    assert ecg.t_mv("V1") < 0
    for lead in ("I", "V6"):
        assert np.count_nonzero(ecg.qrs[lead][45:] < -0.1) > 40, "a wide S"


def test_pacing_the_rv_apex(template):
    anatomy = template_anatomy(template)
    lining = anatomy.coordinates.lining == 2
    apex_mm = anatomy.grid.positions_mm[lining][anatomy.coordinates.height[lining].argmin()]
    ecg = waves(template, origin_mm=tuple(apex_mm))
    assert ecg.qrs_ms >= 130
    assert -90 < ecg.axis_deg < -30
    for lead in ("II", "III", "aVF", "V1", "V2", "V3"):
        assert ecg.r_mv(lead) < 0.25 * ecg.s_mv(lead)
        assert ecg.t_mv(lead) > 0.1
    assert ecg.r_mv("aVL") > 4 * ecg.s_mv("aVL")


def test_an_anterior_infarct_takes_the_r_waves_of_the_chest_leads(template):
    normal, ecg = waves(template), waves(template, scar_segments=(7, 8, 13, 14, 17))
    for lead in ("V2", "V3", "V4"):
        assert ecg.r_mv(lead) < min(0.3, 0.5 * normal.r_mv(lead))
    assert ecg.qrs["V3"][:30].min() < -0.1, "a Q wave"
    assert ecg.r_mv("aVF") > 0.8 * normal.r_mv("aVF")


def test_an_inferior_infarct_gives_q_waves_in_the_inferior_leads(template):
    normal, ecg = waves(template), waves(template, scar_segments=(4, 10, 15))
    for lead in ("III", "aVF"):
        q_mv = ecg.qrs[lead][:45]
        assert -q_mv.min() > max(0.1, 0.25 * ecg.r_mv(lead))
        assert np.count_nonzero(q_mv < -0.02) >= 20
        assert ecg.r_mv(lead) < 0.5 * normal.r_mv(lead)
    assert ecg.r_mv("V4") > 0.8 * normal.r_mv("V4")
