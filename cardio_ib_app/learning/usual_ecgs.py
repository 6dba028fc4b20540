"""Learning what a rightly wired standard ECG looks like, to name the wrong wirings."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from zlib import crc32

import numpy as np

from cardio_ib_app.analysis.faults.findings import electrode_beat, likeliest_wiring
from cardio_ib_app.analysis.faults.whole_beat import WholeBeat
from cardio_ib_app.analysis.faults.wiring import (
    WIRINGS,
    frames,
    wiring_probabilities,
    without_p_wave,
)
from cardio_ib_app.anatomy.model import Electrodes
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.progress import Progress, Update, portion
from cardio_ib_app.files.ecg.recordings import read_recording
from cardio_ib_app.forward.noise import with_noise
from cardio_ib_app.learning.cohort import LUDB_FOLDER, learning_records, read_table
from cardio_ib_app.learning.rebuild import Learnt
from cardio_ib_app.learning.wiring_network import train_wiring_network
from cardio_ib_app.signals.beats import find_beat
from cardio_ib_app.signals.lead_names import INDEPENDENT_LEADS
from cardio_ib_app.signals.leads import match_leads, named_lead_set
from cardio_ib_app.signals.recording import Recording
from cardio_ib_app.synthesis.beat_sets import stream_beats
from cardio_ib_app.synthesis.recipe import Recipe
from cardio_ib_app.workflows.anatomy import template_anatomy

_FOLDS = 3
_TEMPLATES = ("standard", "slender", "dilated")
_BEATS_PER_TEMPLATE = 512
_RATE_HZ, _SNR_DB = 500.0, 30.0
_FRAMES_MS = np.arange(-60, 560, 1000 / _RATE_HZ)
_LONE_ECTOPIC, _SIMULATED = "lone_ectopic", "simulated"


@dataclass(frozen=True, eq=False)
class _Example:
    frames: Array
    patient: str
    kind: str
    is_alone: bool


def learn(data: Path, progress: Progress) -> Learnt:
    """Trains on real beats, and on simulated ones so that those are not accused."""
    examples = [*_real(data, portion(progress, 0, 0.3)), *_simulated(portion(progress, 0.3, 0.6))]
    beats = np.array([example.frames for example in examples])
    folds = np.array([crc32(example.patient.encode()) % _FOLDS for example in examples])
    chances = np.empty((len(beats), len(WIRINGS), len(WIRINGS)))
    for fold in range(_FOLDS):
        progress(Update("Learning the wirings", 0.6 + 0.3 * fold / _FOLDS))
        learnt, held_out = train_wiring_network(beats[folds != fold]), folds == fold
        for true, wiring in enumerate(WIRINGS):
            chances[held_out, true] = wiring_probabilities(wiring.applied(beats[held_out]), learnt)
    return Learnt(train_wiring_network(beats), _figures(examples, chances))


def _figures(examples: list[_Example], chances: Array) -> dict[str, float]:
    """Returns the shares that are falsely accused, and of each wiring that are named rightly."""
    found = [
        [likeliest_wiring(row, example.is_alone) for row in rows]
        for example, rows in zip(examples, chances, strict=True)
    ]
    is_right = np.array([[a is b for a, b in zip(row, WIRINGS, strict=True)] for row in found])
    kinds = np.array([example.kind for example in examples])
    groups = {
        "patients": ~np.isin(kinds, (_LONE_ECTOPIC, _SIMULATED)),
        "infarcts": np.char.endswith(kinds, "infarct"),
        **{kind: kinds == kind for kind in ("normal", LUDB_FOLDER, _LONE_ECTOPIC, _SIMULATED)},
    }
    figures = {}
    for name, members in groups.items():
        figures[f"{name}_count"] = float(members.sum())
        figures[f"{name}_accused"] = float(np.mean(~is_right[members, 0]))
    causes = np.array([wiring.cause or "" for wiring in WIRINGS])
    for cause in dict.fromkeys(causes[1:].tolist()):
        figures[f"{cause}_named"] = float(is_right[groups["patients"]][:, causes == cause].mean())
    return figures


def _real(data: Path, progress: Progress) -> Iterator[_Example]:
    sources = [(record.path, record.patient, record.label) for record in learning_records(data)]
    for name in read_table(data / LUDB_FOLDER / "diagnoses.csv")["record"]:
        sources.append((data / LUDB_FOLDER / f"{name}.hea", f"{LUDB_FOLDER} {name}", LUDB_FOLDER))
    electrodes = template_anatomy().electrodes
    for done, (path, patient, label) in enumerate(sources):
        progress(Update("Reading the recordings", done / len(sources)))
        yield from _examples(read_recording(path), electrodes, patient, label)


def _simulated(progress: Progress) -> Iterator[_Example]:
    for done, name in enumerate(_TEMPLATES):
        progress(Update("Simulating beats", done / len(_TEMPLATES)))
        anatomy = template_anatomy(name)
        leads = named_lead_set(anatomy.electrodes, "12-lead")
        recipe = Recipe(paced_share=0.5, sharp_share=0.75)
        batches = stream_beats(anatomy, leads, recipe, _BEATS_PER_TEMPLATE, _FRAMES_MS, seed=done)
        for number, ecg_mv in enumerate(mv for beats in batches for mv in beats.ecg_mv[:, 0]):
            noisy_mv = with_noise(ecg_mv, _SNR_DB, seed=number)
            recording = Recording(name, leads.names, noisy_mv, _RATE_HZ, _FRAMES_MS[0])
            yield from _examples(recording, anatomy.electrodes, f"{name} {number}", _SIMULATED)


def _examples(
    recording: Recording, electrodes: Electrodes, patient: str, kind: str
) -> Iterator[_Example]:
    """Yields the dominant beat, and then any ectopic one as if it had been recorded alone."""
    beat, rows = find_beat(recording, electrodes), match_leads(recording, electrodes).rows
    for group in beat.groups[: 1 if kind == _SIMULATED else 2]:
        whole = WholeBeat.of(recording, [rows[name] for name in INDEPENDENT_LEADS], beat, group)
        if not whole.has_t_wave:
            continue
        waves = frames(electrode_beat(whole, INDEPENDENT_LEADS))
        example = _Example(waves, patient, kind, not whole.may_show_p_wave)
        if group.number > 1:
            example = replace(
                example, frames=without_p_wave(waves), kind=_LONE_ECTOPIC, is_alone=True
            )
        yield example
