"""What the general network learns from: beats with their ECGs and their truth, at a few nodes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.inverse.general.projection import HeartFrame, Projection

VIEWS = 3
"""Each beat is recorded this many times, with other leads, noise and errors of geometry."""
NODES = 128
TMP_NODES = 32
"""The whole action potential is kept for only the first so many of the nodes."""

Examples = dict[str, Array]
"""Each array of `example` has a row for each beat."""


@dataclass(frozen=True, eq=False)
class TrueBeat:
    """What happened in a heart. Times count from the QRS onset."""

    activation_ms: Array
    excitation: Array
    """This is u in living muscle, as nodes × `FRAMES_MS`."""
    scar: Array
    """This is each node's probability of scar, if there is any."""
    kinds: tuple[float, float]
    """These are the probabilities of a healed and of a resting scar, or NaN if one is not known."""
    rhythms: Array
    """This is the probability of each of the reader's classes."""
    focus_node: int | None


@dataclass(frozen=True, eq=False)
class View:
    """One recording of a beat."""

    projection: Projection
    is_stand_in: bool
    ecg_mv: Array


def example(
    frame: HeartFrame, beat: TrueBeat, views: Sequence[View], random: np.random.Generator
) -> dict[str, Array]:
    nodes = random.choice(len(frame.places), NODES, replace=False)
    halves = {
        "moments": [view.projection.moments(view.ecg_mv) for view in views],
        "context": [view.projection.context(view.is_stand_in) for view in views],
        "places": frame.places[nodes],
        "activation_ms": beat.activation_ms[nodes],
        "scar": beat.scar[nodes],
        "kinds": beat.kinds,
        "rhythms": beat.rhythms,
        "focus_place": frame.places[beat.focus_node or 0],
        "has_focus": beat.focus_node is not None,
    }
    tmp = np.clip(255 * beat.excitation[nodes[:TMP_NODES]] + 0.5, 0, 255).astype(np.uint8)
    return {name: np.array(values, np.float16) for name, values in halves.items()} | {"tmp": tmp}


def stacked(rows: Sequence[dict[str, Array]]) -> Examples:
    return {name: np.stack([row[name] for row in rows]) for name in rows[0]}
