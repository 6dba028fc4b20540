"""How often the trust check flags sound recordings and spoilt ones, and how long it takes."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy import ndimage

from cardio_ib_app.analysis.faults.findings import find_fault
from cardio_ib_app.analysis.summary import Trust
from cardio_ib_app.analysis.trust import judge_trust
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.benchmarks.accuracy import fresh_recordings
from cardio_ib_app.case.case import Case
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress, Update, silent
from cardio_ib_app.inverse.frames import result_frames_ms
from cardio_ib_app.inverse.methods import find_method
from cardio_ib_app.inverse.methods.base import AnyMethod, Gives
from cardio_ib_app.signals.lead_names import TWELVE_LEADS
from cardio_ib_app.signals.leads import named_lead_set, standard_leads
from cardio_ib_app.signals.recording import LeadSet, Recording
from cardio_ib_app.synthesis.recipe import Recipe
from cardio_ib_app.workflows.cases import make_case
from cardio_ib_app.workflows.reconstruct import prepare_method

_SINUS = Recipe(paced_share=0, block_share=0)
_SEARCH_SLOWER = 10
_STRIP_LEADS = 8
"""A strip of the templates' vest has this many leads."""

_CAUSES = {
    "noise": ("noise",),
    "shuffled_leads": ("mislabelled_leads", "miswired", "misplaced_electrodes"),
    "sinus_inverted": ("inverted_polarity",),
    "sinus_half_rate": ("wrong_sampling_rate",),
    "sinus_double_rate": ("wrong_sampling_rate",),
    "sinus_arms_swapped": ("swapped_arms",),
    "adjacent_strips_swapped": ("misplaced_electrodes",),
    "any_strips_swapped": ("misplaced_electrodes",),
}
"""These causes name each kind of spoilt recording rightly."""

_Fault = Callable[[Recording, np.random.Generator], Recording]


def _on_signals(change: Callable[[Array, np.random.Generator], Array]) -> _Fault:
    return lambda ecg, random: replace(ecg, signals_mv=change(ecg.signals_mv, random))


def _noise(signals_mv: Array, random: np.random.Generator) -> Array:
    """Returns noise that is smooth enough to pass for waves, since white noise is refused."""
    return ndimage.gaussian_filter1d(random.normal(size=signals_mv.shape), random.uniform(1, 10))


def _arms_swapped(signals_mv: Array, random: np.random.Generator) -> Array:
    """Turns I over, and exchanges II with III and aVR with aVL."""
    return np.vstack([-signals_mv[:1], signals_mv[[2, 1, 4, 3]], signals_mv[5:]])


def _strips_swapped(signals_mv: Array, random: np.random.Generator, adjacent: bool) -> Array:
    order = np.arange(len(signals_mv))
    strips = order[: len(order) // _STRIP_LEADS * _STRIP_LEADS].reshape(-1, _STRIP_LEADS)
    first, second = random.choice(len(strips), 2, replace=False)
    pair = np.array([first, (first + 1) % len(strips) if adjacent else second])
    strips[pair] = strips[pair[::-1]]
    return signals_mv[order]


def _faults(leads: LeadSet) -> dict[str, tuple[Recipe, _Fault]]:
    faults: dict[str, tuple[Recipe, _Fault]] = {
        "held_out": (Recipe(), lambda ecg, _: ecg),
        "noise": (Recipe(), _on_signals(_noise)),
        "shuffled_leads": (Recipe(), _on_signals(lambda mv, random: random.permutation(mv))),
        "sinus_inverted": (_SINUS, _on_signals(lambda mv, _: -mv)),
        "sinus_half_rate": (_SINUS, lambda ecg, _: replace(ecg, rate_hz=ecg.rate_hz / 2)),
        "sinus_double_rate": (_SINUS, lambda ecg, _: replace(ecg, rate_hz=ecg.rate_hz * 2)),
    }
    if not leads.unipolar:
        faults["sinus_arms_swapped"] = _SINUS, _on_signals(_arms_swapped)
    elif len(leads.names) >= 2 * _STRIP_LEADS:
        for name, adjacent in (("adjacent_strips_swapped", True), ("any_strips_swapped", False)):
            faults[name] = Recipe(), _on_signals(partial(_strips_swapped, adjacent=adjacent))
    return faults


def measure_trust(
    anatomy: Anatomy,
    lead_name: str | None,
    method: str,
    count: int = 200,
    model: Path | None = None,
    progress: Progress = silent,
) -> dict[str, float]:
    """Returns the shares flagged, and rightly named, of `count` recordings of each kind.

    A search gets a tenth as many. The check's median time includes re-projecting the ECG.
    """
    chosen = find_method(method)
    if Gives.TRUST not in chosen.gives:
        raise InputError(
            f"{method} has no trust check of its own. Choose fit, nearest or a network."
        )
    if Gives.FIRST_ANSWERS in chosen.gives:
        count = max(count // _SEARCH_SLOWER, 1)
    leads = named_lead_set(anatomy.electrodes, lead_name)
    faults = _faults(leads)
    if not leads.unipolar:
        leads = LeadSet(TWELVE_LEADS, standard_leads(anatomy.electrodes), unipolar=False)
    sound = {
        recipe: [recording for recording, _ in fresh_recordings(anatomy, leads, recipe, count)]
        for recipe in (Recipe(), _SINUS)
    }
    figures, seconds, random = {}, [], np.random.default_rng(0)
    for name, (recipe, spoil) in faults.items():
        verdicts = []
        for recording in sound[recipe]:
            case = make_case(spoil(recording, random), anatomy)
            trust, checking_s = _judged(case, chosen, model)
            verdicts.append(trust)
            seconds.append(checking_s)
            progress(Update("Checking recordings", len(seconds) / (count * len(faults))))
        figures[name] = float(np.mean([trust.flagged for trust in verdicts]))
        if causes := _CAUSES.get(name):
            figures[f"{name}_named"] = float(np.mean([it.cause in causes for it in verdicts]))
    return figures | {"check_ms": 1000 * float(np.median(seconds))}


def _judged(case: Case, method: AnyMethod, model: Path | None) -> tuple[Trust, float]:
    """Returns the verdict, and the seconds that the check adds to the method's own."""
    prepared = prepare_method(case, method, model, "auto")
    started = time.perf_counter()
    result = method.solve(prepared, case.beat)
    solved = time.perf_counter()
    maps_s = solved - started
    if Gives.FIRST_ANSWERS not in method.gives:
        method.estimate(prepared, case.beat, result_frames_ms(case.beat))
        maps_s = time.perf_counter() - solved
    judging = time.perf_counter()
    beat = replace(case.beat, fault=find_fault(case.recording, case.beat, case.anatomy))
    trust = judge_trust(result, beat)
    return trust, solved - started - maps_s + time.perf_counter() - judging
