"""Which values of a label map, or which tags of a mesh, are which part of the heart."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import combinations

import numpy as np

from cardio_ib_app.core.errors import InputError

EXAMPLE = "lv_wall=1,lv_blood=3,rv_blood=5"
GivenLabels = str | Mapping[str, int | str | Sequence[int | str]]


@dataclass(frozen=True)
class HeartLabels:
    """Each part is the union of its values, and has none if the file lacks it."""

    lv_wall: tuple[int, ...] = ()
    rv_wall: tuple[int, ...] = ()
    lv_blood: tuple[int, ...] = ()
    rv_blood: tuple[int, ...] = ()
    scar: tuple[int, ...] = ()
    body: tuple[int, ...] = ()

    @property
    def values(self) -> set[int]:
        return {value for values in vars(self).values() for value in values}

    def __str__(self) -> str:
        return ",".join(
            f"{part}={'+'.join(map(str, values))}" for part, values in vars(self).items() if values
        )


PARTS = tuple(field.name for field in fields(HeartLabels))


def parse_labels(given: GivenLabels, segment_names: Mapping[int, str] | None = None) -> HeartLabels:
    """Reads labels as `--labels` takes them, or as a dict such as `{"lv_wall": (2, 3)}`.

    A value is a whole number, or one of `segment_names` in any letter case.
    """
    if isinstance(given, str):
        pairs = (entry.partition("=") for entry in re.split("[,;]", given) if entry.strip())
        entries = [(name, text.split("+")) for name, _, text in pairs]
    else:
        entries = [(name, np.ravel([values]).tolist()) for name, values in given.items()]
    parts: dict[str, tuple[int, ...]] = {}
    for name, words in entries:
        part = name.strip().lower().replace("-", "_")
        if part not in PARTS:
            raise InputError(
                f"The labels name '{name.strip()}', which is no part. Choose from "
                f"{', '.join(PARTS)}, as in {EXAMPLE}.",
                "labels",
            )
        values = tuple(v for word in words for v in _values(str(word), part, segment_names or {}))
        parts[part] = tuple(dict.fromkeys(parts.get(part, ()) + values))
    labels = HeartLabels(**parts)
    for (one, values), (other, others) in combinations(parts.items(), 2):
        # Scar is a part of the wall, so it may be listed there too.
        is_scar = {one, other} in ({"scar", "lv_wall"}, {"scar", "rv_wall"})
        if (shared := set(values) & set(others)) and not is_scar:
            raise InputError(
                f"The labels give {min(shared)} as both {one} and {other}. Give it once.", "labels"
            )
    return labels


def _values(word: str, part: str, segment_names: Mapping[int, str]) -> list[int]:
    if word.strip().isdecimal():
        return [int(word)]
    if named := [value for value, name in segment_names.items() if _plain(name) == _plain(word)]:
        return named
    or_name = " or a segment's name" if segment_names else ""
    raise InputError(
        f"The labels give {part} as '{word.strip()}'. Give a whole number{or_name}, as in "
        f"{part}=2, or join several, as in {part}=2+3.",
        "labels",
    )


def _plain(name: str) -> list[str]:
    return name.casefold().replace("_", " ").split()
