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

pytestmark = pytest.mark.parametrize("template", TEMPLATES, scope="module")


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

    @property
    def transition(self):
        """The number of the first chest lead that is positive."""
        return [self.is_positive(lead) for lead in CHEST_LEADS].index(True) + 1

    def is_positive(self, lead):
        return self.qrs[lead].sum() > 0

    def starts_upright(self, lead):
        return self.qrs[lead][np.abs(self.qrs[lead]) > 0.05][0] > 0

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
    # By our own limits, 96% of real normal people lie between 59 and 90 ms.
    assert 60 <= ecg.qrs_ms <= 90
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


def test_anterior_fascicular_block(template):
    ecg = waves(template, rhythm="lafb")
    assert ecg.qrs_ms < 120
    assert -90 < ecg.axis_deg <= -45
    assert 0.05 < ecg.s_mv("aVL") < ecg.r_mv("aVL")
    assert not ecg.starts_upright("aVL"), "qR"
    for lead in ("II", "III", "aVF"):
        assert ecg.starts_upright(lead)
        assert 0.05 < ecg.r_mv(lead) < ecg.s_mv(lead), "rS"


def test_posterior_fascicular_block(template):
    ecg = waves(template, rhythm="lpfb")
    assert ecg.qrs_ms < 120
    assert 90 < ecg.axis_deg < 180
    for lead in ("I", "aVL"):
        assert ecg.starts_upright(lead)
        assert ecg.r_mv(lead) < ecg.s_mv(lead), "rS"
    for lead in ("III", "aVF"):
        assert not ecg.starts_upright(lead)
        assert ecg.s_mv(lead) < ecg.r_mv(lead), "qR"


def test_right_bundle_branch_block_with_anterior_fascicular_block(template):
    ecg = waves(template, rhythm="rbbb_lafb")
    assert ecg.qrs_ms >= 120
    assert -130 < ecg.axis_deg <= -45
    assert ecg.qrs["V1"][70:].max() > 0.15, "a late R"


def test_a_left_pathway_slurs_the_start_of_a_wide_qrs(template):
    normal, ecg = waves(template), waves(template, rhythm="preexcited")
    assert ecg.qrs_ms > normal.qrs_ms + 25
    assert ecg.is_positive("V1")
    assert 0 < ecg.qrs["V3"][25] < 0.4 * ecg.r_mv("V3"), "a delta wave"


@pytest.mark.parametrize("region", ["rvot_septal", "rvot_free_wall"])
def test_the_right_outflow_tract(template, region):
    ecg = waves(template, origin_region=region)
    assert not ecg.is_positive("V1")
    assert all(ecg.r_mv(lead) > max(0.6, 4 * ecg.s_mv(lead)) for lead in ("II", "III", "aVF"))
    assert ecg.transition >= 3


def test_the_outflow_tracts_free_wall_gives_a_later_transition_and_a_wider_qrs(template):
    septal, free = (waves(template, origin_region=f"rvot_{r}") for r in ("septal", "free_wall"))
    assert free.qrs["V3"].sum() < septal.qrs["V3"].sum()
    assert free.qrs_ms > septal.qrs_ms


@pytest.mark.parametrize("region", ["left_cusp", "lv_summit", "aortomitral_continuity"])
def test_the_left_outflow_tract(template, region):
    ecg = waves(template, origin_region=region)
    assert 60 < ecg.axis_deg < 150
    assert ecg.transition <= 3
    assert ecg.r_mv("I") < 0.4 * ecg.r_mv("II")


@pytest.mark.parametrize(
    ("muscle", "fascicle", "is_superior"),
    [
        ("anterolateral_papillary", "left_anterior_fascicle", False),
        ("posteromedial_papillary", "left_posterior_fascicle", True),
    ],
)
def test_papillary_muscles_and_their_narrower_fascicles(template, muscle, fascicle, is_superior):
    from_muscle, from_fascicle = (waves(template, origin_region=r) for r in (muscle, fascicle))
    assert from_fascicle.qrs_ms < from_muscle.qrs_ms - 20
    for ecg in (from_muscle, from_fascicle):
        assert ecg.is_positive("V1")
        if is_superior:
            assert -150 < ecg.axis_deg < -30
        else:
            assert ecg.is_positive("III")
            assert not ecg.is_positive("I")


def test_pacing_the_rv_apex(template):
    ecg = waves(template, rhythm="paced")
    assert ecg.qrs_ms >= 130
    assert -90 < ecg.axis_deg < -30
    for lead in ("II", "III", "aVF", "V1", "V2", "V3", "V4"):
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
