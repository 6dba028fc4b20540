"""How like real ECGs the simulated ones are: S and G, with the real ones as the training set."""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from cardio_ib_app.analysis.generative.neighbourhoods import Neighbourhood
from cardio_ib_app.analysis.generative.shuffle import distance_matrix
from cardio_ib_app.analysis.generative.specificity import Assessment
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress, Update
from cardio_ib_app.files.ecg.recordings import read_recording
from cardio_ib_app.inverse.lead_modes import on_frames
from cardio_ib_app.signals.beats import find_beat
from cardio_ib_app.signals.recording import Beat, LeadSet
from cardio_ib_app.studies.reports.findings import Findings, Measure, Picture
from cardio_ib_app.studies.reports.folder import Table
from cardio_ib_app.studies.reports.specificity_charts import matched_ecgs, shortened
from cardio_ib_app.studies.runner.plan import Plan
from cardio_ib_app.studies.runner.trials import Runner
from cardio_ib_app.synthesis.beat_sets import stream_beats
from cardio_ib_app.synthesis.recipe import Recipe
from cardio_ib_app.workflows.case_folders import recordings_in

_FRAMES_MS = np.arange(-12.0, 441.0, 4.0)
_QRS_MS = 140.0
_RADIUS_MS = 8.0
_SHOWN_LEADS = 8


def run(plan: Plan, runner: Runner, progress: Progress) -> Findings:
    if plan.data is None:
        raise InputError("The realism study needs a folder of real ECGs. Give one (--data).")
    anatomy = plan.anatomies[0]
    beats, left_out = _read_beats(plan, plan.data, anatomy, progress)
    leads = next(iter(beats.values())).leads
    real, recorded = map(
        np.array, zip(*(on_frames(b, _FRAMES_MS) for b in beats.values()), strict=True)
    )
    count = len(real) + plan.size.beats
    simulated = runner.on_device(
        lambda device: _simulate(anatomy, leads, count, device, progress), progress
    )
    surrogates, simulated = np.split(simulated, [len(real)])

    end_ms = float(np.median([_FRAMES_MS[covered][-1] for covered in recorded]))
    spans_ms = {"QRS": min(end_ms, _QRS_MS)} | ({"Whole beat": end_ms} if end_ms > _QRS_MS else {})
    rows, nearest = [], {"ecg": list(beats)}
    for span, last_ms in spans_ms.items():
        found, floor = (_compare(each, simulated, last_ms) for each in (real, surrogates))
        floors = {f"floor_{name}": value for name, value in floor.figures().items()}
        realism = floor.generalisation / found.generalisation
        rows.append(
            {"span": span, "end_ms": last_ms, "realism": realism} | found.figures() | floors
        )
        nearest[f"{span.lower().replace(' ', '_')}_distance"] = found.distances.min(axis=1).tolist()
    return Findings(
        "Realism",
        f"{len(real)} recorded beats against {len(simulated):,} simulated as for training, in "
        f"{anatomy.name}. Generalisation (G) is the mean distance from a recorded beat to the "
        "nearest simulated one, and specificity (S) the reverse. Lower is better.",
        {"results": pd.DataFrame(rows), "recordings": pd.DataFrame(nearest)},
        [
            _table(rows),
            _examples(list(beats), leads, real, simulated, found, last_ms),
            Table("Left out", "", [{"File": name, "Why": why} for name, why in left_out.items()]),
        ],
        [],
    )


def _read_beats(
    plan: Plan, folder: Path, anatomy: Anatomy, progress: Progress
) -> tuple[dict[str, Beat], dict[str, str]]:
    """Returns the beats that have the commonest set of leads, and why each other is left out."""
    paths, beats, left_out = recordings_in(folder), {}, {}
    for done, path in enumerate(paths):
        progress(Update("Reading the ECGs", done / len(paths)))
        name = str(path.relative_to(folder))
        try:
            recording = read_recording(path, **plan.reading)
            beats[name] = find_beat(recording, anatomy.electrodes)
        except InputError as error:
            left_out[name] = str(error)
    if not beats:
        first = next(iter(left_out.values()), "Give a folder of ECG files.")
        raise InputError(f"{folder} holds no ECG that can be used. {first}")
    usual = Counter(beat.leads.names for beat in beats.values()).most_common(1)[0][0]
    kept = {name: beat for name, beat in beats.items() if beat.leads.names == usual}
    odd = {name: "Its leads are not those of most." for name in beats if name not in kept}
    return kept, left_out | odd


def _simulate(
    anatomy: Anatomy, leads: LeadSet, count: int, device: str, progress: Progress
) -> Array:
    ecgs_mv: list[Array] = []
    for beats in stream_beats(anatomy, leads, Recipe(), count, _FRAMES_MS, 0, device):
        ecgs_mv.extend(beats.ecg_mv[:, 0])
        progress(Update("Simulating beats", len(ecgs_mv) / count))
    return np.array(ecgs_mv)


def _unit_rms(ecgs_mv: Array, last_ms: float) -> Array:
    """Returns beats × frames × leads, in units of each beat's root mean square."""
    kept_mv = ecgs_mv[..., last_ms >= _FRAMES_MS].mT
    return np.asarray(kept_mv / np.sqrt(np.mean(kept_mv**2, axis=(1, 2), keepdims=True) + 1e-30))


def _compare(real_mv: Array, simulated_mv: Array, last_ms: float) -> Assessment:
    real, simulated = _unit_rms(real_mv, last_ms), _unit_rms(simulated_mv, last_ms)
    # Samples are shuffled in time, but never between leads.
    near = Neighbourhood.on_mesh(real.shape[1:], _FRAMES_MS[: real.shape[1], None], _RADIUS_MS)
    return Assessment.of(distance_matrix(real, simulated, near))


def _table(rows: list[dict]) -> Table:
    def written(row: dict, name: str) -> str:
        return Measure(name).written(row[name], row[f"{name}_se"] or np.nan)

    columns = {"G": "generalisation", "Its floor": "floor_generalisation"}
    columns |= {"S": "specificity", "The floor of S": "floor_specificity"}
    return Table(
        "Scores",
        f"The symmetric shuffle distance within {_RADIUS_MS:g} ms, between ECGs scaled to a root "
        "mean square of 1, ± its standard error. A floor is the score of as many simulated beats "
        "in place of the recorded ones. Realism is G's floor over G: at 1 or more, recorded beats "
        "are matched as well as simulated ones.",
        [
            {
                "Span": f"{row['span']}, to {row['end_ms']:.0f} ms",
                "Realism": f"{row['realism']:.2f}",
            }
            | {label: written(row, name) for label, name in columns.items()}
            for row in rows
        ],
    )


def _examples(
    names: list[str],
    leads: LeadSet,
    real: Array,
    simulated: Array,
    found: Assessment,
    last_ms: float,
) -> Picture:
    order = np.argsort(found.distances.min(axis=1))
    picks = {"Best": order[0], "Median": order[len(order) // 2], "Worst": order[-1]}
    shown = np.unique(np.linspace(0, len(leads.names) - 1, _SHOWN_LEADS).round().astype(int))
    pairs = {}
    for rank, index in picks.items():
        pair = np.array([real[index], simulated[found.distances[index].argmin()]])
        recorded, made = _unit_rms(pair, last_ms).mT[:, shown]
        pairs[f"{rank}\n{shortened(names[index], 18)}"] = recorded, made
    figure = matched_ecgs(_FRAMES_MS[last_ms >= _FRAMES_MS], [leads.names[n] for n in shown], pairs)
    return Picture(
        "matches", "Recorded beats and their nearest simulations", "Free of gain.", figure
    )
