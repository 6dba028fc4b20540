"""Keeping a patient's name out of a case where the other files are named after them too."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar
from weakref import WeakKeyDictionary

from cardio_ib_app.anatomy.model import Anatomy, Electrodes, Surface
from cardio_ib_app.core.identifiers import Identifiers
from cardio_ib_app.core.privacy import Privacy
from cardio_ib_app.signals.recording import Recording

Part = TypeVar("Part", Surface, Electrodes)

_copies: WeakKeyDictionary[Anatomy, dict[tuple[str, ...], Anatomy]] = WeakKeyDictionary()
"""A patient's ECGs share one copy, since what is prepared for an anatomy is kept with it."""


def privacy_of(recording: Recording, others: Sequence[Path] = ()) -> Privacy:
    """The recording's own, or a stand-in where it was simulated or saved, and so has none.

    A saved case with a neutral name has forgotten why, so none of the `others` keeps its name.
    """
    if recording.privacy is not None and recording.privacy.public_name == recording.name:
        return recording.privacy
    is_neutral = re.fullmatch(r"ecg-[0-9a-f]{8}(\.\w+)?", recording.name)
    identifiers = Identifiers.of(path.stem for path in others if is_neutral)
    return Privacy(recording.name, recording.name, identifiers, identifiers)


def public_anatomy(anatomy: Anatomy, recording: Recording) -> Anatomy:
    """The anatomy itself, or a copy if its files' names hold what the ECG's header says."""
    privacy, unmoved = recording.privacy, anatomy.unmoved
    if privacy is None or anatomy.is_template:
        return anatomy
    parts = (anatomy.heart, anatomy.torso, anatomy.electrodes, *anatomy.lungs, *anatomy.blood)
    names = [part.name for part in parts]
    # A heart that came in several files is called by all of them.
    files = [Path(file) for name in names for file in name.split(" + ") if Path(file).suffix]

    def public(text: str) -> str:
        return privacy.message(text, *files)

    def renamed(part: Part) -> Part:
        return replace(part, name=public(part.name))

    texts = (*names, *anatomy.notes)
    if (public_texts := tuple(map(public, texts))) == texts:
        return anatomy
    copy = replace(
        anatomy,
        heart=renamed(anatomy.heart),
        torso=renamed(anatomy.torso),
        electrodes=renamed(anatomy.electrodes),
        lungs=tuple(map(renamed, anatomy.lungs)),
        blood=tuple(map(renamed, anatomy.blood)),
        notes=tuple(map(public, anatomy.notes)),
        repairs=tuple(map(public, anatomy.repairs)),
        unmoved=unmoved
        and replace(
            unmoved,
            torso=renamed(unmoved.torso),
            electrodes=renamed(unmoved.electrodes),
            lungs=tuple(map(renamed, unmoved.lungs)),
        ),
    )
    return _copies.setdefault(anatomy, {}).setdefault(public_texts, copy)
