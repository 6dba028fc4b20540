"""Muon: momentum made orthogonal, which trains the hidden layers in far fewer steps than Adam.

torch's own version works in bfloat16, which most CPUs only emulate.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.9
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
_ITERATIONS = 3
# Large matrices are made orthogonal in blocks of rows, which is quicker and learns as well.
_BLOCK_ROWS = 64
# Gives steps of the size of Adam's, so that one learning rate serves both.
_ADAM_STEP = 0.2


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(matrices, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for matrix in group["params"]:
                state = self.state[matrix]
                if not state:
                    state["momentum"] = torch.zeros_like(matrix)
                state["momentum"].lerp_(matrix.grad, 1 - _MOMENTUM)
                direction = orthogonalised(matrix.grad.lerp(state["momentum"], _MOMENTUM))
                matrix.mul_(1 - group["lr"] * group["weight_decay"])
                matrix.sub_(direction, alpha=group["lr"] * _ADAM_STEP * max(matrix.shape) ** 0.5)


def orthogonalised(matrix: Tensor) -> Tensor:
    """Returns the matrix with all but its least singular values brought near to 1."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    linear, cubic, quintic = _NEWTON_SCHULZ
    rows, columns = matrix.shape
    blocks = matrix.reshape(-1, rows if rows % _BLOCK_ROWS else _BLOCK_ROWS, columns)
    gram = blocks @ blocks.mT
    size = gram.norm(dim=(1, 2), keepdim=True) + 1e-20
    # Each iteration mixes the rows, so it needs only small square matrices until the end.
    identity = torch.eye(gram.shape[1], device=gram.device)
    gram, mixing = gram / size, identity * size.rsqrt()
    for iteration in range(1, _ITERATIONS + 1):
        factor = torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic) + linear * identity
        mixing = factor @ mixing
        if iteration < _ITERATIONS:
            gram = factor @ gram @ factor
    return (mixing @ blocks).view(rows, columns)
