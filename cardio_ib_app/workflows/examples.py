"""The built-in examples. One ships; the others are simulated and reconstructed when asked for.

Each maker imports its workflows itself, so that a menu can list them without numba or torch.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from cardio_ib_app.anatomy.heart.segments import segment_centre_mm
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress, portion, silent
from cardio_ib_app.inverse.methods import DEFAULT_METHOD
from cardio_ib_app.signals.lead_names import TWELVE_LEADS
from cardio_ib_app.signals.preparation import ECTOPIC, Preparation
from cardio_ib_app.signals.recording import Recording

if TYPE_CHECKING:
    from cardio_ib_app.case.case import Case

_MID_INFEROLATERAL = 11
_STRIP_MS = 10_000
_SINUS_CYCLE_MS = 820
_COUPLING_MS = 540
"""This is the time from a sinus beat to the premature one that takes the next one's place."""
_PREMATURE_EVERY = 4


@dataclass(frozen=True)
class Example:
    title: str
    description: str
    make: Callable[[Progress], "Case"]


def make_example(name: str, progress: Progress = silent) -> "Case":
    if name not in EXAMPLES:
        raise InputError(f"There is no example '{name}'. Choose from {', '.join(EXAMPLES)}.")
    return EXAMPLES[name].make(progress)


def _infarct(progress: Progress) -> "Case":
    from cardio_ib_app.workflows.cases import open_example

    return open_example()


def _paced(progress: Progress) -> "Case":
    from cardio_ib_app.workflows.simulate import simulate

    anatomy = _template("standard", progress)
    site_mm = segment_centre_mm(anatomy, _MID_INFEROLATERAL).tolist()
    case = simulate(
        anatomy, origin_mm=site_mm, snr_db=30, device="cpu", progress=portion(progress, 0.2, 0.5)
    )
    case = case.replace_selected(recording=replace(case.recording, name="simulated paced beat"))
    return _solved(case, ("tikhonov", "greensite", "epicardial", DEFAULT_METHOD), progress)


def _lbbb(progress: Progress) -> "Case":
    from cardio_ib_app.workflows.cases import make_case
    from cardio_ib_app.workflows.simulate import simulate

    anatomy = _template("dilated", progress)
    simulating = portion(progress, 0.2, 0.5)
    beat = simulate(anatomy, rhythm="lbbb", snr_db=35, device="cpu", progress=simulating)
    case = make_case(_twelve_leads(beat.recording, "simulated LBBB"), anatomy)
    assert beat.truth is not None
    return _solved(case.with_truth(beat.truth, beat.beat.zero_ms), (DEFAULT_METHOD,), progress)


def _premature_beats(progress: Progress) -> "Case":
    from cardio_ib_app.workflows.cases import make_case
    from cardio_ib_app.workflows.simulate import simulate

    anatomy = _template("standard", progress)
    beats = (
        simulate(anatomy, device="cpu", progress=portion(progress, 0.2, 0.4)),
        simulate(
            anatomy, origin_region="rvot_septal", device="cpu", progress=portion(progress, 0.4, 0.5)
        ),
    )
    sinus, premature = (_twelve_leads(beat.recording, "simulated PVCs") for beat in beats)
    strip, starts_ms = _strip(sinus, premature)
    case, truth = make_case(strip, anatomy, Preparation(beat=ECTOPIC)), beats[1].truth
    assert truth is not None
    # The median beat is on the clock of one of its members.
    start_ms = min(starts_ms, key=lambda ms: abs(ms - case.beat.qrs_onset_ms))
    case = case.with_truth(truth, start_ms + beats[1].beat.zero_ms)
    return _solved(case, (DEFAULT_METHOD,), progress)


def _template(name: str, progress: Progress) -> Anatomy:
    from cardio_ib_app.workflows.anatomy import template_anatomy

    return template_anatomy(name, progress=portion(progress, 0.0, 0.2))


def _solved(case: "Case", methods: Sequence[str], progress: Progress) -> "Case":
    from cardio_ib_app.workflows.reconstruct import reconstruct_case

    ends = np.linspace(0.5, 1.0, len(methods) + 1).tolist()
    for method, start, end in zip(methods, ends, ends[1:], strict=False):
        case = reconstruct_case(case, method, progress=portion(progress, start, end))
    return case


def _twelve_leads(recording: Recording, name: str) -> Recording:
    rows = [recording.leads.index(lead) for lead in TWELVE_LEADS]
    return replace(recording, name=name, leads=TWELVE_LEADS, signals_mv=recording.signals_mv[rows])


def _strip(sinus: Recording, premature: Recording) -> tuple[Recording, list[int]]:
    """Returns quadrigeminy under breathing, mains hum and muscle noise, and each PVC's start."""
    random, per_ms = np.random.default_rng(0), sinus.rate_hz / 1000
    time_s = np.arange(round(_STRIP_MS * per_ms)) / sinus.rate_hz
    shape = len(sinus.leads), len(time_s)
    signals_mv = random.normal(0, 0.015, shape)
    for rate_hz, size_mv in ((0.25, 0.12), (50, 0.02)):
        signals_mv += random.normal(0, size_mv, (shape[0], 1)) * np.sin(
            2 * np.pi * rate_hz * time_s
        )
    premature_ms = []
    for number, due_ms in enumerate(range(300, _STRIP_MS, _SINUS_CYCLE_MS), 2):
        beat, start_ms = sinus, due_ms + round(random.normal(0, 12))
        if number % _PREMATURE_EVERY == 0:
            beat, start_ms = premature, start_ms - _SINUS_CYCLE_MS + _COUPLING_MS
            premature_ms.append(start_ms)
        stretch = signals_mv[:, round(start_ms * per_ms) :][:, : beat.signals_mv.shape[1]]
        stretch += beat.signals_mv[:, : stretch.shape[1]]
    return replace(sinus, signals_mv=signals_mv), premature_ms


EXAMPLES = {
    "infarct": Example(
        "An old infarct", "A scar found from a vest of 120 electrodes, beside the truth.", _infarct
    ),
    "premature-beats": Example(
        "Premature beats",
        "Ten noisy seconds of 12 leads, with sinus beats and PVCs from the RV outflow tract.",
        _premature_beats,
    ),
    "paced": Example(
        "A paced beat, four ways",
        "The fit and three classical methods on one beat, ready to compare.",
        _paced,
    ),
    "lbbb": Example(
        "Left bundle branch block",
        "A dilated heart whose left wall is late, seen through 12 leads.",
        _lbbb,
    ),
}
