"""How a network's errors fell as it trained."""

from dataclasses import dataclass

from cardio_ib_app.core.progress import Update

Points = tuple[tuple[int, float], ...]
"""Steps, each with a value."""


@dataclass(frozen=True)
class Curves:
    steps: int
    """Those planned. Training stops sooner if the held-out error no longer falls."""
    loss: Points
    """On the training beats, in nats a beat."""
    held_out_mse: Points
    """Of the TMP scaled from 0 to 1, on beats that are never learnt from."""


@dataclass(frozen=True)
class TrainingUpdate(Update):
    curves: Curves | None = None
    """From the first step, so that an observer may join late."""
