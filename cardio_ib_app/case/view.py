"""How a case is being looked at. It is saved with the case, and exports follow it."""

from dataclasses import dataclass

Vector = tuple[float, float, float]

MAPS = {
    "ecg": "Measured ECG",
    "residual": "ECG residual",
    "qrs_integral": "QRS integral",
    "tmp": "Transmembrane potential",
    "epicardial": "Epicardial potential",
    "activation": "Activation time",
    "repolarisation": "Repolarisation time",
    "duration": "Duration",
    "velocity": "Conduction velocity",
    "scar": "Scar probability",
    "uncertainty": "Uncertainty",
    "error": "Error against the truth",
}
RANGES = {"beat": "Over the beat", "frame": "For each frame", "manual": "By hand"}
PLANES = {"short": "Short axis", "four-chamber": "Four-chamber", "two-chamber": "Two-chamber"}
TRUTH = "truth"


@dataclass(frozen=True)
class MapChoice:
    name: str
    range: str = "beat"
    """One of `RANGES`."""
    limits: tuple[float, float] | None = None
    """Those set by hand, in the map's unit."""
    isolines: bool | None = None
    """None leaves it to the map."""


@dataclass(frozen=True)
class Camera:
    """Relative to its subject, so that it gives the same picture at any size."""

    direction: Vector
    """From the subject towards the viewer."""
    up: Vector
    zoom: float = 1.0
    pan_mm: Vector = (0.0, 0.0, 0.0)


@dataclass(frozen=True)
class Cut:
    plane: str = "four-chamber"
    """One of `PLANES`."""
    position: float = 0.5
    """From 0 to 1, across the heart."""
    flipped: bool = False


@dataclass(frozen=True)
class Probe:
    """The place on the heart, or else the electrode, whose signal is plotted."""

    point_mm: Vector | None = None
    electrode: str | None = None


@dataclass(frozen=True)
class View:
    maps: tuple[MapChoice, ...] = (
        MapChoice("ecg"),
        MapChoice("tmp"),
        MapChoice("activation"),
        MapChoice("scar"),
    )
    result: str | None = None
    """A method's name, or `TRUTH`."""
    time_ms: float | None = None
    heart_camera: Camera | None = None
    torso_camera: Camera | None = None
    """None for the side that says most."""
    linked: bool = False
    """Whether the torso turns with the heart. The hearts always turn together."""
    cut: Cut | None = None
    maximised: int | None = None
    probe: Probe | None = None
    colour_blind: bool = False
    traces: str = "beat"
