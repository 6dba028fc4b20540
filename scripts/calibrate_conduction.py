"""Moves the fascicles' exits until the templates give the mean QRS of each conducted rhythm.

Usage: .venv/bin/python scripts/calibrate_conduction.py ../shared/data/ptbxl-cohort

It starts from the values in the source, reads only the cohort's `learn` part, and prints new values
for `TEXTBOOK` and `RHYTHMS`. The cohort has no pure posterior fascicular block, so that is held to
its textbook axis alone. The blocks' values in the source are slower than those that it prints, so
that they also meet the textbook criteria in the monodomain engine.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import least_squares

import cardio_ib_app as cib
from cardio_ib_app.anatomy.model import TEMPLATES
from cardio_ib_app.core.arrays import Array, resampled
from cardio_ib_app.forward.misplacement import Misplacement
from cardio_ib_app.heart_model.beat import ModelBeat
from cardio_ib_app.heart_model.qrs import LeadFields, QrsModel
from cardio_ib_app.heart_model.rhythms import RHYTHMS, Rhythm
from cardio_ib_app.heart_model.ventricles import Ventricles
from cardio_ib_app.inverse.lead_modes import on_frames
from cardio_ib_app.signals.leads import LIMB_FROM_I_AND_II, named_lead_set
from cardio_ib_app.simulation.conduction_system import TEXTBOOK, ConductionSystem
from cardio_ib_app.synthesis.recipe import onset_ms
from cardio_ib_app.workflows.cases import make_case

LABELS = {"sinus": "normal", "lafb": "lafb", "lbbb": "lbbb", "rbbb": "rbbb"}
WEIGHTS = {"sinus": 40, "lafb": 18, "lbbb": 20, "rbbb": 20}
AXES_DEG = {"sinus": 45, "lafb": -62, "lpfb": 112}
NAMES = (*LABELS, "lpfb")
FRAMES_MS, SIMULATED_MS = np.arange(-8, 170, 3.0), np.arange(-21, 220, 3.0)
EXIT_SDS, LOG_SD = np.array([0.1, 16, 3]), 0.2
MOST_RECORDS = 80


def twelve_leads(ecg: Array) -> Array:
    """Returns all twelve leads at unit size, so that the frontal plane counts as much as the chest."""
    leads = np.vstack([1.5 * LIMB_FROM_I_AND_II @ ecg[:2], ecg[2:]])
    return leads / np.linalg.norm(leads)


def mean_qrs(folder: Path, label: str, anatomy) -> Array:
    table = pd.read_csv(folder / "labels.csv").query("part == 'learn' and label == @label")
    paths = [next(folder.rglob(f"{name}.hea")) for name in table["record"][:MOST_RECORDS]]
    beats = [make_case(cib.read_recording(path), anatomy).beat for path in paths]
    ecgs = [on_frames(beat, FRAMES_MS)[0] for beat in beats if len(beat.leads.names) == 8]
    return twelve_leads(np.mean([ecg / np.linalg.norm(ecg) for ecg in ecgs], axis=0))


def system_at(z: Array) -> ConductionSystem:
    exits = [
        one._replace(
            height=one.height + dh, angle_deg=one.angle_deg + da, delay_ms=one.delay_ms + dt
        )
        for one, (dh, da, dt) in zip(TEXTBOOK.exits, z[2:].reshape(-1, 3) * EXIT_SDS, strict=True)
    ]
    return ConductionSystem(tuple(exits), tuple(np.exp(LOG_SD * z[:2]) * TEXTBOOK.m_per_s))


def rhythm_at(name: str, system: ConductionSystem, z: Array) -> Rhythm:
    usual, factors = RHYTHMS[name], np.exp(LOG_SD * z * [0.5, 1.5, 1.5, 1])
    return replace(
        usual,
        system=system,
        muscle_m_per_s=tuple(factors[0] * np.array(usual.muscle_m_per_s)),
        layers_m_per_s=tuple(factors[1:3] * usual.layers_m_per_s),
        late_ms=tuple(factors[3] * np.array(usual.late_ms)),
    )


def main(folder: Path) -> None:
    anatomies = [cib.template_anatomy(name) for name in TEMPLATES]
    targets = {name: mean_qrs(folder, label, anatomies[0]) for name, label in LABELS.items()}
    models = []
    for anatomy in anatomies:
        moved = Misplacement(anatomy, named_lead_set(anatomy.electrodes, "12-lead"))
        fields = LeadFields(moved, np.eye(8, dtype="f4"), np.zeros(moved.code_size))
        blur = gaussian_filter1d(np.eye(len(SIMULATED_MS)), 1.2, axis=0)
        models.append((Ventricles(anatomy), QrsModel(fields, SIMULATED_MS, blur)))
    shared, known = 2 + 3 * len(TEXTBOOK.exits), {}

    def misfit(rhythm: Rhythm) -> Array:
        parts = []
        for (heart, model), weight in zip(models, (1.0, 0.6, 0.6), strict=True):
            ecg = model.qrs(ModelBeat(heart, rhythm.parameters())).signal.reshape(-1, 8).T
            frames_ms = onset_ms(ecg, SIMULATED_MS) + FRAMES_MS
            ecg = twelve_leads(resampled(ecg.astype(float), SIMULATED_MS, frames_ms))
            if rhythm.name in targets:
                parts.append(WEIGHTS[rhythm.name] * weight * (ecg - targets[rhythm.name]).ravel())
            if rhythm.name in AXES_DEG:
                areas = ecg[[0, 5]][:, FRAMES_MS < 120].sum(axis=1)
                turn = np.arctan2(areas[1] * 2 / 3**0.5, areas[0]) - np.radians(
                    AXES_DEG[rhythm.name]
                )
                parts.append([weight * 16 * np.sin(turn / 2)])
        return np.concatenate(parts)

    def rhythms_at(z: Array) -> list[Rhythm]:
        system, own = system_at(z[:shared]), z[shared:].reshape(len(NAMES), -1)
        return [rhythm_at(name, system, values) for name, values in zip(NAMES, own, strict=True)]

    def residuals(z: Array) -> Array:
        rhythms = rhythms_at(z)
        known.update({rhythm: misfit(rhythm) for rhythm in rhythms if rhythm not in known})
        return np.concatenate([z, *(known[rhythm] for rhythm in rhythms)])

    def jacobian(z: Array) -> Array:
        return (
            np.transpose([residuals(z + step) - residuals(z) for step in 0.1 * np.eye(len(z))])
            / 0.1
        )

    start = np.zeros(shared + 4 * len(NAMES))
    # The bounds keep each exit in its own fascicle's part of the wall.
    best = least_squares(residuals, start, jacobian, bounds=(-2.5, 2.5), ftol=3e-3, max_nfev=22)
    rhythms = rhythms_at(best.x)
    print(np.round(rhythms[0].system.m_per_s, 2))
    for one in rhythms[0].system.exits:
        print(one.fascicle.name, f"{one.height:.2f}, {one.angle_deg:.0f}, {one.delay_ms:.0f}")
    for one in rhythms:
        values = (one.muscle_m_per_s, one.layers_m_per_s, one.late_ms)
        before, after = (np.sum(misfit(rhythm) ** 2) for rhythm in (RHYTHMS[one.name], one))
        print(one.name, *(np.round(part, 2) for part in values), f"{before:.0f} to {after:.0f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
