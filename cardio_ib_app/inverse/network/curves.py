"""How a network's errors fell as it trained."""

from dataclasses import dataclass

from cardio_ib_app.core.progress import Update

Points = tuple[tuple[int, float], ...]
"""A curve, as pairs of a training step and a value."""


@dataclass(frozen=True)
class Curves:
    steps: int
    """The number of steps planned. Training stops sooner if the held-out error no longer falls."""
    loss: Points
    """The loss on the training beats, in nats per beat."""
    held_out_mse: Points
    """The mean squared error of u, from 0 to 1, on beats that are not trained on."""


@dataclass(frozen=True)
class TrainingUpdate(Update):
    curves: Curves | None = None
    """The curves from the first step on, so that an observer may join late."""
