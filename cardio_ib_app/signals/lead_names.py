"""What leads are called, and when two spellings mean the same lead."""

import re
from collections.abc import Sequence

LIMB_LEADS = ("I", "II", "III", "aVR", "aVL", "aVF")
CHEST_LEADS = ("V1", "V2", "V3", "V4", "V5", "V6")
TWELVE_LEADS = (*LIMB_LEADS, *CHEST_LEADS)
STANDARD_ELECTRODES = ("RA", "LA", "LL", *CHEST_LEADS)

_PREFIX = re.compile(r"^(mdc|ecg|ekg|leads?|channel|chan|ch|electrode)+(?=.)")
_ALIASES = {"mli": "i", "mlii": "ii", "mliii": "iii", "di": "i", "dii": "ii", "diii": "iii"}


def lead_key(name: str) -> str:
    """The same for "ECG V1", "v1" and "Lead_V01"."""
    key = re.sub(r"(?<!\d)0+(?=\d)", "", name.casefold())
    # A mark between digits, as in row 1 column 12, is part of the name, and so is a minus sign.
    key = re.sub(r"(?<!\d)[\s_.:]+|[\s_.:]+(?!\d)|(?<=[a-z])-", "", key)
    key = _PREFIX.sub("", key)
    return _ALIASES.get(key, key)


def listed(names: Sequence[str], most: int = 6) -> str:
    """Names for a message: "I, II and V1", or the first few and how many more."""
    shown = [*names[:most], f"{len(names) - most} more"] if len(names) > most + 1 else list(names)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def counted(count: int, noun: str) -> str:
    """For a message: "1 beat" or "12 beats"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
