"""All that changes as a network trains, so that a run can stop and go on exactly."""

from typing import Protocol

import numpy as np
import torch

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.inverse.network.architecture import Svs
from cardio_ib_app.inverse.network.curves import Curves
from cardio_ib_app.inverse.network.optimiser import Muon

_WEIGHT_DECAY = 0.1
_CURVE_POINTS = 200


class Checkpoint(Protocol):
    def load(self) -> dict[str, Array] | None: ...

    def save(self, arrays: dict[str, Array]) -> None: ...


class TrainingState:
    def __init__(self, network: Svs, rate: float) -> None:
        self._network = network
        self._optimisers = _optimisers(network, rate)
        self.step = 0
        self.best_error = np.inf
        self.best_weights: dict[str, torch.Tensor] = {}
        self.validations_since_best = 0
        self._losses: list[float] = []
        self._held_out: list[tuple[int, float]] = []

    def advance(self, rate: float, loss: float) -> None:
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
        self.step += 1
        self._losses.append(loss)

    def note_validation(self, error: float) -> None:
        self._held_out.append((self.step, error))
        self.validations_since_best += 1
        if error < self.best_error:
            self.best_error, self.validations_since_best = error, 0
            self.best_weights = {name: w.clone() for name, w in self._network.state_dict().items()}

    def curves(self, steps: int) -> Curves:
        """Returns the curves so far. In a long run, each point of the loss averages some steps."""
        stride = max(steps // _CURVE_POINTS, 1)
        losses = self._losses[: self.step - self.step % stride]
        means = np.reshape(losses, (-1, stride)).mean(axis=1)
        ends = range(stride, self.step + 1, stride)
        return Curves(steps, tuple(zip(ends, means.tolist(), strict=True)), tuple(self._held_out))

    def snapshot(self) -> dict[str, Array]:
        tensors = {
            "random": torch.get_rng_state(),
            **{f"now/{name}": weight for name, weight in self._network.state_dict().items()},
            **{f"best/{name}": weight for name, weight in self.best_weights.items()},
            **{
                f"optimiser{number}/{parameter}/{name}": value
                for number, optimiser in enumerate(self._optimisers)
                for parameter, values in optimiser.state_dict()["state"].items()
                for name, value in values.items()
            },
        }
        counters = np.array([self.step, self.validations_since_best, self.best_error])
        history = {"losses": np.array(self._losses), "held_out": np.array(self._held_out)}
        arrays = {name: t.cpu().numpy().copy() for name, t in tensors.items()}
        return {"counters": counters} | history | arrays

    def restore(self, arrays: dict[str, Array]) -> None:
        def part(prefix: str) -> dict[str, torch.Tensor]:
            return {
                name.removeprefix(prefix): torch.tensor(array)
                for name, array in arrays.items()
                if name.startswith(prefix)
            }

        step, since_best, self.best_error = arrays["counters"].tolist()
        self.step, self.validations_since_best = int(step), int(since_best)
        self._losses = arrays["losses"].tolist()
        self._held_out = [(int(step), error) for step, error in arrays["held_out"].tolist()]
        torch.set_rng_state(torch.tensor(arrays["random"]))
        self._network.load_state_dict(part("now/"))
        self.best_weights = part("best/")
        for number, optimiser in enumerate(self._optimisers):
            saved = optimiser.state_dict()
            parameters = saved["param_groups"][0]["params"]
            saved["state"] = {index: part(f"optimiser{number}/{index}/") for index in parameters}
            optimiser.load_state_dict(saved)


def _optimisers(network: Svs, rate: float) -> list[torch.optim.Optimizer]:
    """Returns Muon for the hidden matrices, and Adam for the biases and the large read-outs."""
    others = {name: p for name, p in network.named_parameters() if p.requires_grad}
    names = [name for name, p in others.items() if p.ndim == 2 and not Svs.is_read_out(name)]
    hidden = [others.pop(name) for name in names]
    return [
        Muon(hidden, rate, weight_decay=_WEIGHT_DECAY),
        torch.optim.AdamW(others.values(), rate, weight_decay=0.02, fused=True),
    ]
