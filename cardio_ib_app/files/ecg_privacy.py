"""Keeping the names and identifiers that a file's header states out of what is read from it."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from cardio_ib_app.files.ecg_source import EcgSource

_LABEL = (
    r"(?:(?:patient|subject|participant|pat|pt)(?:'?s)?[\s_.-]*(?:name|id|number|no|code)"
    r"|(?:first|last|family|given|full|sur)[\s_-]*name"
    r"|patient|subject|participant|name|id|mrn|dob|date of birth|birth[\s_]*date)"
)
_STATED = re.compile(
    rf"(?<![a-z])(?<!file )(?<!file_)(?<!lead )(?<!record ){_LABEL}\b[\s:=,;|\"#]+"
    r"([^:=;\t|]+?)(?=\s*(?:$|[:=;\t|]|[\s,]\w+\s*[:=]))",
    re.IGNORECASE,
)
# What stands in for a name, and words that any ECG file may be called by.
_IMPERSONAL = re.compile(
    r"anon(ym(ous|i[sz]ed))?|unknown|none|nan?|not?|name|id|patient|subject|test|(fe)?male|x+"
    r"|e[cke]g|lead|channel|data|visit|record(ing)?|i+|av[rlf]|v\d"
)


def is_personal(label: str) -> bool:
    """Whether a column's or variable's name says that it identifies the patient."""
    return re.fullmatch(_LABEL, label.strip(), re.IGNORECASE) is not None


def stated_identifiers(lines: Iterable[str]) -> list[str]:
    """What follows a label such as "Patient:" or "ID" in titles and comments."""
    return [found[1] for line in lines for found in _STATED.finditer(line[:500])]


class Patient:
    """`file_name` is the file's own name, or a neutral one where that identifies the patient."""

    def __init__(self, path: Path, identifiers: Iterable[object]) -> None:
        words = {
            word
            for identifier in identifiers
            for word in re.findall(r"[^\W_]+", str(identifier or "").lower())
            if not _IMPERSONAL.fullmatch(word)
            and len(word.lstrip("0")) >= (3 if word.isdigit() else 2)
        }
        self._words = sorted(words, key=lambda word: (-len(word), word))
        self._is_renamed = bool(_pattern(self._words).search(path.stem))
        self.file_name = _neutral_name(path) if self._is_renamed else path.name

    def removed_from(self, source: EcgSource) -> EcgSource:
        # Lead 101 is not patient 101.
        personal = _pattern([word for word in self._words if len(word) > 4 or word.isalpha()])
        leads = source.leads and tuple(
            personal.sub("", lead).strip(" _-,^") or str(number) if personal.search(lead) else lead
            for number, lead in enumerate(source.leads, 1)
        )
        warnings = [
            self.file_name.join(personal.sub("…", part) for part in text.split(self.file_name))
            for text in source.warnings
        ]
        if self._is_renamed:
            warnings.append(
                f"The file's own name identifies the patient, so it is called {self.file_name}."
            )
        return replace(source, name=self.file_name, leads=leads, warnings=tuple(warnings))


def _pattern(words: list[str]) -> re.Pattern[str]:
    def alone(word: str) -> str:
        if word.isdigit():
            return rf"(?<!\d)0*{word.lstrip('0')}(?!\d)"
        # A short name counts only as a word of its own, as in li_ecg or LiWei but not in clinic.
        starts = r"(?:(?<![a-z])|(?-i:(?=[A-Z][a-z])))"
        return word if len(word) > 3 else rf"{starts}{word}(?-i:(?![a-z]))"

    return re.compile("|".join(map(alone, words)) or "(?!)", re.IGNORECASE)


def _neutral_name(path: Path) -> str:
    """From the content, so that files stay distinct and the name cannot be worked back."""
    with path.open("rb") as file:
        digest = hashlib.sha256(file.read(1 << 20)).hexdigest()
    suffix = path.suffix.lower()
    return f"ecg-{digest[:8]}{suffix if re.fullmatch(r'[.][a-z]{3}', suffix) else ''}"
