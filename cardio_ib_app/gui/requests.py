"""What the forms ask for. No Qt."""

from dataclasses import dataclass
from pathlib import Path

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.signals.preparation import AUTOMATIC, Preparation
from cardio_ib_app.signals.recording import Recording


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


@dataclass(frozen=True)
class BeatRequest:
    rhythm: str | None
    """None for a paced beat."""
    paced_segments: tuple[int, ...]
    delays_ms: tuple[float, ...]
    scar_segment: int | None
    scar_radius_mm: float
    scar_depth: float
    scar_irregularity: float
    scar_kind: str
    snr_db: float | None
