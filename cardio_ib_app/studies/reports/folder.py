"""What a study's folder holds, for showing it again without running the study."""

import csv
import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import cattrs

from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.atomic import replacing

REPORT = "report.html"
RESULTS = "results.csv"
TRIALS = "trials"
_CONTENTS = "contents.json"


@dataclass(frozen=True)
class Table:
    title: str
    note: str
    rows: list[dict[str, str]]


@dataclass(frozen=True)
class SavedPicture:
    file: str
    title: str
    note: str


@dataclass(frozen=True)
class Contents:
    title: str
    question: str
    is_quick: bool
    plates: list[SavedPicture]
    tables: list[Table]


def write_contents(contents: Contents, folder: Path) -> None:
    with replacing(folder / _CONTENTS) as scratch:
        scratch.write_text(json.dumps(asdict(contents), indent=1, default=str), "utf-8")


def read_study(folder: Path) -> Contents:
    """Reads a finished study. If its contents file is lost, the folder's PNG files are listed."""
    if not (folder / RESULTS).is_file():
        if (folder / TRIALS).is_dir():
            raise InputError(
                f"The study in {folder} has not finished. Run it again into the same folder, and "
                "it goes on from where it stopped."
            )
        raise InputError(f"{folder} holds no {RESULTS}. Choose a folder that a study has written.")
    try:
        contents = cattrs.structure(json.loads((folder / _CONTENTS).read_bytes()), Contents)
    except (OSError, ValueError, cattrs.BaseValidationError):
        found = sorted(folder.glob("*.png"))
        contents = Contents(
            folder.name, "", False, [SavedPicture(p.name, p.stem, "") for p in found], []
        )
    plates = [plate for plate in contents.plates if (folder / plate.file).is_file()]
    tables = [*contents.tables, _results(folder / RESULTS)]
    return replace(contents, plates=plates, tables=[table for table in tables if table.rows])


def _results(path: Path) -> Table:
    try:
        with path.open(newline="", encoding="utf-8-sig") as file:
            rows = [*csv.DictReader(file, restval="")]
    except (OSError, UnicodeDecodeError, csv.Error) as error:
        raise InputError(f"{path} is damaged. Run the study again into its folder.") from error
    named = [{name: text for name, text in row.items() if name is not None} for row in rows]
    return Table("All results", f"As in {RESULTS}.", named)
