"""One result of a case, with all that is slow about drawing it already done."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from cardio_ib_app.analysis.maps import origin_mm
from cardio_ib_app.analysis.results import Reconstruction, Truth
from cardio_ib_app.analysis.summarise import summarise
from cardio_ib_app.analysis.summary import Summary
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.case.case import Case
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.inverse.methods import METHODS
from cardio_ib_app.render.body_map import BodyMap, body_map
from cardio_ib_app.render.cameras import telling_direction
from cardio_ib_app.render.surfaces import (
    HEART_FACES,
    HeartSurface,
    Shell,
    full_heart_surface,
    heart_surface,
    skin_shell,
)
from cardio_ib_app.render.traces import Traces, beat_traces
from cardio_ib_app.signals.recording import LeadSet

SCAR_THRESHOLD = 0.5


@dataclass(frozen=True, eq=False)
class Display:
    """Holds no VTK or Qt object, so a worker thread can make it."""

    case: Case
    result: Reconstruction | Truth | None
    summary: Summary | None
    true_origin_mm: Array | None
    """Only beside a reconstruction, to compare with."""
    heart: HeartSurface
    """Light enough to animate."""
    still_heart: HeartSurface
    """A large mesh in full, for the views that do not change with time."""
    body: BodyMap | None
    """None without electrode positions."""
    traces: Traces

    def field(self, name: str) -> Array | None:
        values = None if self.result is None else self.result.fields.get(name)
        return values if values is not None and np.isfinite(values).any() else None

    @property
    def origin_mm(self) -> Array | None:
        if self.summary is None or self.summary.origin_mm is None:
            return None
        return np.array(self.summary.origin_mm)

    @property
    def true_scar(self) -> Array | None:
        if self.case.truth is None or not isinstance(self.result, Reconstruction):
            return None
        return self.case.truth.fields.get("scar_probability")

    @property
    def heart_direction(self) -> Array:
        found = self.summary is not None and self.summary.scar_found
        scar = self.field("scar_probability") if found else self.true_scar
        in_scar = None if scar is None else scar > SCAR_THRESHOLD
        return telling_direction(self.case.anatomy, self.origin_mm, in_scar)

    @property
    def span_ms(self) -> tuple[float, float]:
        """The time that both the beat and the result cover."""
        beat_ms = self.case.beat.time_ms
        frames_ms = beat_ms if self.result is None else self.result.time_ms
        return float(max(beat_ms[0], frames_ms[0])), float(min(beat_ms[-1], frames_ms[-1]))

    @property
    def mid_qrs_ms(self) -> float:
        beat = self.case.beat
        return float(np.clip(round((beat.qrs_onset_ms + beat.qrs_end_ms) / 2), *self.span_ms))


def result_label(result: Reconstruction | Truth) -> str:
    if isinstance(result, Truth):
        return "Simulated truth"
    return METHODS[result.method].label if result.method in METHODS else result.method


# The next ECG of a patient has the same anatomy and leads, and should appear at once.
@lru_cache(maxsize=1)
def _surfaces(anatomy: Anatomy) -> tuple[HeartSurface, HeartSurface, Shell | None]:
    light, is_large = heart_surface(anatomy), len(anatomy.heart.faces) > HEART_FACES[1]
    return light, full_heart_surface(anatomy) if is_large else light, skin_shell(anatomy)


@lru_cache(maxsize=1)
def _body(
    anatomy: Anatomy, names: tuple[str, ...], weights: bytes, unipolar: bool
) -> BodyMap | None:
    leads = LeadSet(names, np.frombuffer(weights).reshape(len(names), -1), unipolar)
    skin = _surfaces(anatomy)[2]
    return None if skin is None else body_map(anatomy, skin, leads)


def make_display(case: Case, result: Reconstruction | Truth | None) -> Display:
    anatomy, beat, leads = case.anatomy, case.beat, case.beat.leads
    truth = case.truth if isinstance(result, Reconstruction) else None
    true_origin_mm = (
        None if truth is None else origin_mm(anatomy.grid, truth.fields["activation_ms"])
    )
    return Display(
        case=case,
        result=result,
        summary=None if result is None else summarise(anatomy, beat, result, truth),
        true_origin_mm=true_origin_mm,
        heart=_surfaces(anatomy)[0],
        still_heart=_surfaces(anatomy)[1],
        body=_body(anatomy, leads.names, leads.weights.astype(float).tobytes(), leads.unipolar),
        traces=beat_traces(beat, result),
    )
