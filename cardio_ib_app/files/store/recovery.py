"""Copies of unsaved cases, which outlast a crash."""

import uuid
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from cardio_ib_app.case.case import Case
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.store.case_file import open_case, save_case
from cardio_ib_app.files.store.held_folder import HeldFolder
from cardio_ib_app.files.store.user_folders import user_folder

_CASE_NAME = "unsaved.cib"


def recovery_folder() -> Path:
    return user_folder("state") / "recovery"


class Copy(HeldFolder):
    """The place for one window's unsaved case."""

    def __init__(self, folder: Path | None = None) -> None:
        super().__init__(folder or recovery_folder() / uuid.uuid4().hex)
        self.path = self.folder / _CASE_NAME

    @property
    def written(self) -> datetime:
        return datetime.fromtimestamp(self.path.stat().st_mtime).astimezone()

    def keep(self, case: Case) -> None:
        """Saves the case. A failure leaves the earlier copy whole."""
        self.claim()
        save_case(case, self.path)

    def take_over(self, other: "Copy") -> None:
        self.claim()
        other.path.replace(self.path)
        other.discard()

    def read(self) -> Case:
        """Opens the case, or moves an unreadable one aside to be neither lost nor offered again."""
        try:
            return open_case(self.path)
        except InputError as error:
            aside = self.folder.with_suffix(".cib")
            with suppress(OSError):
                self.path.replace(aside)
                self.discard()
            raise InputError(
                "The unsaved case could not be recovered: its copy is damaged, or is from a newer "
                f"CardioIB. The copy has been moved to {aside}."
            ) from error


def claim_abandoned() -> Copy | None:
    """Claims the latest copy that no running window holds, so that no other is offered it."""
    found: list[tuple[datetime, Copy]] = []
    for folder in recovery_folder().glob("*/"):
        copy = Copy(folder)
        with suppress(OSError):
            copy.claim()
            if copy.path.is_file():
                found.append((copy.written, copy))
            else:
                # Its window died during the first write.
                copy.discard()
    found.sort(key=lambda pair: pair[0])
    for _, copy in found[:-1]:
        copy.release()
    return found[-1][1] if found else None
