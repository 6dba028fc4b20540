"""Beats sampled from a trained network's decoder, with no ECG."""

import numpy as np
import torch

from cardio_ib_app.anatomy.model import Grid
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.progress import Progress, Update, silent
from cardio_ib_app.inverse.network.model import Model
from cardio_ib_app.inverse.network.svs import network_on

_BATCH_SIZE = 16


def draw_codes(model: Model, count: int, seed: int) -> Array:
    """Draws from the prior or, if the network has none, from a Gaussian fitted to its codes."""
    mean, covariance = model.code_mean, model.code_covariance
    if model.settings.variant.stochastic:
        mean, covariance = np.zeros_like(mean), np.eye(len(mean))
    return np.random.default_rng(seed).multivariate_normal(mean, covariance, count, method="eigh")


@torch.no_grad()
def synthesise(
    model: Model, grid: Grid, count: int, seed: int = 0, progress: Progress = silent
) -> Array:
    """Returns u as beats × nodes × frames, stored from 0 to 255 as training beats are."""
    decoder = network_on(model, grid).decoder
    codes = torch.tensor(draw_codes(model, count, seed), dtype=torch.float32)
    tmp = np.empty((count, grid.node_count, len(model.frames_ms)), np.uint8)
    for start in range(0, count, _BATCH_SIZE):
        progress(Update("Sampling the network", start / count))
        batch = slice(start, start + _BATCH_SIZE)
        tmp[batch] = (255 * decoder.expected(codes[batch], slice(None))).round().mT.numpy()
    return tmp
