"""What the start of a narrow 12-lead QRS says of an old infarct, learnt from simulated beats.

Twelve leads leave so much freedom that a fit without scar is nearly always as good as one with it.
Averaging over many simulated hearts weighs the same evidence with far less noise.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from cardio_ib_app.anatomy.heart.segments import segment_centre_mm
from cardio_ib_app.core.arrays import Array, resampled
from cardio_ib_app.core.threads import map_in_threads
from cardio_ib_app.inverse.fit.heart import Heart
from cardio_ib_app.inverse.lead_modes import on_frames
from cardio_ib_app.signals.recording import Beat
from cardio_ib_app.simulation.eikonal.action_potential import risen
from cardio_ib_app.synthesis.recipe import ONSET_ERROR_MS, onset_ms

_WIDEST_QRS_MS = 120.0
_TERRITORIES = ((7, 8, 13, 14, 17), (4, 9, 10, 15), (5, 11, 12, 16))
"""The segments at the centre of an infarct of each coronary artery."""
_BEATS = 2400
_VIEWS = 3
_BLOCK = 100
_FRAMES_MS = np.arange(-12.0, 100.0, 4.0)
_EARLY_MS = np.arange(0.0, 42.0, 6.0)
"""A Q wave is judged in these. What follows varies too much between healthy hearts."""
_COMPRESSION = 12.0
"""A small wave's sign matters more than a large one's height."""
_VARIATION = 0.8
_GAIN_SD = 0.15
_NOISE = 0.07
_RANDOM_FEATURES = 500
_RIDGE = 30.0
_PRIOR_LOG_ODDS = -0.5


@dataclass(frozen=True, eq=False)
class Evidence:
    log_odds: float
    where: Array
    """Each node's chance of being scar, if there is any."""


class QWaves:
    def __init__(self, heart: Heart) -> None:
        self._heart, self._has_limbs = heart, heart.leads.names[:2] == ("I", "II")
        blocks = list(map_in_threads(self._simulate, range(_BEATS // _BLOCK)))
        outlines, scars = (np.concatenate(part) for part in zip(*blocks, strict=True))
        random, flat = np.random.default_rng(0), outlines.reshape(-1, outlines.shape[-1])
        self._mean = flat.mean(axis=0)
        self._mixing = random.normal(size=(flat.shape[1], _RANDOM_FEATURES)) / np.sqrt(
            flat.var(axis=0).sum()
        )
        self._offsets = random.normal(size=_RANDOM_FEATURES)

        features = self._features(flat)
        gram = features.T @ features + _RIDGE * np.eye(features.shape[1])
        by_beat = features.reshape(len(scars), _VIEWS, -1).sum(axis=1, dtype=np.float32)
        self._weights = np.linalg.solve(gram, by_beat.T @ scars)
        # The expected share of scar is about normal in both groups, which gives the odds.
        shares = (features @ self._weights.mean(axis=1)).reshape(len(scars), _VIEWS)
        scarred, healthy = shares[scars.any(axis=1)], shares[~scars.any(axis=1)]
        self._slope = (scarred.mean() - healthy.mean()) / ((scarred.var() + healthy.var()) / 2)
        self._middle = (scarred.mean() + healthy.mean()) / 2
        self._usual_share = float(scars[scars.any(axis=1)].mean())

    def weigh(self, beat: Beat) -> Evidence:
        outline = self._outline(on_frames(beat, _FRAMES_MS)[0], 0.0)
        expected = self._features(outline[None])[0] @ self._weights
        where = expected.clip(1e-4, None)
        where = (where * self._usual_share / where.mean()).clip(0, 1).astype(np.float32)
        return Evidence(
            float(self._slope * (expected.mean() - self._middle) + _PRIOR_LOG_ODDS), where
        )

    def _features(self, outlines: Array) -> Array:
        centred = outlines - self._mean
        bent = np.maximum(centred @ self._mixing + self._offsets, 0)
        return np.column_stack([np.ones(len(outlines)), centred, bent])

    def _outline(self, ecg_mv: Array, error_ms: float) -> Array:
        peak_mv = np.linalg.norm(ecg_mv, axis=0).max()
        early_ms = error_ms + onset_ms(ecg_mv, _FRAMES_MS) + _EARLY_MS
        if self._has_limbs:
            # III and aVF, in which an inferior Q wave shows.
            ecg_mv = np.vstack([ecg_mv, ecg_mv[1] - ecg_mv[0], ecg_mv[1] - ecg_mv[0] / 2])
        early = resampled(ecg_mv, _FRAMES_MS, early_ms).ravel() / peak_mv
        return np.asarray(np.arcsinh(_COMPRESSION * early) / np.arcsinh(_COMPRESSION / 2))

    def _simulate(self, block: int) -> tuple[Array, Array]:
        """Beats × views × outline, and beats × nodes of scar. Every other beat is healthy."""
        heart, random = self._heart, np.random.default_rng([1, block])
        usual = heart.usual_guess(heart.prior.kinds["sinus"])
        to_leads = np.linalg.pinv(heart.channels)
        outlines, scars = [], []
        for index in range(_BLOCK):
            guess = usual
            if index % 2 == 0:
                centre_mm, size = self._draw_centre_mm(random), random.normal(0.6, 0.8)
                guess = replace(usual, scar_kind="healed", scar_centre_mm=centre_mm, scar_size=size)
            scar, code = heart.scar(guess)[0], random.normal(0, _VARIATION, len(usual.code))
            times_ms = heart.prior.activate(usual.kind, code, usual.origin_mm, scar).times_ms
            u, conductances = risen(times_ms, 0, _FRAMES_MS), heart.living_conductances(guess, scar)
            for geometry in random.normal(0, _VARIATION, (_VIEWS, len(usual.geometry))):
                matrix = heart.through(heart.usual_view.fields_at(geometry), conductances)
                ecg = np.exp(random.normal(0, _GAIN_SD, (len(to_leads), 1))) * (
                    to_leads @ (matrix.T @ u)
                )
                error_ms = random.normal(0, ONSET_ERROR_MS)
                outlines.append(random.normal(self._outline(ecg, error_ms), _NOISE))
            scars.append(scar)
        return np.reshape(outlines, (_BLOCK, _VIEWS, -1)), np.array(scars)

    def _draw_centre_mm(self, random: np.random.Generator) -> Array:
        heart = self._heart
        present = np.intersect1d(
            _TERRITORIES[random.integers(len(_TERRITORIES))], heart.anatomy.coordinates.sector
        )
        segment = random.choice(present if len(present) else heart.anatomy.coordinates.sector)
        return heart.prior.on_muscle(random.normal(segment_centre_mm(heart.anatomy, segment), 7.0))


@lru_cache(maxsize=2)
def _learnt(heart: Heart) -> QWaves:
    return QWaves(heart)


def q_wave_evidence(heart: Heart, beat: Beat) -> Evidence | None:
    """None for a vest, whose fit needs no help, and for a wide QRS, whose start says nothing."""
    is_narrow = beat.qrs_end_ms - beat.qrs_onset_ms < _WIDEST_QRS_MS
    if beat.leads.unipolar or not is_narrow or "sinus" not in heart.prior.kinds:
        return None
    return _learnt(heart).weigh(beat)
