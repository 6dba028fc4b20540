import math

import pytest
import torch
from torch.distributions import Bernoulli, Normal

from cardio_ib_app.inverse.network import Decoded, Svs, bottleneck_loss
from cardio_ib_app.inverse.optimiser import orthogonalised


def test_the_loss_is_the_likelihood_plus_beta_times_the_divergence():
    tmp = torch.ones(1, 5, 3)
    certain = Bernoulli(logits=torch.full((1, 3), 50.0))
    decoded = Decoded(certain, Normal(tmp - 0.1, 0.2))
    latent = Normal(torch.full((1, 4), 2.0), torch.full((1, 4), 0.5))
    misfit = 5 * (0.5 * (0.1 / 0.2) ** 2 + math.log(0.2 * math.sqrt(2 * math.pi)))
    divergence = 4 * (0.5 * (2**2 + 0.5**2 - 1) - math.log(0.5))
    found = bottleneck_loss(tmp, torch.ones(1, 3), decoded, latent, beta=0.25)
    assert found.item() == pytest.approx(misfit + 0.25 * divergence, abs=1e-4)


def test_frames_that_were_not_recorded_have_no_say():
    torch.manual_seed(0)
    encoder, ecg = Svs(modes=4, frames=12, nodes=5).encoder, torch.randn(2, 12, 4)
    recorded = (torch.arange(12) < 7).expand(2, 12)
    late, early = (ecg + (torch.arange(12) == frame)[:, None] for frame in (9, 2))
    code = encoder(ecg, recorded).mean
    assert torch.equal(encoder(late, recorded).mean, code)
    assert not torch.allclose(encoder(early, recorded).mean, code)


@pytest.mark.parametrize("shape", [(8, 40), (40, 8)])
def test_a_step_keeps_the_gradients_directions_and_evens_their_sizes(shape):
    torch.manual_seed(0)
    left, _, right = torch.linalg.svd(torch.randn(shape), full_matrices=False)
    sizes = left.T @ orthogonalised(left * torch.logspace(0, -1, 8) @ right) @ right.T
    torch.testing.assert_close(sizes, sizes.diag().diag(), atol=1e-4, rtol=0)
    assert 0.6 < sizes.diag().min() <= sizes.diag().max() < 1.25
