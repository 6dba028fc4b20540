"""How well the fit finds scar-free beats that are paced in both ventricles."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np

from cardio_ib_app.anatomy.model import RV, Anatomy
from cardio_ib_app.case.case import Case
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.progress import Progress, Update, silent
from cardio_ib_app.signals.leads import default_lead_sets
from cardio_ib_app.workflows.cases import summarise_case
from cardio_ib_app.workflows.reconstruct import reconstruct_case
from cardio_ib_app.workflows.sandbox import Sandbox
from cardio_ib_app.workflows.sandbox_setup import Setup
from cardio_ib_app.workflows.simulate import simulate

ENGINES = ("monodomain", "eikonal")

_PAIRS = 10
_LV_FREE_WALL = (1, 4, 5, 6, 7, 10, 11, 12, 16)
_LONGEST_DELAY_MS = 30.0
_SNR_DB = 30.0
_NEAR_MM = 15.0


def biventricular_beats(
    anatomy: Anatomy, engine: str, leads: str, count: int, seed: int = 0
) -> Iterator[tuple[Case, Array]]:
    """Yields beats with their sites: one in the RV's lining, and one in the LV's free wall."""
    random, place, sandbox = np.random.default_rng(seed), anatomy.coordinates, Sandbox(anatomy)
    walls = place.lining == RV, np.isin(place.segment, _LV_FREE_WALL)
    for _ in range(count):
        sites_mm = random.permutation([random.choice(anatomy.grid.positions_mm[w]) for w in walls])
        delay_ms = random.uniform(0, _LONGEST_DELAY_MS)
        if engine == "eikonal":
            sites = tuple((x, y, z) for x, y, z in sites_mm.tolist())
            setup = Setup("biventricular", sites, delay_ms, snr_db=_SNR_DB, leads=leads)
            yield sandbox.case(sandbox.simulate(setup)), sites_mm
        else:
            case = simulate(
                anatomy,
                origin_mm=sites_mm.tolist(),
                delays_ms=(0, delay_ms),
                leads=leads,
                snr_db=_SNR_DB,
                device="cpu",
            )
            yield case, sites_mm


def biventricular_scores(fitted_case: Case, sites_mm: Array) -> tuple[float, float, bool]:
    """Returns the activation r, the larger miss of the two sites, and whether scar was found."""
    summary = summarise_case(fitted_case)
    assert summary.errors is not None
    assert summary.fitted is not None
    found_mm = summary.fitted.sites_mm
    misses_mm = [np.linalg.norm(sites_mm - two, axis=1).max() for two in permutations(found_mm, 2)]
    return summary.errors.at_r or 0.0, min(misses_mm, default=np.inf), bool(summary.scar_found)


def measure_biventricular(anatomy: Anatomy, progress: Progress = silent) -> dict[str, float]:
    """Returns the figures of each engine's beats, for each of the anatomy's sets of leads."""
    groups = [(e, leads) for e in ENGINES for leads in default_lead_sets(anatomy.electrodes)]
    figures: dict[str, float] = {"beats_in_each_group": _PAIRS}
    for done, (engine, leads) in enumerate(groups):
        scores: list[tuple[float, float, bool]] = []
        for case, sites_mm in biventricular_beats(anatomy, engine, leads, _PAIRS):
            progress(Update("Fitting beats", (done + len(scores) / _PAIRS) / len(groups)))
            scores.append(biventricular_scores(reconstruct_case(case, "fit"), sites_mm))
        at_r, misses_mm, is_scarred = np.transpose(scores)
        name = f"{engine}_{leads.replace('-', '_')}"
        figures[f"{name}_median_at_r"] = float(np.median(at_r))
        figures[f"{name}_both_sites_within_15_mm"] = float(np.mean(misses_mm <= _NEAR_MM))
        figures[f"{name}_scar_found"] = float(is_scarred.mean())
    return figures
