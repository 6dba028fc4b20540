"""Deciding what an ECG file may be called, from the text of its header."""

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cardio_ib_app.core.identifiers import HIDDEN, Identifiers, impersonal
from cardio_ib_app.core.privacy import Privacy
from cardio_ib_app.files.ecg.formats import FORMAT_OF_SUFFIX
from cardio_ib_app.files.ecg.header_text import HeaderText, header_text

_SHORT_WORD = re.compile(r"(?<![A-Za-z])[A-Za-z]{2}(?![A-Za-z])")
_LEAD_NUMBER = re.compile(r"(?:\b[A-Za-z]{1,3})?(?<!\d)\d{1,4}(?!\d)")


def read_privacy(path: Path, variables: Mapping[str, Any]) -> Privacy:
    """`variables` are those of a MATLAB or NumPy file, where they could be read."""
    try:
        return _privacy(path, header_text(path, variables) if path.is_file() else HeaderText())
    except OSError:
        return _privacy(path, HeaderText())


def _privacy(path: Path, header: HeaderText) -> Privacy:
    suffix = path.suffix if path.suffix.lower() in FORMAT_OF_SUFFIX else ""
    stem, texts = path.name.removesuffix(suffix), header.texts
    if HIDDEN not in impersonal(_SHORT_WORD.sub("", stem)):
        # A header that repeats a name such as 00180_hr.csv says nothing of the patient by it.
        repeated = re.compile(rf"(?<![^\W_]){re.escape(stem)}\.[a-z]{{3}}\b", re.IGNORECASE)
        texts = [repeated.sub("", text) for text in texts]
    labels = [_LEAD_NUMBER.sub(" ", label) for label in header.labels]
    identifiers = Identifiers.of([*texts, *labels])
    # A word is only what a lead is called, unless the free text or the file's name has it too.
    is_private = identifiers.found_in(stem)
    not_in_labels = Identifiers.of([*texts, stem] if is_private else texts)
    name = _neutral_name(path, suffix) if is_private else path.name
    return Privacy(path.name, name, identifiers, not_in_labels)


def _neutral_name(path: Path, suffix: str) -> str:
    """From the content, so that a user can work out which file it stands for, and nobody else."""
    with path.open("rb") as file:
        return f"ecg-{hashlib.file_digest(file, 'sha256').hexdigest()[:8]}{suffix.lower()}"
