"""The leads that an anatomy's electrodes give, and which of them a recording holds."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cardio_ib_app.anatomy.model import Electrodes
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.signals.lead_names import (
    CHEST_LEADS,
    INDEPENDENT_LEADS,
    LIMB_LEADS,
    STANDARD_ELECTRODES,
    TWELVE_LEADS,
    aha_names,
    lead_key,
    listed,
)
from cardio_ib_app.signals.recording import LeadSet, Recording

_MIN_LEADS = 6

LIMB_FROM_I_AND_II = np.array([[1, 0], [0, 1], [-1, 1], [-0.5, -0.5], [1, -0.5], [-0.5, 1]])


def standard_leads(electrodes: Electrodes) -> Array:
    """Returns `TWELVE_LEADS` × electrodes weights. V1 to V6 are against Wilson's terminal."""
    columns = _standard_columns(electrodes)
    if missing := [name for name in STANDARD_ELECTRODES if name not in columns]:
        raise InputError(
            f"{_source_name(electrodes)} has no electrode named {listed(missing, most=9)}. "
            "Add them to use the 12 standard leads."
        )
    picks = np.eye(len(electrodes.names))[[columns[name] for name in STANDARD_ELECTRODES]]
    limbs, chest = picks[:3], picks[3:]
    return np.vstack([LIMB_FROM_I_AND_II @ (limbs[1:] - limbs[0]), chest - limbs.mean(axis=0)])


def default_lead_sets(electrodes: Electrodes) -> dict[str, LeadSet]:
    """Returns the "vest" and the "12-lead" set, or whichever of them the electrodes allow."""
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
        rows = [TWELVE_LEADS.index(name) for name in INDEPENDENT_LEADS]
        weights = standard_leads(electrodes)[rows]
        lead_sets["12-lead"] = LeadSet(INDEPENDENT_LEADS, weights, unipolar=False)
    return lead_sets


def named_lead_set(electrodes: Electrodes, name: str | None) -> LeadSet:
    """Returns one of the default lead sets. Without a name, that is the vest if there is one."""
    lead_sets = default_lead_sets(electrodes)
    name = (name or next(iter(lead_sets))).lower()
    if name not in lead_sets:
        raise InputError(
            f"The electrodes of {_source_name(electrodes)} give no '{name}' leads. "
            f"Choose {' or '.join(lead_sets)}."
        )
    return lead_sets[name]


def written_leads(
    electrodes: Electrodes, reference: str = "average", only: str | None = None
) -> LeadSet:
    """Returns a simulated ECG's leads: any vest against `reference`, then all 12, or `only` one."""
    lead_sets = default_lead_sets(electrodes)
    if only:
        lead_sets = {only.lower(): named_lead_set(electrodes, only)}
    names: tuple[str, ...] = ()
    weights = np.empty((0, len(electrodes.names)))
    if vest := lead_sets.get("vest"):
        names, weights = vest.names, vest.weights - _reference_weights(electrodes, vest, reference)
    if "12-lead" in lead_sets:
        names, weights = names + TWELVE_LEADS, np.vstack([weights, standard_leads(electrodes)])
    return LeadSet(names, weights, unipolar=False)


def _reference_weights(electrodes: Electrodes, vest: LeadSet, reference: str) -> Array:
    if reference.lower() == "average":
        return vest.weights.mean(axis=0)
    wanted = ("RA", "LA", "LL") if reference.lower() == "wilson" else (reference,)
    chosen = np.isin([*map(lead_key, electrodes.names)], [*map(lead_key, wanted)])
    if chosen.sum() != len(wanted):
        raise InputError(
            f"The reference '{reference}' needs electrodes named {listed(wanted)}, which "
            f"{_source_name(electrodes)} lacks. Choose average, wilson or an electrode's name."
        )
    return chosen / chosen.sum()


@dataclass(frozen=True, eq=False)
class LeadMatch:
    """The rows of a recording that serve one of the default lead sets."""

    name: str
    lead_set: LeadSet
    rows: dict[str, int]
    """The keys are spelt as the electrodes or the standard leads are."""
    warnings: tuple[str, ...]

    def derive_leads(self, signals_mv: Array, bad: Collection[str] = ()) -> dict[str, Array]:
        """Returns the leads that the good ones give. `signals_mv` has a row for each of `rows`."""
        good = {name: mv for name, mv in zip(self.rows, signals_mv, strict=True) if name not in bad}
        if self.lead_set.unipolar:
            return good
        return _with_i_and_ii(good, self.name, "RA" in self.rows or "LA" in self.rows)

    def source_leads(self, bad: Collection[str]) -> list[str]:
        """Returns the recorded leads that `derive_leads` draws on."""
        good = [name for name in self.rows if name not in bad]
        spare = [] if self.lead_set.unipolar else [name for name in LIMB_LEADS if name in good][2:]
        return [name for name in good if name not in spare]

    def usable_leads(self, names: Collection[str], reasons: Sequence[str] = ()) -> LeadSet:
        """Returns the lead set's part with these names. `reasons` say why the rest are missing."""
        kept = [index for index, name in enumerate(self.lead_set.names) if name in names]
        if len(kept) < _MIN_LEADS:
            finding = (
                f"{self.name} has {len(kept)} usable independent leads, and a reconstruction "
                f"needs at least {_MIN_LEADS}."
            )
            advice = "Use a recording with more leads"
            advice += ", or keep more of these (--skip bad-leads, --leave-out)." if reasons else "."
            raise InputError(" ".join([finding, *reasons, advice]))
        kept_names = tuple(self.lead_set.names[index] for index in kept)
        return LeadSet(kept_names, self.lead_set.weights[kept], self.lead_set.unipolar)

    def absence_warnings(self, leads: LeadSet) -> list[str]:
        """Returns a warning if some leads were neither recorded nor derived."""
        known = {*self.rows, *leads.names}
        absent = [name for name in self.lead_set.names if name not in known]
        return [f"{self.name} has no lead for {listed(absent)}."] if absent else []


def match_leads(
    recording: Recording, electrodes: Electrodes, left_out: Sequence[str] = ()
) -> LeadMatch:
    """Matches the surface leads with the vest or the 12 leads, by name or else in order."""
    if not (surface := recording.surface_rows):
        raise InputError(
            f"{recording.name} has only intracardiac channels ({listed(recording.leads, most=3)}). "
            "Export the surface ECG with them."
        )
    # Only the names matter from here on.
    recording = replace(recording, leads=tuple(recording.leads[row] for row in surface))
    lead_sets = default_lead_sets(electrodes)
    names, warnings = _electrode_spellings(recording, electrodes, lead_sets)
    keys = [lead_key(name) for name in names]
    unwanted = set(map(lead_key, left_out))
    wanted_keys = [key for key in keys if key not in unwanted]
    # The channels that the user leaves out may be those that have no electrode.
    rest_match = set(wanted_keys) == set(map(lead_key, electrodes.names))
    kind = _choose_lead_set(recording, electrodes, lead_sets, wanted_keys if rest_match else keys)
    lead_set = lead_sets[kind]

    wanted = lead_set.names if kind == "vest" else (*TWELVE_LEADS, "RA", "LA", "LL")
    counts = Counter(keys)
    if repeated := [name for name in wanted if counts[lead_key(name)] > 1]:
        raise InputError(
            f"{recording.name} has more than one lead named {listed(repeated)}. Rename or remove "
            "the copies."
        )
    found = [name for name in wanted if lead_key(name) in counts]
    rows = {name: surface[keys.index(lead_key(name))] for name in found}
    known = {lead_key(name) for name in (*electrodes.names, *TWELVE_LEADS)}
    if extra := [name for name, key in zip(names, keys, strict=True) if key not in known]:
        warnings.append(f"Left out, with no electrode of that name: {listed(extra)}.")
    return LeadMatch(recording.name, lead_set, rows, tuple(warnings))


def _source_name(electrodes: Electrodes) -> str:
    return electrodes.name or "The anatomy"


def _standard_columns(electrodes: Electrodes) -> dict[str, int]:
    keys = [lead_key(name) for name in electrodes.names]
    return {name: keys.index(name.lower()) for name in STANDARD_ELECTRODES if name.lower() in keys}


def _electrode_spellings(
    recording: Recording, electrodes: Electrodes, lead_sets: dict[str, LeadSet]
) -> tuple[Sequence[str], list[str]]:
    """Returns the leads' names as the electrodes have them, in order if a file only numbers."""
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
    """Returns whether the names only count from 0 or 1. With gaps they would name electrodes."""
    return any(set(keys) == {str(first + step) for step in range(len(keys))} for first in (0, 1))


def _choose_lead_set(
    recording: Recording, electrodes: Electrodes, lead_sets: dict[str, LeadSet], keys: list[str]
) -> str:
    vest_names = lead_sets["vest"].names if "vest" in lead_sets else ()
    in_vest = set(keys) & {lead_key(name) for name in vest_names}
    in_twelve = set(keys) & {lead_key(name) for name in TWELVE_LEADS}
    chest = {lead_key(name) for name in CHEST_LEADS}
    # V1 to V6 beside limb leads are a standard ECG, even if a vest has electrodes so named.
    is_standard = bool(in_twelve - chest) and len(in_vest - chest) < _MIN_LEADS
    # Bare numbers that are fewer or more than the electrodes do not say which ones are meant.
    miscounted = _are_numbers(keys) and len(keys) != len(vest_names)
    if len(in_vest) >= _MIN_LEADS and not is_standard and not miscounted:
        return "vest"
    if in_twelve and "12-lead" in lead_sets:
        return "12-lead"
    if is_standard:
        columns = _standard_columns(electrodes)
        missing = [name for name in STANDARD_ELECTRODES if name not in columns]
        raise InputError(
            f"{recording.name} is a standard ECG, but its leads do not match the "
            f"{len(electrodes.names)} electrodes: {_source_name(electrodes)} has none named "
            f"{listed(missing, most=9)}. Add those electrodes, or use a built-in anatomy.",
            option="anatomy",
        )
    if in_vest and len(in_vest) == len(keys) and not miscounted:
        return "vest"
    if miscounted and len(in_vest) == len(vest_names) > 0:
        spare = f"{len(vest_names) + 1}-{len(keys)}"
        raise InputError(
            f"{recording.name} has {len(keys)} numbered leads, but {_source_name(electrodes)} has "
            f"{len(vest_names)} electrodes. If the leads {spare} are not on the body, leave "
            f"them out (--leave-out {spare}). Or else name the leads."
        )
    raise InputError(
        f"{_source_name(electrodes)} has {len(electrodes.names)} electrodes "
        f"({listed(electrodes.names, most=3)}) but {recording.name} has {len(keys)} leads "
        f"({listed(recording.leads, most=3)}), and their names do not match. Name the leads "
        "alike in both files, or remove the unused electrodes."
    )


def _with_i_and_ii(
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
