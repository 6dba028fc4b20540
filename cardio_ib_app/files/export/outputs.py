"""The rule that a command replaces only its own earlier output from the same input.

A receipt records a checksum of each file that a command wrote, and a digest of the input that it
came from. A file that the receipt does not vouch for is someone else's, and is kept.
"""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.atomic import check_writable, replace_together, replacing, scratch_folder
from cardio_ib_app.files.store.cache import cache_path

_RECEIPT = ".cardio-ib.json"


@dataclass(frozen=True)
class Output:
    """The files that one command writes into one folder, which are replaced together."""

    folder: Path
    names: tuple[str, ...]
    """Every name that belongs to the output. The last is the file that users look for."""
    source: str
    """A digest of the command and its input."""
    receipt: Path
    overwrite: bool

    @classmethod
    def of_folder(
        cls, folder: Path, names: Sequence[str], source: str, overwrite: bool = False
    ) -> "Output":
        """Describes a folder of results, which holds its own receipt and so can be moved."""
        return cls(folder, tuple(names), source, folder / _RECEIPT, overwrite)

    @classmethod
    def of_file(
        cls, path: Path, source: str, overwrite: bool = False, companions: Sequence[str] = ()
    ) -> "Output":
        """Describes one file. Its receipt is in the cache, so as not to litter a user's folder."""
        receipt = cache_path("receipts", str(path.resolve()))
        return cls(path.parent, (*companions, path.name), source, receipt, overwrite)

    @property
    def path(self) -> Path:
        return self.folder / self.names[-1]

    @property
    def written_from(self) -> str | None:
        """The source of what was written here before, if anything was."""
        return self._entries().get(self.names[-1], {}).get("source")

    def in_the_way(self) -> list[str]:
        """Lists the files that writing would replace, and that are not its own earlier output."""
        entries = self._entries()
        own = {name: e["sha256"] for name, e in entries.items() if e["source"] == self.source}
        return [
            name
            for name in self.names
            if (self.folder / name).exists()
            and (name not in own or own[name] != checksum(self.folder / name))
        ]

    def check(self) -> None:
        """Fails now, rather than after long work, if the output may not be written."""
        check_writable(self.path)
        if not self.overwrite and (taken := self.in_the_way()):
            raise InputError(
                f"{self.folder / taken[0]} already exists, and is not this command's earlier "
                "output from the same input, so it was kept. Choose another place (--overwrite "
                "replaces it)."
            )

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yields an empty folder, whose files take their places if the block succeeds."""
        self.check()
        with scratch_folder(self.path) as staged:
            yield staged
            self.publish(staged)

    def publish(self, staged: Path) -> None:
        """Moves the files from a scratch folder on the same disk into their places."""
        entries = {name: e for name, e in self._entries().items() if name not in self.names}
        for name in self.names:
            if (staged / name).exists():
                entries[name] = {"source": self.source, "sha256": checksum(staged / name)}
        receipt = json.dumps(entries, indent=1)
        # A file may have appeared during the work.
        self.check()
        if self.receipt.parent == self.folder:
            (staged / _RECEIPT).write_text(receipt, "utf-8")
            replace_together(staged, self.folder, (_RECEIPT, *self.names))
        else:
            replace_together(staged, self.folder, self.names)
            # If the cache cannot be written, the only cost is that a rerun needs --overwrite.
            with suppress(InputError), replacing(self.receipt) as scratch:
                scratch.write_text(receipt, "utf-8")

    def _entries(self) -> dict[str, dict[str, str]]:
        try:
            entries = json.loads(self.receipt.read_bytes())
            return {
                name: {"source": entry["source"], "sha256": entry["sha256"]}
                for name, entry in entries.items()
            }
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            return {}


def checksum(path: Path) -> str:
    """Returns the SHA-256 of a file, or one of the names and contents of a folder's files."""
    if path.is_dir():
        listing = [(entry.name, checksum(entry)) for entry in sorted(path.iterdir())]
        return hashlib.sha256(json.dumps(listing).encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
