"""How far an ECG is from simulated ones, for the trust check."""

from dataclasses import dataclass

import numpy as np

from cardio_ib_app.core.arrays import Array, normalised
from cardio_ib_app.inverse.lead_modes import LeadModes, on_frames
from cardio_ib_app.inverse.network.model import EcgSample, Model
from cardio_ib_app.signals.recording import Beat
from cardio_ib_app.synthesis.beat_sets import FRAMES_MS
from cardio_ib_app.synthesis.library import VALIDATION_BEATS
from cardio_ib_app.synthesis.recipe import Recipe

_TRAINING_BEATS = 1024
_FRAME_STRIDE = 2
_MODES = 12
_WHITENING = 0.3
# Quiet frames are raised, so that the ST segment and the T wave's timing count beside the QRS.
_COMPRESSION = 0.5
_QUIET = 0.05
_QRS_MS = 120.0
_NEIGHBOURS = 16
_RIDGE = 0.02
_BYTE = 127


@dataclass(frozen=True, eq=False)
class ReferenceEcgs:
    """The outlines of an anatomy's simulated ECGs. They also serve a beat that lacks some leads."""

    lead_names: tuple[str, ...]
    modes: LeadModes
    sample: EcgSample

    @classmethod
    def of_model(cls, model: Model) -> "ReferenceEcgs":
        modes = LeadModes(model.lead_modes, model.mode_sizes)
        return cls(model.subject.leads.names, modes, model.ecgs)

    def novelty_percentile(self, beat: Beat) -> float:
        """Returns the share of held-out ECGs, in %, that are nearer the others than this beat is.

        All are cut to the frames that the beat covers.
        """
        sample, modes = self.sample, self.modes.for_leads(self.lead_names, beat.leads.names)
        ecg_mv, recorded = on_frames(beat, sample.frames_ms)
        scores, maps = modes.likeliest_scores(beat.leads, ecg_mv), beat.leads.referenced(modes.maps)
        outline = _outlines(ecg_mv[None], scores[None], maps, modes.sizes, sample.frames_ms)
        weights = np.sqrt(np.gradient(sample.frames_ms))[:, None] * recorded[:, None]

        def unit_vectors(outlines: Array) -> Array:
            return normalised((outlines * weights).reshape(len(outlines), -1).astype(np.float32))

        queries = np.vstack([unit_vectors(outline), unit_vectors(sample.held_out)])
        own, *held_out = _distances(queries, unit_vectors(sample.training))
        return float(100 * np.mean(np.less(held_out, own)))


def sample_ecgs(ecgs_mv: Array, modes: LeadModes, recipe: Recipe) -> EcgSample:
    """Outlines ECGs given as beats × views × leads × frames. The first are held out, with noise."""
    frames_ms = FRAMES_MS[::_FRAME_STRIDE]
    ecgs_mv = ecgs_mv[: VALIDATION_BEATS + _TRAINING_BEATS, 0, :, ::_FRAME_STRIDE]
    held_out_mv, training_mv = np.split(ecgs_mv.astype(np.float32), [VALIDATION_BEATS])
    random = np.random.default_rng(0)
    noise = random.normal(size=held_out_mv.shape) + random.normal(size=held_out_mv[..., :1].shape)
    size_mv = np.sqrt(np.mean(held_out_mv**2, axis=(1, 2), keepdims=True))
    held_out_mv += noise * size_mv / 10 ** (random.uniform(*recipe.noise_db, size_mv.shape) / 20)

    def in_bytes(some_mv: Array) -> Array:
        outlines = _outlines(some_mv, modes.scores(some_mv), modes.maps, modes.sizes, frames_ms)
        peaks = np.abs(outlines).max(axis=(1, 2), keepdims=True)
        return np.asarray(np.rint(_BYTE * outlines / (peaks + 1e-30)), np.int8)

    return EcgSample(frames_ms, in_bytes(training_mv), in_bytes(held_out_mv))


def _outlines(ecgs_mv: Array, scores: Array, maps: Array, sizes: Array, frames_ms: Array) -> Array:
    """Returns each frame's leading scores, the size of what they leave out, and its whole size."""
    scores, maps, gains = scores[..., :_MODES], maps[:, :_MODES], sizes[:_MODES] ** -_WHITENING
    rest = np.linalg.norm(ecgs_mv.mT - scores @ maps.T, axis=2, keepdims=True)
    features = np.concatenate([scores * gains, rest * gains[-1]], axis=2)
    loudness = np.linalg.norm(features, axis=2, keepdims=True)
    peak = loudness[:, frames_ms < _QRS_MS].max(axis=1, keepdims=True) + 1e-30
    features = np.concatenate([features, loudness], axis=2) / peak
    return np.asarray(features * (loudness / peak + _QUIET) ** -_COMPRESSION)


def _distances(queries: Array, training: Array) -> Array:
    """Returns the distance from each unit vector to the best blend of its nearest neighbours.

    A sample is too sparse for the nearest alone to tell a new beat from a strange one.
    """
    cosines = queries @ training.T
    nearest = np.argpartition(-cosines, _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]
    neighbours = training[nearest]
    gram = neighbours @ neighbours.mT + _RIDGE * np.eye(_NEIGHBOURS, dtype=np.float32)
    shares = np.linalg.solve(gram, np.take_along_axis(cosines, nearest, axis=1)[..., None])
    return np.asarray(np.linalg.norm(queries - (shares.mT @ neighbours)[:, 0], axis=1))
