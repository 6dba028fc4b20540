"""Setting up a `SignatureHead`, from the transfer matrix and the training beats' scars."""

from dataclasses import dataclass

import torch
from torch import Tensor

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.inverse.network.scar_heads import BLUR_MM, SignatureHead

_ERROR = 0.2
"""How well the network is expected to know a signature, against its usual size."""
_SCARS = 512
_STEPS = 800
_NODES_PER_STEP = 4096
_LEARNING_RATE = 0.03


@dataclass(frozen=True, eq=False)
class Signatures:
    of_nodes: Tensor
    """Nodes × modes: what each node adds to a signature, if it is scar."""
    unit_mv: Tensor
    """Each mode's unit, in which the training scars' signatures are about 1."""

    @classmethod
    def of(cls, transfer_mv: Tensor, living: Tensor) -> "Signatures":
        """Takes the ECG of u = 1 as nodes × modes, and `living` as beats × nodes."""
        unit_mv = ((~living).float() @ transfer_mv).square().mean(dim=0).sqrt()
        return cls(transfer_mv / unit_mv, unit_mv)


def fit_signature_head(
    head: SignatureHead, signatures: Signatures, living: Tensor, nodes_mm: Array
) -> None:
    """Fixes all of the head but its first layer, which is trained with the network."""
    _back_project(head, signatures.of_nodes, torch.tensor(nodes_mm, dtype=torch.float32))
    living = living[:_SCARS].float()
    true = (1 - living) @ signatures.of_nodes
    evidence = head.evidence(true + _ERROR * torch.randn_like(true)).flatten(0, 1)
    optimiser = torch.optim.Adam(head.judge.parameters())
    for step in range(_STEPS):
        optimiser.param_groups[0]["lr"] = _LEARNING_RATE * (1 - step / _STEPS)
        rows = torch.randint(len(evidence), (_NODES_PER_STEP,))
        loss = torch.nn.functional.binary_cross_entropy_with_logits(
            head.judge(evidence[rows])[:, 0], living.view(-1)[rows]
        )
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
    head.judge.requires_grad_(False)


def _back_project(head: SignatureHead, of_nodes: Tensor, nodes_mm: Tensor) -> None:
    """Sets the head's buffers to the posterior under a smooth Gaussian prior, for each blur."""
    count = of_nodes.shape[1]
    for index, blur_mm in enumerate(BLUR_MM):
        blurred = torch.cat(
            [
                torch.exp(-(torch.cdist(some_mm, nodes_mm) / (2 * blur_mm)).square().clamp(max=30))
                @ of_nodes
                for some_mm in nodes_mm.split(1024)
            ]
        )
        blurred *= count / (of_nodes.T @ blurred).trace()
        precision = torch.linalg.inv(of_nodes.T @ blurred + _ERROR**2 * torch.eye(count))
        head.precision[index] = precision
        head.back_projection[:, index] = blurred @ precision
        head.visibility[:, index] = (blurred @ precision * blurred).sum(dim=1).sqrt()
