import math

import pytest
import torch
from torch.distributions import Normal

from cardio_ib_app.inverse.network.architecture import Svs, bottleneck_loss
from cardio_ib_app.inverse.network.optimiser import orthogonalised
from cardio_ib_app.inverse.network.scar_heads import NodeHead, SignatureHead


def test_the_loss_is_the_likelihood_plus_beta_times_the_divergence():
    tmp, living = torch.ones(1, 5, 4), torch.tensor([[1.0, 1, 1, 0]])
    excited = Normal(tmp - torch.tensor([0.1, 0.1, 0.1, 9]), 0.2)
    latent = Normal(torch.full((1, 4), 2.0), torch.full((1, 4), 0.5))
    of_wave = 3 / 4 * (0.5 * (0.1 / 0.2) ** 2 + math.log(0.2 * math.sqrt(2 * math.pi)))
    divergence = 4 * (0.5 * (2**2 + 0.5**2 - 1) - math.log(0.5))
    found = bottleneck_loss(tmp, living, excited, torch.tensor([-0.7]), latent, beta=0.25)
    assert found.item() == pytest.approx(5 * (of_wave + 0.7) + 0.25 * divergence, abs=1e-4)


def test_the_loss_has_the_gradients_of_torchs_own_likelihood():
    torch.manual_seed(0)
    tmp, living = torch.rand(2, 5, 4), torch.tensor([[1.0, 1, 1, 0], [0, 1, 0, 1]])
    mean, spread = ((0.15 + torch.rand(2, 5, 4)).requires_grad_() for _ in range(2))
    excited, latent = Normal(mean, spread), Normal(torch.zeros(2, 3), 1.0)
    found = bottleneck_loss(tmp, living, excited, torch.zeros(2), latent, beta=0)
    wanted = -(excited.log_prob(tmp).sum(dim=1) * living).mean()
    torch.testing.assert_close(found, wanted)
    torch.testing.assert_close(*(torch.autograd.grad(it, (mean, spread)) for it in (found, wanted)))


def test_the_scar_terms_are_a_bernoulli_and_a_gaussian_likelihood():
    by_node, by_signature, code = NodeHead(3, 2), SignatureHead(3, 2, 2), torch.ones(1, 3)
    for layer in (by_node.living, by_signature.signature):
        layer.weight.data.zero_()
        layer.bias.data = torch.tensor([math.log(3), 0])
    found = by_node.log_prob(code, torch.tensor([[0.0, 1]]))
    assert found.item() == pytest.approx(6 * (math.log(1 / 4) + math.log(1 / 2)) / 2)
    found = by_signature.log_prob(code, torch.tensor([[math.log(3), 2]]))
    assert found.item() == pytest.approx(-0.3 * (0 + 2**2) / 2)


@pytest.mark.parametrize("last_code", [False, True])
def test_only_svs_l_ignores_the_earlier_hidden_codes(last_code):
    squeeze = Svs(modes=4, frames=12, nodes=5, last_code=last_code).encoder.squeeze
    codes = torch.randn(1, 4, 80 if last_code else 32, requires_grad=True)
    squeeze(codes)[0, 0].backward()
    assert codes.grad[0].any(dim=1).tolist() == [not last_code] * 3 + [True]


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


def test_a_step_is_three_newton_schulz_iterations_on_each_block_of_rows():
    torch.manual_seed(0)
    gradient = torch.randn(128, 8) @ torch.randn(8, 200) + 0.1 * torch.randn(128, 200)
    left, sizes, right = torch.linalg.svd(gradient.view(2, 64, 200), full_matrices=False)
    sizes = sizes / sizes.norm(p=4, dim=1, keepdim=True)
    for _ in range(3):
        sizes = 3.4445 * sizes - 4.775 * sizes**3 + 2.0315 * sizes**5
    wanted = (left * sizes[:, None] @ right).view(128, 200)
    torch.testing.assert_close(orthogonalised(gradient), wanted, atol=1e-4, rtol=0)
