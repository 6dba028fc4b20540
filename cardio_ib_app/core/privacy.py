"""Keeping what an ECG file's header says of its patient out of names, labels and messages."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.identifiers import HIDDEN, Identifiers, redacted

_FILE_NAME = re.compile(r"(?:[^\s,;]+ ){0,2}[^\s,;]+(?=\.[A-Za-z]\w{1,4}\b)")
"""A file's name, with the two words before it, since a name may have spaces."""
_QUOTED = re.compile(r"(?<!\w)'(?![-+]?[\d,]*[.,]?[\d,]*')([^']+)'")
"""A quoted cell, unless it is a number that was written wrongly."""


@dataclass(frozen=True, repr=False)
class Privacy:
    """What must be kept out of all that is made from one ECG file. It is never saved."""

    own_name: str
    public_name: str
    """The file's own name, or a neutral one where that holds any of the identifiers."""
    identifiers: Identifiers
    """The identifiers of the whole header."""
    label_identifiers: Identifiers
    """The identifiers to remove from labels, which exclude what the leads are simply called."""

    @property
    def is_renamed(self) -> bool:
        return self.public_name != self.own_name

    def name(self, file_name: str) -> str:
        """Returns the name of any file, or "…" and its suffix if the name holds an identifier."""
        if file_name == self.own_name:
            return self.public_name
        suffix = Path(file_name).suffix
        suffix = suffix if redacted(suffix) == suffix or len(suffix) < 5 else ""
        is_private = self.identifiers.found_in(file_name.removesuffix(suffix))
        return HIDDEN + suffix if is_private else file_name

    def path(self, path: Path) -> Path:
        """Returns the path with "…" for each folder that holds an identifier."""
        parts = path.parent.parts
        folders = [HIDDEN if self.identifiers.found_in(part) else part for part in parts]
        return Path(*folders, self.name(path.name))

    def labels(self, labels: Sequence[str]) -> list[str]:
        """Returns channels' labels without identifiers. One that is no longer unique is blank."""
        cleared = [self.label_identifiers.removed_from(label) for label in labels]
        pairs = [
            (old, old if new == old else new.strip(" _-,^:"))
            for old, new in zip(labels, cleared, strict=True)
        ]
        counts = Counter(new for _, new in pairs)
        return [new if new == old or counts[new] == 1 else "" for old, new in pairs]

    def message(self, text: str, *paths: Path) -> str:
        """Returns the text with public names for these paths, and any other file that it names."""
        public = {str(path): str(self.path(path)) for path in paths}
        public |= {path.name: self.name(path.name) for path in paths}
        public |= {
            self.own_name: self.public_name,
            Path(self.own_name).stem: Path(self.public_name).stem,
        }
        known = "|".join(map(re.escape, sorted(filter(None, public), key=len, reverse=True)))
        parts = re.split(rf"(?<!\w)({known})(?!\w)", text)
        return "".join(
            public[part] if index % 2 else self._without_identifiers(part)
            for index, part in enumerate(parts)
        )

    @contextmanager
    def in_errors(self, *paths: Path) -> Iterator[None]:
        """Rewrites the message of any InputError, since a batch saves it in summary.csv."""
        try:
            yield
        except InputError as error:
            error.args = (self.message(str(error), *paths),)
            raise

    def _without_identifiers(self, text: str) -> str:
        """Redacts only file names and quotations: a header may share any word with a message."""

        def file_name(found: re.Match[str]) -> str:
            before, space, last = found[0].rpartition(" ")
            last = HIDDEN if self.identifiers.found_in(last) else last
            return self.identifiers.removed_from(before, HIDDEN) + space + last

        def quotation(found: re.Match[str]) -> str:
            return f"'{HIDDEN}'" if self.identifiers.found_in(found[1]) else found[0]

        return _QUOTED.sub(quotation, _FILE_NAME.sub(file_name, text))
