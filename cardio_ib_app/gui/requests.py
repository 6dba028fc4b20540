"""What the forms ask for. No Qt."""

from dataclasses import dataclass
from pathlib import Path

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.signals.recording import Recording


@dataclass(frozen=True)
class AnatomyFiles:
    heart: tuple[Path, ...]
    torso: Path
    electrodes: Path


@dataclass(frozen=True)
class CaseRequest:
    anatomy: Anatomy | AnatomyFiles | str
    """One that is open, files to read, or a template's name."""
    recording: Recording | Path
    others: tuple[Path, ...] = ()
    """The patient's recordings, to offer next."""
    window_ms: tuple[float, float] | None = None
    rate_hz: float | None = None
    unit: str | None = None
    mesh_unit: str | None = None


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
