"""How flat a network's squared error is over its latent space."""

from collections.abc import Callable
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from cardio_ib_app.core.arrays import resampled
from cardio_ib_app.inverse.network import svs
from cardio_ib_app.inverse.network.model import Model
from cardio_ib_app.simulation.monodomain.aliev_panfilov import AMPLITUDE_MV, REST_MV
from cardio_ib_app.studies.runner.beat_sets import BeatSet

_BEATS = 64
_NODES = 512


def latent_derivatives(model: Model, test_set: BeatSet, device: str) -> dict[str, float]:
    """Returns the mean sizes of the derivatives over the test beats, each at its own code."""
    grid = test_set.order.anatomy.grid
    network, nodes = svs.network_on(model, grid), slice(0, None, max(grid.node_count // _NODES, 1))
    spread = torch.tensor(model.code_covariance.diagonal() ** 0.5, dtype=torch.float32)
    sizes = []
    for beat, truth in islice(test_set.beats(device), _BEATS):
        true_mv = resampled(truth.fields["tmp_mv"][nodes], truth.time_ms, model.frames_ms)
        true_u = torch.tensor((true_mv.T - REST_MV) / AMPLITUDE_MV)

        def error(codes: Tensor, true_u: Tensor = true_u) -> Tensor:
            return (network.decoder.expected(codes, nodes) - true_u).square().mean(dim=(1, 2))

        sizes.append(derivative_sizes(error, svs.encode(model, network, beat).mean[0], spread))
    first, mixed = np.mean(sizes, axis=0).tolist()
    return {"first_derivative": first, "mixed_second_derivative": mixed}


def derivative_sizes(
    error: Callable[[Tensor], Tensor], code: Tensor, spread: Tensor
) -> tuple[float, float]:
    """Returns the norms of the gradient and the off-diagonal Hessian, in units of `spread`.

    They are norms and not means, so that axes which a network leaves unused do not flatter it.
    """
    # A copy of the code for each axis gives all the Hessian's rows in one pass.
    steps = torch.zeros(len(code), len(code), requires_grad=True)
    # oneDNN's LSTM has no second derivative.
    with torch.backends.mkldnn.flags(enabled=False):
        errors = error(code + spread * steps)
        gradients = torch.autograd.grad(errors.sum(), steps, create_graph=True)[0]
        hessian = torch.autograd.grad(gradients.trace(), steps)[0]
    return float(gradients[0].detach().norm()), float(hessian.fill_diagonal_(0).norm())
