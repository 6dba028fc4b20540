"""The shuffle distance matrix against vectorised NumPy."""

import time

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.memory import peak_gb
from cardio_ib_app.core.progress import Progress, Update
from cardio_ib_app.workflows.assess import assess

_COUNTS = (300, 1000)
_SIDE_PX = 64
_RADIUS_PX = 2
_BLOCK = 32
"""NumPy is quickest on a block of images that stays in the cache."""


def measure_shuffle(progress: Progress) -> dict[str, float]:
    random = np.random.default_rng(0)
    training, syntheses = (random.random((n, _SIDE_PX, _SIDE_PX), np.float32) for n in _COUNTS)
    # Compiling happens once for an installation.
    assess(training[:1], syntheses[:1], _RADIUS_PX)
    started = time.perf_counter()
    distances = assess(training, syntheses, _RADIUS_PX).distances
    matrix_s, matrix_gb = time.perf_counter() - started, peak_gb()

    started = time.perf_counter()
    reference = _with_numpy(training, syntheses, progress)
    numpy_s = time.perf_counter() - started
    return {
        "pairs": distances.size,
        "matrix_s": matrix_s,
        "peak_gb": matrix_gb,
        "numpy_s": numpy_s,
        "speedup": numpy_s / matrix_s,
        "largest_disagreement": float(np.abs(distances - reference).max()),
    }


def _with_numpy(training: Array, syntheses: Array, progress: Progress) -> Array:
    reach, side = _RADIUS_PX, _SIDE_PX
    windows = [
        np.s_[..., down : down + side, across : across + side]
        for down, across in np.ndindex(2 * reach + 1, 2 * reach + 1)
        if np.hypot(down - reach, across - reach) <= reach
    ]

    def one_way(sources: Array, padded_targets: Array) -> Array:
        least, gaps = np.abs(sources - padded_targets[windows[0]]), None
        for window in windows[1:]:
            gaps = np.subtract(sources, padded_targets[window], out=gaps)
            np.minimum(least, np.abs(gaps, out=gaps), out=least)
        return np.asarray(least.mean(axis=(1, 2)))

    margins = [(0, 0), (reach, reach), (reach, reach)]
    padded_training, padded = (np.pad(stack, margins, "edge") for stack in (training, syntheses))
    distances = np.empty((len(training), len(syntheses)))
    for row, (image, padded_image) in enumerate(zip(training, padded_training, strict=True)):
        progress(Update("Timing NumPy", row / len(training)))
        for start in range(0, len(syntheses), _BLOCK):
            block = slice(start, start + _BLOCK)
            there, back = one_way(image, padded[block]), one_way(syntheses[block], padded_image)
            distances[row, block] = (there + back) / 2
    return distances
