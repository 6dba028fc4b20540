"""The leads that an anatomy's electrodes give, and which of them a recording holds."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from cardio_ib_app.anatomy.model import Electrodes
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.signals.lead_names import (
    CHEST_LEADS,
    LIMB_LEADS,
    STANDARD_ELECTRODES,
    TWELVE_LEADS,
    aha_names,
    lead_key,
    listed,
)
from cardio_ib_app.signals.recording import LeadSet, Recording

MIN_LEADS = 6

LIMB_FROM_I_AND_II = np.array([[1, 0], [0, 1], [-1, 1], [-0.5, -0.5], [1, -0.5], [-0.5, 1]])
_INDEPENDENT_LEADS = ("I", "II", *CHEST_LEADS)


def standard_leads(electrodes: Electrodes) -> Array:
    """Weights, `TWELVE_LEADS` × electrodes. The chest leads are against Wilson's terminal."""
    columns = _standard_columns(electrodes)
    if missing := [name for name in STANDARD_ELECTRODES if name not in columns]:
        raise InputError(
            f"{_label(electrodes)} has no electrode named {listed(missing, most=9)}. Add them to "
            "use the 12 standard leads."
        )
    picks = np.eye(len(electrodes.names))[[columns[name] for name in STANDARD_ELECTRODES]]
    limbs, chest = picks[:3], picks[3:]
    return np.vstack([LIMB_FROM_I_AND_II @ (limbs[1:] - limbs[0]), chest - limbs.mean(axis=0)])


def default_lead_sets(electrodes: Electrodes) -> dict[str, LeadSet]:
    """The "vest" and the "12-lead" set, or whichever of them the electrodes allow."""
    standard = _standard_columns(electrodes)
    has_standard = len(standard) == len(STANDARD_ELECTRODES)
    count = len(electrodes.names)
    vest = [index for index in range(count) if not (has_standard and index in standard.values())]
    lead_sets = {}
    # The neutral electrode of a standard ECG is no vest.
    if vest and not (has_standard and [lead_key(electrodes.names[at]) for at in vest] == ["rl"]):
        names = tuple(electrodes.names[index] for index in vest)
        lead_sets["vest"] = LeadSet(names, np.eye(count)[vest], unipolar=True)
    if has_standard:
        rows = [TWELVE_LEADS.index(name) for name in _INDEPENDENT_LEADS]
        weights = standard_leads(electrodes)[rows]
        lead_sets["12-lead"] = LeadSet(_INDEPENDENT_LEADS, weights, unipolar=False)
    return lead_sets


def named_lead_set(electrodes: Electrodes, name: str | None) -> LeadSet:
    """One of the default lead sets; without a name, the vest if there is one."""
    lead_sets = default_lead_sets(electrodes)
    name = (name or next(iter(lead_sets))).lower()
    if name not in lead_sets:
        raise InputError(
            f"The electrodes of {_label(electrodes)} give no '{name}' leads. "
            f"Choose {' or '.join(lead_sets)}."
        )
    return lead_sets[name]


def written_leads(
    electrodes: Electrodes, reference: str = "average", only: str | None = None
) -> LeadSet:
    """The vest against a reference, then all 12 leads: whichever are there, or `only` one set."""
    lead_sets = default_lead_sets(electrodes)
    if only:
        lead_sets = {only.lower(): named_lead_set(electrodes, only)}
    names: tuple[str, ...] = ()
    weights = np.empty((0, len(electrodes.names)))
    if vest := lead_sets.get("vest"):
        names, weights = vest.names, vest.weights - _reference(electrodes, vest, reference)
    if "12-lead" in lead_sets:
        names, weights = names + TWELVE_LEADS, np.vstack([weights, standard_leads(electrodes)])
    return LeadSet(names, weights, unipolar=False)


def _reference(electrodes: Electrodes, vest: LeadSet, reference: str) -> Array:
    if reference.lower() == "average":
        return np.asarray(vest.weights.mean(axis=0))
    wanted = ("RA", "LA", "LL") if reference.lower() == "wilson" else (reference,)
    chosen = np.isin([*map(lead_key, electrodes.names)], [*map(lead_key, wanted)])
    if chosen.sum() != len(wanted):
        raise InputError(
            f"The reference '{reference}' needs electrodes named {listed(wanted)}, which "
            f"{_label(electrodes)} lacks. Choose average, wilson or an electrode's name."
        )
    return np.asarray(chosen / chosen.sum())


@dataclass(frozen=True, eq=False)
class Matched:
    """Which of a recording's rows serve one of the default lead sets."""

    name: str
    lead_set: LeadSet
    rows: dict[str, int]
    """By the electrodes' or the standard leads' own spelling."""
    warnings: tuple[str, ...]

    def derived(self, signals_mv: Array, bad: Collection[str] = ()) -> dict[str, Array]:
        """The leads that the sound ones give. `signals_mv` has a row for each of `rows`."""
        sound = {
            name: mv for name, mv in zip(self.rows, signals_mv, strict=True) if name not in bad
        }
        if self.lead_set.unipolar:
            return sound
        return _independent_leads(sound, self.name, "RA" in self.rows or "LA" in self.rows)

    def sources(self, bad: Collection[str]) -> list[str]:
        """The recorded leads that `derived` draws on."""
        sound = [name for name in self.rows if name not in bad]
        spare = [] if self.lead_set.unipolar else [name for name in LIMB_LEADS if name in sound][2:]
        return [name for name in sound if name not in spare]

    def usable(self, names: Collection[str], reasons: Sequence[str] = ()) -> LeadSet:
        """The part of the lead set with these names. `reasons` say why the rest are missing."""
        kept = [index for index, name in enumerate(self.lead_set.names) if name in names]
        if len(kept) < MIN_LEADS:
            finding = (
                f"{self.name} has {len(kept)} usable independent leads, and a reconstruction "
                f"needs at least {MIN_LEADS}."
            )
            advice = "Use a recording with more leads"
            advice += ", or keep more of these (--leave-out, --skip bad-leads)." if reasons else "."
            raise InputError(" ".join([finding, *reasons, advice]))
        kept_names = tuple(self.lead_set.names[index] for index in kept)
        return LeadSet(kept_names, self.lead_set.weights[kept], self.lead_set.unipolar)

    def absent(self, leads: LeadSet) -> list[str]:
        """A warning, if leads were neither recorded nor derived."""
        known = {*self.rows, *leads.names}
        absent = [name for name in self.lead_set.names if name not in known]
        return [f"{self.name} has no lead for {listed(absent)}."] if absent else []


def match_leads(
    recording: Recording, electrodes: Electrodes, left_out: Sequence[str] = ()
) -> Matched:
    lead_sets = default_lead_sets(electrodes)
    names, warnings = _names_or_order(recording, electrodes, lead_sets)
    keys = [lead_key(name) for name in names]
    unwanted = set(map(lead_key, left_out))
    wanted_keys = [key for key in keys if key not in unwanted]
    # The channels that the user leaves out may be those that have no electrode.
    settled = set(wanted_keys) == set(map(lead_key, electrodes.names))
    kind = _choose_lead_set(recording, electrodes, lead_sets, wanted_keys if settled else keys)
    lead_set = lead_sets[kind]

    wanted = lead_set.names if kind == "vest" else (*TWELVE_LEADS, "RA", "LA", "LL")
    counts = Counter(keys)
    if repeated := [name for name in wanted if counts[lead_key(name)] > 1]:
        raise InputError(
            f"{recording.name} has more than one lead named {listed(repeated)}. Rename or remove "
            "the copies."
        )
    rows = {name: keys.index(lead_key(name)) for name in wanted if lead_key(name) in counts}
    known = {lead_key(name) for name in (*electrodes.names, *TWELVE_LEADS)}
    if extra := [name for name, key in zip(names, keys, strict=True) if key not in known]:
        warnings.append(f"Left out, with no electrode of that name: {listed(extra)}.")
    return Matched(recording.name, lead_set, rows, tuple(warnings))


def _label(electrodes: Electrodes) -> str:
    return electrodes.name or "The anatomy"


def _standard_columns(electrodes: Electrodes) -> dict[str, int]:
    keys = [lead_key(name) for name in electrodes.names]
    return {name: keys.index(name.lower()) for name in STANDARD_ELECTRODES if name.lower() in keys}


def _names_or_order(
    recording: Recording, electrodes: Electrodes, lead_sets: dict[str, LeadSet]
) -> tuple[Sequence[str], list[str]]:
    """The leads' names as the electrodes have them, matched in order if a file only numbers."""
    keys = [lead_key(name) for name in recording.leads]
    electrode_keys = [lead_key(name) for name in electrodes.names]
    if set(keys) <= set(electrode_keys):
        return recording.leads, []
    has_vest = "vest" in lead_sets
    for names in (electrodes.names, lead_sets["vest"].names if has_vest else ()):
        if len(names) != len(keys):
            continue
        if _are_numbers(keys):
            order = np.argsort(np.argsort([int(key) for key in keys]))
        elif _are_numbers(electrode_keys) and not {"i", "ii"} <= set(keys):
            order = np.arange(len(keys))
        else:
            continue
        return [names[index] for index in order], [
            f"The leads of {recording.name} could not be matched by name, so they were matched "
            f"in order with the electrodes {names[0]} to {names[-1]}."
        ]
    # A lead called C1 is a vest's own if the vest has an electrode of that name.
    pairs = zip(recording.leads, aha_names(recording.leads), strict=True)
    return [own if lead_key(own) in electrode_keys else aha for own, aha in pairs], []


def _are_numbers(keys: Sequence[str]) -> bool:
    """Whether the names only count from 0 or 1. With gaps they would identify electrodes."""
    return any(set(keys) == {str(first + step) for step in range(len(keys))} for first in (0, 1))


def _choose_lead_set(
    recording: Recording, electrodes: Electrodes, lead_sets: dict[str, LeadSet], keys: list[str]
) -> str:
    vest_names = lead_sets["vest"].names if "vest" in lead_sets else ()
    in_vest = set(keys) & {lead_key(name) for name in vest_names}
    in_twelve = set(keys) & {lead_key(name) for name in TWELVE_LEADS}
    chest = {lead_key(name) for name in CHEST_LEADS}
    # V1 to V6 beside limb leads are a standard ECG, even if a vest has electrodes so named.
    is_standard = bool(in_twelve - chest) and len(in_vest - chest) < MIN_LEADS
    # Bare numbers that are fewer or more than the electrodes do not say which ones are meant.
    miscounted = _are_numbers(keys) and len(keys) != len(vest_names)
    if len(in_vest) >= MIN_LEADS and not is_standard and not miscounted:
        return "vest"
    if in_twelve and "12-lead" in lead_sets:
        return "12-lead"
    if is_standard:
        missing = [
            name for name in STANDARD_ELECTRODES if name not in _standard_columns(electrodes)
        ]
        raise InputError(
            f"{recording.name} is a standard ECG, but its leads do not match the "
            f"{len(electrodes.names)} electrodes: {_label(electrodes)} has none named "
            f"{listed(missing, most=9)}. Add those electrodes, or use a built-in anatomy."
        )
    if in_vest and len(in_vest) == len(keys) and not miscounted:
        return "vest"
    if miscounted and len(in_vest) == len(vest_names) > 0:
        raise InputError(
            f"{recording.name} has {len(keys)} numbered leads, but {_label(electrodes)} has "
            f"{len(vest_names)} electrodes. If the last leads are not on the body, leave them out: "
            f"--leave-out {len(vest_names) + 1}-{len(keys)}. Or else name the leads."
        )
    raise InputError(
        f"{_label(electrodes)} has {len(electrodes.names)} electrodes "
        f"({listed(electrodes.names, most=3)}) but {recording.name} has {len(keys)} leads "
        f"({listed(recording.leads, most=3)}), and their names do not match. Name the leads "
        "alike in both files, or remove the unused electrodes."
    )


def _independent_leads(
    signals_mv: dict[str, Array], name: str, has_limb_electrodes: bool
) -> dict[str, Array]:
    """Adds I and II, from any two limb leads or from the limb electrodes' own potentials."""
    limb = [lead for lead in LIMB_LEADS if lead in signals_mv]
    if len(limb) >= 2:
        # Devices record I and II and compute the rest, so the first two are the cleanest.
        weights = LIMB_FROM_I_AND_II[[LIMB_LEADS.index(lead) for lead in limb[:2]]]
        first, second = np.linalg.inv(weights) @ [signals_mv[lead] for lead in limb[:2]]
        return {"I": first, "II": second, **signals_mv}
    if limb or not has_limb_electrodes:
        return signals_mv
    # Every column is then an electrode against one reference.
    ra, la, ll = (signals_mv.get(electrode) for electrode in ("RA", "LA", "LL"))
    if ra is None or la is None or ll is None:
        raise InputError(
            f"{name} holds electrode potentials, but RA, LA and LL are not all usable, so the "
            "standard leads cannot be formed. Export the leads I, II and V1 to V6."
        )
    wilson = (ra + la + ll) / 3
    chest = {lead: signals_mv[lead] - wilson for lead in CHEST_LEADS if lead in signals_mv}
    return {"I": la - ra, "II": ll - ra, **chest}
