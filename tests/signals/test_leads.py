import subprocess
import sys
from itertools import combinations

import numpy as np
import pytest

from cardio_ib_app.core.errors import InputError
from cardio_ib_app.signals.lead_names import CHEST_LEADS, LIMB_LEADS, STANDARD_ELECTRODES, lead_key
from cardio_ib_app.signals.leads import TWELVE_LEADS, default_lead_sets, match_leads, standard_leads
from tests.signals.synthetic import LEADS, STANDARD, electrodes, recording

VEST = tuple(f"E{number}" for number in range(1, 21))
BOTH = electrodes(*VEST, *STANDARD_ELECTRODES)
POTENTIALS = np.random.default_rng(0).normal(size=(len(BOTH.names), 50))
COLUMNS = {
    **dict(zip(BOTH.names, POTENTIALS, strict=True)),
    **dict(zip(TWELVE_LEADS, standard_leads(BOTH) @ POTENTIALS, strict=True)),
}


def recorded(names, labels=None):
    return recording(np.array([COLUMNS[name] for name in names]), leads=labels or names)


def lead_signals(ecg, placed):
    matched = match_leads(ecg, placed)
    derived_mv = matched.derive_leads(ecg.signals_mv[list(matched.rows.values())])
    leads = matched.usable_leads(derived_mv)
    return leads, [derived_mv[name] for name in leads.names], matched.warnings


def assert_matches(matched, names):
    leads, signals_mv, _ = matched
    assert leads.names == tuple(names)
    np.testing.assert_allclose(signals_mv, leads.weights @ POTENTIALS, atol=1e-12)


def test_standard_leads_follow_einthoven_goldberger_and_wilson():
    ra, la, ll, *chest = POTENTIALS[len(VEST) :]
    limb = [la - ra, ll - ra, ll - la, ra - (la + ll) / 2, la - (ra + ll) / 2, ll - (ra + la) / 2]
    expected = [*limb, *(chest - (ra + la + ll) / 3)]
    np.testing.assert_allclose(standard_leads(BOTH) @ POTENTIALS, expected, atol=1e-12)


def test_default_lead_sets_follow_the_electrodes():
    sets = default_lead_sets(BOTH)
    assert (sets["vest"].names, sets["vest"].unipolar) == (VEST, True)
    assert (sets["12-lead"].names, sets["12-lead"].unipolar) == (LEADS, False)
    assert list(default_lead_sets(STANDARD)) == ["12-lead"]
    partial = default_lead_sets(electrodes(*VEST, "V1", "RA"))
    assert {kind: leads.names for kind, leads in partial.items()} == {"vest": (*VEST, "V1", "RA")}


@pytest.mark.parametrize("spelling", ["avr", "ECG aVR", "Lead_AVR", " a VR", "ECG-Lead aVR"])
def test_spellings_of_a_lead_share_a_key(spelling):
    assert lead_key(spelling) == lead_key("aVR")


@pytest.mark.parametrize(
    "pair", [("-aVR", "aVR"), ("1_12", "11_2"), ("E10", "E1"), ("E100", "E10")]
)
def test_different_leads_have_different_keys(pair):
    assert lead_key(pair[0]) != lead_key(pair[1])


def test_leads_come_back_in_the_electrodes_order_and_spelling():
    names = VEST[::-1]
    matched = lead_signals(recorded(names, [f"ECG e{name[1:]:0>3}" for name in names]), BOTH)
    assert_matches(matched, VEST)
    assert matched[2] == ()


def test_the_vest_is_preferred_when_both_were_recorded():
    matched = lead_signals(recorded([*VEST, *TWELVE_LEADS]), BOTH)
    assert_matches(matched, VEST)
    assert matched[2] == ()


@pytest.mark.parametrize("limb", list(combinations(LIMB_LEADS, 2)))
def test_any_two_limb_leads_give_i_and_ii(limb):
    assert_matches(lead_signals(recorded([*CHEST_LEADS, *limb]), BOTH), LEADS)


def test_the_nine_electrodes_own_potentials_give_the_standard_leads():
    signals_mv = POTENTIALS[len(VEST) :] + POTENTIALS[0]
    assert_matches(lead_signals(recording(signals_mv, leads=STANDARD_ELECTRODES), BOTH), LEADS)


def test_extra_leads_are_left_out_with_a_warning():
    matched = lead_signals(recorded([*TWELVE_LEADS, "E1"], [*TWELVE_LEADS, "vx"]), BOTH)
    assert_matches(matched, LEADS)
    assert "vx" in matched[2][0]


def test_a_vest_with_chest_names_is_unipolar_and_takes_no_standard_ecg():
    vest = electrodes(*VEST, *CHEST_LEADS)
    leads, _, _ = lead_signals(recorded(vest.names), vest)
    assert (leads.names, leads.unipolar) == (vest.names, True)
    with pytest.raises(InputError, match="RA, LA and LL"):
        lead_signals(recorded(TWELVE_LEADS), vest)


@pytest.mark.parametrize("first", [0, 1])
def test_numbered_leads_are_matched_in_order_with_a_warning(first):
    matched = lead_signals(recorded(VEST, [str(first + step) for step in range(20)]), BOTH)
    assert_matches(matched, VEST)
    assert "in order" in matched[2][0]


@pytest.mark.parametrize(
    ("names", "labels", "words"),
    [
        (VEST[:17], [f"B{n}" for n in range(17)], r"vest.csv has 29 .* patient.csv has 17 leads"),
        (VEST[:17], [str(n + 1) for n in range(17)], "names do not match"),
        (VEST[:5], None, "5 usable"),
        (LIMB_LEADS, None, "2 usable"),
        ([*VEST, "E1"], None, "more than one lead named E1"),
    ],
)
def test_unusable_leads_are_refused(names, labels, words):
    with pytest.raises(InputError, match=words):
        lead_signals(recorded(names, labels), BOTH)


def test_leads_and_readers_import_no_heavy_library():
    code = (
        "import sys, cardio_ib_app.signals.leads, cardio_ib_app.files.ecg.recordings;"
        "assert not {'scipy.signal', 'pandas', 'wfdb'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
