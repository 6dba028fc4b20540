"""Dyssynchrony, and the choice of an LV pacing site, from the 12 leads of other bodies."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from cardio_ib_app.analysis.dyssynchrony import dyssynchrony, epicardium
from cardio_ib_app.analysis.summary import Dyssynchrony
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.anatomy.templates.population import corresponding_mm
from cardio_ib_app.benchmarks.mismatched_patients import MismatchedPatient
from cardio_ib_app.case.case import Case
from cardio_ib_app.core.arrays import Array, farthest_points
from cardio_ib_app.core.progress import Progress, Update, silent
from cardio_ib_app.heart_model.parameters import Parameters
from cardio_ib_app.heart_model.rhythms import RHYTHMS
from cardio_ib_app.inverse.known_facts import KnownFacts
from cardio_ib_app.simulation.scar import Scar
from cardio_ib_app.workflows.cases import make_case, summarise_case
from cardio_ib_app.workflows.pacing import pace
from cardio_ib_app.workflows.reconstruct import reconstruct_case

_SEEDS = range(700, 712)
_TRUE_SITES = 96
"""The truly best site is the best of this many, which are spread over the LV's free wall."""

Figures = Iterator[tuple[str, float]]


def measure_resynchronisation(
    template: Anatomy, progress: Progress = silent, seeds: Sequence[int] = _SEEDS
) -> dict[str, float]:
    """Returns the mean of each figure over the bodies, and the least share of the best benefit."""
    found: dict[str, list[float]] = defaultdict(list)
    for done, seed in enumerate(seeds):
        progress(Update("Pacing other bodies", done / len(seeds)))
        for name, value in patient_figures(MismatchedPatient.generated(seed), template):
            found[name].append(value)
    means = {name: float(np.mean(values)) for name, values in sorted(found.items())}
    least = {f"{name}_least": min(found[name]) for name in means if name.endswith("share_of_best")}
    return {"bodies": len(seeds), **means, **least}


def patient_figures(patient: MismatchedPatient, template: Anatomy) -> Figures:
    """Yields the errors in three conducted rhythms, and how well the site in LBBB was chosen."""

    def fitted(beat: Parameters, scar: Scar | None, known: KnownFacts | None = None) -> Case:
        recording = patient.recorded([beat], [None], scar)[0].recordings["12-lead"]
        return reconstruct_case(make_case(recording, template), "fit", known=known)

    for rhythm in ("sinus", "rbbb", "lbbb"):
        beat = patient.conducted(rhythm)
        case, true = fitted(beat, None), _figures_of(patient, [beat], None)[0]
        yield from _errors(summarise_case(case).dyssynchrony, true)
    told = KnownFacts(rhythm="lbbb")
    yield from _choices(
        patient, beat, None, {"no_scar": case, "rhythm_given": fitted(beat, None, told)}
    )
    scar = patient.draw_scar()
    given = replace(told, scar_nodes=frozenset(np.flatnonzero(patient.scar_nodes(template, scar))))
    cases = {"scar_unseen": fitted(beat, scar), "scar_given": fitted(beat, scar, given)}
    yield from _choices(patient, beat, scar, cases)


def _errors(found: Dyssynchrony | None, true: Dyssynchrony) -> Figures:
    assert found is not None
    for name in ("lvtat", "rvtat", "veu"):
        true_ms, (low_ms, high_ms) = (
            getattr(true, f"{name}_ms"),
            getattr(found, f"{name}_interval_ms"),
        )
        yield f"{name}_error_ms", abs(getattr(found, f"{name}_ms") - true_ms)
        yield f"{name}_within_interval", low_ms <= true_ms <= high_ms
    yield "latest_segment_right", true.latest_segment == found.latest_segment
    yield "latest_segment_among_named", true.latest_segment in (found.latest_segments or ())


def _choices(
    patient: MismatchedPatient, beat: Parameters, scar: Scar | None, cases: dict[str, Case]
) -> Figures:
    """Paces the true heart at the site that each case chooses, and all over its free wall."""
    fine, nodes_mm = patient.fine, patient.fine.grid.positions_mm
    outer = np.flatnonzero(epicardium(fine)[0])
    nodes = list(outer[farthest_points(nodes_mm[outer], np.ones(len(outer)), _TRUE_SITES)])
    for case in cases.values():
        site_mm = corresponding_mm(case.anatomy, fine, np.array(pace(case).leads[0].site_mm))
        nodes.append(outer[np.linalg.norm(nodes_mm[outer] - site_mm, axis=1).argmin()])
    onset_ms = float(np.nanmin(patient.activation_ms([beat], scar)))

    def paced(node: int) -> Parameters:
        # A lead in scar does not capture.
        if scar is not None and scar.nodes[node]:
            return beat
        return beat.with_blocks(*RHYTHMS["lbbb"].foci(nodes_mm[[node]], [onset_ms]))

    before, *after = _figures_of(patient, [beat, *map(paced, nodes)], scar)
    gains_ms: Array = before.lvtat_ms - np.array([one.lvtat_ms for one in after])
    best_ms = gains_ms.max()
    if best_ms <= 0:
        return
    for name, gain_ms in zip(cases, gains_ms[-len(cases) :], strict=True):
        yield f"{name}_share_of_best", gain_ms / best_ms
        yield f"{name}_best_shortening_ms", best_ms
        yield f"{name}_share_of_a_random_site", gains_ms[: -len(cases)].mean() / best_ms


def _figures_of(
    patient: MismatchedPatient, beats: Sequence[Parameters], scar: Scar | None
) -> list[Dyssynchrony]:
    found = [dyssynchrony(patient.fine, ms) for ms in patient.activation_ms(beats, scar)]
    assert all(found)
    return list(filter(None, found))
