"""What the forms ask for. No Qt."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.signals.preparation import AUTOMATIC, Preparation
from cardio_ib_app.signals.recording import Recording

Place = int | tuple[float, ...]
"""The middle of a segment, by its number; or x, y and z in mm."""


@dataclass(frozen=True)
class AnatomyFiles:
    heart: tuple[Path, ...]
    torso: Path | None = None
    electrodes: Path | None = None
    lungs: tuple[Path, ...] = ()
    transfer: Path | None = None
    mesh_unit: str | None = None
    transfer_kind: str | None = None
    index_base: int | None = None
    spacing_mm: float | None = None


@dataclass(frozen=True)
class EcgFile:
    """A file, and the answers that reading it takes."""

    path: Path
    rate_hz: float | None = None
    unit: str | None = None
    variable: str | None = None
    orientation: str | None = None
    leads: tuple[str, ...] | None = None


@dataclass(frozen=True)
class CaseRequest:
    anatomy: Anatomy | AnatomyFiles | str
    """One that is open, files to read, or a template's name."""
    recording: Recording | EcgFile | None
    """None for a simulated sinus beat."""
    others: tuple[Path, ...] = ()
    """The patient's recordings, to offer next."""
    preparation: Preparation = AUTOMATIC
    truth: tuple[Path, ...] = ()
    """Files to score the recording's results against."""


@dataclass(frozen=True)
class BeatRequest:
    sites: tuple[Place, ...]
    """Empty for a beat that is not paced."""
    scar_centre: Place | None
    scar_radius_mm: float
    spacing_mm: float | None
    options: dict[str, Any]
    """The other options of `simulate`."""


@dataclass(frozen=True)
class BatchRequest:
    ecgs: tuple[Path, ...]
    folder: Path
    method: str
    model: Path | None
    choices: dict[str, Any]
    """Fields of the method's settings."""
    truth: tuple[Path, ...]
    reading: dict[str, Any]
    """The options of `read_recording`."""
    preparation: Preparation
    device: str
    workers: int | None
    scheduler: str | None
