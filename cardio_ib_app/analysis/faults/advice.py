"""What a user is told of each fault of a recording, and how to mend it."""

from collections.abc import Mapping

import numpy as np

from cardio_ib_app.analysis.faults.wiring import Wiring, potentials_mv
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.signals.lead_names import (
    CHEST_LEADS,
    INDEPENDENT_LEADS,
    LIMB_LEADS,
    TWELVE_LEADS,
    listed,
)
from cardio_ib_app.signals.leads import LIMB_FROM_I_AND_II
from cardio_ib_app.signals.recording import Fault, Recording

_LIMBS = {"RA": "right arm", "LA": "left arm", "LL": "left leg"}
_RECORD_AGAIN = "Check the cables, and record again."

NOISE = Fault(
    "noise",
    "The leads vary too independently to come from one heart, so this is mostly noise. Check "
    "the electrodes' contact, or choose a cleaner stretch (--window).",
)
MISLABELLED_LEADS = Fault(
    "mislabelled_leads",
    "The limb leads do not obey their equations, such as III = II - I, so the leads' names or "
    "gains are wrong. Give the names in the file's order (--lead-names).",
)
MISWIRED = Fault(
    "miswired",
    "The leads do not fit together as those of a standard ECG do, but no one swap explains it. "
    "Check the leads' names (--lead-names) and the electrodes' places.",
)
MISPLACED_ELECTRODES = Fault(
    "misplaced_electrodes",
    "Neighbouring electrodes differ more than a heart can make them, so some leads are probably "
    "swapped or have the wrong positions. Check the order of the strips against the electrodes' "
    "file, and give the right one (--lead-names).",
)


def right_leg_fault(flat_lead: str) -> Fault:
    swapped = {"I": "both arms' cables on the legs", "II": "the right arm and right leg swapped"}
    return Fault(
        "swapped_right_leg",
        f"Lead {flat_lead} is nearly flat, as it is with "
        f"{swapped.get(flat_lead, 'the left arm and right leg swapped')}. No renaming can mend "
        f"that. {_RECORD_AGAIN}",
    )


def rate_fault(rate_hz: float, is_slow: bool) -> Fault:
    finding, true_hz = ("long", 2 * rate_hz) if is_slow else ("short", rate_hz / 2)
    return Fault(
        "wrong_sampling_rate",
        f"At {rate_hz:g} Hz the QRS and the time to the T wave are both too {finding} for this "
        f"heart, so the sampling rate is probably wrong. Give the true one, such as {true_hz:g} Hz "
        "(--rate).",
    )


def wiring_fault(wiring: Wiring, recording: Recording, rows: Mapping[str, int]) -> Fault:
    """Words a wrong wiring. `rows` gives the recording's row of each standard lead."""
    assert wiring.cause is not None
    if wiring.sign < 0:
        return Fault(
            wiring.cause,
            "Every lead seems to be upside down. Export the ECG again with the opposite sign.",
        )
    cables = [_LIMBS.get(cable, cable) for cable, _ in wiring.places]
    if len(cables) == 2:
        finding = f"The {listed(cables)} electrodes seem to be swapped."
    elif len(cables) == len(CHEST_LEADS):
        finding = "The chest electrodes seem to be in reverse order."
    else:
        moves = [f"the {_LIMBS[cable]}'s on the {_LIMBS[place]}" for cable, place in wiring.places]
        finding = f"The limb cables seem to be rotated, with {listed(moves)}."
    if (names := mended_names(wiring, recording, rows)) is None:
        return Fault(wiring.cause, f"{finding} {_RECORD_AGAIN}")
    remedy = f'read the file with the leads named "{", ".join(names)}" to undo that (--lead-names)'
    return Fault(wiring.cause, f"{finding} If so, record again, or {remedy}.")


def mended_names(wiring: Wiring, recording: Recording, rows: Mapping[str, int]) -> list[str] | None:
    """Returns the names of what the file's leads really hold, or None if too few would be left.

    A lead that is upside down gets a name that matches no electrode, as the others can replace it.
    """
    potentials = potentials_mv(np.eye(len(INDEPENDENT_LEADS)))

    def twelve_leads(cables: Array) -> Array:
        return np.vstack([LIMB_FROM_I_AND_II @ (cables[1:3] - cables[0]), cables[3:]])

    right, held = twelve_leads(potentials), twelve_leads(wiring.applied(potentials))
    names, places = list(recording.leads), dict(wiring.places)
    for name, row in rows.items():
        if name in TWELVE_LEADS:
            same = np.flatnonzero(np.isclose(right, held[TWELVE_LEADS.index(name)]).all(axis=1))
            names[row] = TWELVE_LEADS[same[0]] if len(same) else f"unused{row + 1}"
        else:
            names[row] = places.get(name, name)
    has_limbs = len(set(names) & set(LIMB_LEADS)) >= 2 or set(_LIMBS) <= set(names)
    return names if has_limbs else None
