"""Two ways from w to the chance that each node lives. Scar does not change within a beat."""

import torch
from torch import Tensor, nn
from torch.distributions import Bernoulli

BLUR_MM = (5.0, 10.0, 16.0)

# Counted once a frame, scar is too small a part of the likelihood to be learnt in a few minutes.
_NODE_WEIGHT = 6.0
_SIGNATURE_WEIGHT = 0.3


class NodeHead(nn.Module):
    """Each node has its own weights, so it can only be called scar if training had scar there."""

    def __init__(self, latent_size: int, nodes: int) -> None:
        super().__init__()
        self.features = nn.Sequential(nn.Linear(latent_size, 256), nn.ReLU(), nn.Linear(256, 64))
        self.living = nn.Linear(64, nodes)

    def forward(self, latent: Tensor) -> Tensor:
        """Returns the logit of each node's being alive, as beats × nodes."""
        return self.living(self.features(latent))

    def log_prob(self, latent: Tensor, living: Tensor) -> Tensor:
        chances = Bernoulli(logits=self(latent), validate_args=False)
        return _NODE_WEIGHT * chances.log_prob(living).mean(dim=1)


class SignatureHead(nn.Module):
    """w gives the scar's signature, which is the ST map that it causes, and H says where that is.

    One small network judges every node, so what it learns holds where training had no scar.
    """

    back_projection: Tensor
    """Nodes × blurs × modes: the likeliest scar for a signature, at each blur."""
    visibility: Tensor
    """Nodes × blurs: the spread of that estimate."""
    precision: Tensor
    """Blurs × modes × modes: the precision of the signatures that each blur expects."""

    def __init__(self, latent_size: int, nodes: int, modes: int) -> None:
        super().__init__()
        blurs = len(BLUR_MM)
        self.signature = nn.Linear(latent_size, modes)
        self.judge = nn.Sequential(nn.Linear(4 * blurs, 32), nn.ReLU(), nn.Linear(32, 1))
        self.register_buffer("back_projection", torch.zeros(nodes, blurs, modes))
        self.register_buffer("visibility", torch.ones(nodes, blurs))
        self.register_buffer("precision", torch.zeros(blurs, modes, modes))

    def forward(self, latent: Tensor) -> Tensor:
        return self.judge(self.evidence(self.signature(latent)))[..., 0]

    def log_prob(self, latent: Tensor, signature: Tensor) -> Tensor:
        """Returns the signature's Gaussian log-likelihood, up to a constant."""
        errors = self.signature(latent) - signature
        return -_SIGNATURE_WEIGHT * errors.square().mean(dim=1)

    def evidence(self, signatures: Tensor) -> Tensor:
        """Returns beats × nodes × features: the estimate and cosine, each also less its peak."""
        estimates = torch.einsum("bm,nsm->bns", signatures, self.back_projection)
        powers = torch.einsum("bm,smk,bk->bs", signatures, self.precision, signatures)
        cosines = estimates / self.visibility * (powers.abs()[:, None] + 1e-6).rsqrt()
        both = 5 * torch.cat([estimates, cosines], dim=2)
        return torch.cat([both, both - both.amax(dim=1, keepdim=True)], dim=2)
