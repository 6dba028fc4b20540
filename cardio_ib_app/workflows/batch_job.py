"""What a batch does with each ECG, and what it tells of each."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cardio_ib_app.analysis.summary import Summary
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.progress import Update
from cardio_ib_app.files.export.summary_table import Row, summary_row
from cardio_ib_app.inverse.known_facts import KnownFacts
from cardio_ib_app.signals.preparation import Preparation
from cardio_ib_app.workflows.batch_folders import BatchEcg
from cardio_ib_app.workflows.beat_facts import BeatFacts


@dataclass(frozen=True, eq=False)
class Job:
    """What is done with each ECG."""

    anatomy: Anatomy
    method: str | None
    model: Path | None
    reading: dict[str, Any]
    """These are the options of `read_recording`."""
    preparation: Preparation
    truth: tuple[Path, ...]
    device: str
    choices: dict[str, Any] = field(default_factory=dict)
    """These are the method's settings."""
    overwrite: bool = False
    known: KnownFacts | None = None
    """This holds for every ECG, unless `named` says otherwise."""
    landmarks: tuple[Path, ...] = field(default=(), kw_only=True)
    surface: str | None = field(default=None, kw_only=True)
    """These two help to register a catheter map among the truth."""
    named: BeatFacts = field(default_factory=BeatFacts)
    one_patient: bool = False
    """Whether all the ECGs are reconstructed together."""


@dataclass(frozen=True)
class Notice(Update):
    """An update whose stage the user must see, even if the next follows at once."""


@dataclass(frozen=True)
class Outcome:
    """What became of one beat of an ECG: a folder and a summary, or else an error."""

    number: int
    """This is its place among the ECGs that were given, from 1."""
    ecg: Path
    """Outputs may show this path, which holds nothing that identifies the patient."""
    folder: Path | None = None
    summary: Summary | None = None
    error: str | None = None
    shape: int | None = None
    """This is the number of the beat's group."""
    is_further_shape: bool = False
    """Whether the ECG's dominant beat had an outcome before this one."""
    beat_count: int | None = None
    """The recording has this many beats of the shape."""
    sha256: str | None = None

    @classmethod
    def failure(cls, task: BatchEcg, error: str) -> "Outcome":
        return cls(task.number, task.shown, error=error, sha256=task.sha256)

    @property
    def row(self) -> Row:
        """Its row of summary.csv."""
        row = summary_row(self.ecg, self.folder, self.summary, self.error)
        return row | {"ecg_sha256": self.sha256, "beat": self.shape, "beat_count": self.beat_count}
