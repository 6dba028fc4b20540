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
from cardio_ib_app.heart_model.beat import ModelBeat
from cardio_ib_app.heart_model.blocks.scar import LOG_RADIUS_SD, ScarBall
from cardio_ib_app.heart_model.rhythms import RHYTHMS
from cardio_ib_app.inverse.fit.setup import FitSetup
from cardio_ib_app.inverse.lead_modes import on_frames
from cardio_ib_app.signals.recording import Beat
from cardio_ib_app.synthesis.recipe import ONSET_ERROR_MS, onset_ms

_WIDEST_QRS_MS = 120.0
_TERRITORIES = ((7, 8, 13, 14, 17), (4, 9, 10, 15), (5, 11, 12, 16))
"""The segments at the centre of an infarct of each coronary artery."""
_SINUS = replace(
    RHYTHMS["sinus"], muscle_m_per_s=(0.85, 0.47), layers_m_per_s=(1.0, 1.0), variation=0.2
)
"""A brisker and steadier start than the fit's own tells real infarcts from normal hearts better."""
_BEATS = 2400
_VIEWS = 3
_CHUNK = 100
_FRAMES_MS = np.arange(-12.0, 100.0, 4.0)
_EARLY_MS = np.arange(0.0, 42.0, 6.0)
"""A Q wave is judged at these times. What follows varies too much between healthy hearts."""
_COMPRESSION = 12.0
"""A small wave's sign matters more than a large one's height."""
_VARIATION = 0.8
_GAIN_SD = 0.15
_NOISE = 0.07
_RANDOM_FEATURES = 500
_RIDGE = 30.0
_PRIOR_LOG_ODDS = -0.5


@dataclass(frozen=True, eq=False)
class ScarEvidence:
    """How likely an old infarct is, and where it would lie."""

    log_odds: float
    node_probability: Array
    """Each node's chance of being scar, if there is any."""


class QWaveRegression:
    """A ridge regression from the start of a QRS to scar, on random nonlinear features."""

    def __init__(self, setup: FitSetup) -> None:
        self._setup, self._has_limbs = setup, setup.leads.names[:2] == ("I", "II")
        chunks = list(map_in_threads(self._simulate, range(_BEATS // _CHUNK)))
        outlines, scars = (np.concatenate(part) for part in zip(*chunks, strict=True))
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

    def weigh(self, beat: Beat) -> ScarEvidence:
        outline = self._outline(on_frames(beat, _FRAMES_MS)[0], 0.0)
        expected = self._features(outline[None])[0] @ self._weights
        where = expected.clip(1e-4, None)
        where = (where * self._usual_share / where.mean()).clip(0, 1).astype(np.float32)
        return ScarEvidence(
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

    def _simulate(self, chunk: int) -> tuple[Array, Array]:
        """Returns beats × views × features, and beats × nodes of scar. Half the beats have none."""
        setup, random = self._setup, np.random.default_rng([1, chunk])
        to_leads = np.linalg.pinv(setup.channels)
        outlines, scars = [], []
        for index in range(_CHUNK):
            scar = []
            if index % 2 == 0:
                centre_mm, size = self._draw_centre_mm(random), random.normal(0.6, 0.8)
                scar = [ScarBall.around(centre_mm, "healed", LOG_RADIUS_SD * size)]
            parameters = _SINUS.parameters().drawn(random, _VARIATION)
            beat = ModelBeat(setup.heart, parameters.with_blocks(*scar))
            upstroke = beat.upstroke(_FRAMES_MS)
            for geometry in [setup.geometry.drawn(random, _VARIATION) for _ in range(_VIEWS)]:
                moved = beat.with_same_wave(beat.parameters.with_blocks(geometry))
                gains = np.exp(random.normal(0, _GAIN_SD, (len(to_leads), 1)))
                ecg = gains * (to_leads @ (setup.usual_fields.matrix(moved).T @ upstroke))
                error_ms = random.normal(0, ONSET_ERROR_MS)
                outlines.append(random.normal(self._outline(ecg, error_ms), _NOISE))
            scars.append(beat.state.scar)
        return np.reshape(outlines, (_CHUNK, _VIEWS, -1)), np.array(scars)

    def _draw_centre_mm(self, random: np.random.Generator) -> Array:
        anatomy = self._setup.anatomy
        territory = _TERRITORIES[random.integers(len(_TERRITORIES))]
        present = np.intersect1d(territory, anatomy.coordinates.segment)
        segment = random.choice(present if len(present) else anatomy.coordinates.sector)
        return self._setup.heart.on_muscle(random.normal(segment_centre_mm(anatomy, segment), 7.0))


@lru_cache(maxsize=2)
def _learnt(setup: FitSetup) -> QWaveRegression:
    return QWaveRegression(setup)


def q_wave_evidence(setup: FitSetup, beat: Beat) -> ScarEvidence | None:
    """Returns None for a vest, which needs no help, or a wide QRS, whose start says nothing."""
    is_narrow = beat.qrs_end_ms - beat.qrs_onset_ms < _WIDEST_QRS_MS
    if beat.leads.unipolar or not is_narrow or "sinus" not in setup.rhythms:
        return None
    return _learnt(setup).weigh(beat)
