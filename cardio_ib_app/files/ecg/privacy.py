"""Deciding what an ECG file may be called, from the text of its header."""

import hashlib
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from cardio_ib_app.core.identifiers import HIDDEN, Identifiers, redacted
from cardio_ib_app.core.privacy import Privacy
from cardio_ib_app.files.ecg.formats import FORMAT_OF_SUFFIX
from cardio_ib_app.files.ecg.header_text import HeaderText, header_text

_SHORT_WORD = re.compile(r"(?<![A-Za-z])[A-Za-z]{2}(?![A-Za-z])")
_LEAD_NUMBER = re.compile(r"(?:\b[A-Za-z]{1,3})?(?<!\d)\d{1,4}(?!\d)")


def read_privacy(path: Path, variables: Mapping[str, Any]) -> Privacy:
    """Finds a file's identifiers and public name. `variables` are a MATLAB or NumPy file's."""
    with suppress(OSError):
        if path.is_file():
            return _privacy(path, header_text(path, variables))
    return _privacy(path, HeaderText())


def _privacy(path: Path, header: HeaderText) -> Privacy:
    suffix = path.suffix if path.suffix.lower() in FORMAT_OF_SUFFIX else ""
    stem, texts = path.name.removesuffix(suffix), header.texts
    if HIDDEN not in redacted(_SHORT_WORD.sub("", stem)):
        # A header that repeats a name such as 00180_hr.csv says nothing of the patient by it.
        repeated = re.compile(rf"(?<![^\W_]){re.escape(stem)}\.[a-z]{{3}}\b", re.IGNORECASE)
        texts = [repeated.sub("", text) for text in texts]
    labels = [_LEAD_NUMBER.sub(" ", label) for label in header.labels]
    identifiers = Identifiers.of([*texts, *labels])
    # A word is only what a lead is called, unless the free text or the file's name has it too.
    is_private = identifiers.found_in(stem)
    label_identifiers = Identifiers.of([*texts, stem] if is_private else texts)
    name = _neutral_name(path, suffix) if is_private else path.name
    return Privacy(path.name, name, identifiers, label_identifiers)


def _neutral_name(path: Path, suffix: str) -> str:
    """Returns a name from the file's checksum, which only someone who has the file can trace."""
    with path.open("rb") as file:
        return f"ecg-{hashlib.file_digest(file, 'sha256').hexdigest()[:8]}{suffix.lower()}"
