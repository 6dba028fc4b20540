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
    """Returns the recording's privacy, or a substitute if it was simulated or saved.

    A saved case with a neutral name has forgotten why, so none of the `others` keeps its name.
    """
    if recording.privacy is not None and recording.privacy.public_name == recording.name:
        return recording.privacy
    is_neutral = re.fullmatch(r"ecg-[0-9a-f]{8}(\.\w+)?", recording.name)
    identifiers = Identifiers.of(path.stem for path in others if is_neutral)
    return Privacy(recording.name, recording.name, identifiers, identifiers)


def public_anatomy(anatomy: Anatomy, recording: Recording) -> Anatomy:
    """Returns the anatomy, or a renamed copy if its files' names hold an identifier of the ECG."""
    privacy, unmoved = recording.privacy, anatomy.unmoved
    if privacy is None or anatomy.is_template:
        return anatomy
    organs = [organ.name for organ in (*anatomy.lungs, *anatomy.blood)]
    names = [anatomy.heart.name, anatomy.torso.name, anatomy.electrodes.name, *organs]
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
