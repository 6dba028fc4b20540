"""Shuffle distances, specificity and generalisation, for anyone's images or mesh maps."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from cardio_ib_app.analysis.generative.neighbourhoods import Neighbourhood
from cardio_ib_app.analysis.generative.shuffle import difference, distance_matrix
from cardio_ib_app.analysis.generative.specificity import Assessment
from cardio_ib_app.analysis.generative.stacks import Crop, Stack, as_numbers
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress, silent
from cardio_ib_app.files.stacks import read_stack

MOST_PAIRS = 100_000_000


def shuffle_difference(
    first: ArrayLike,
    second: ArrayLike,
    radius: float,
    *,
    symmetric: bool = True,
    nodes_mm: ArrayLike | None = None,
    crop: Crop | None = None,
    resize: Sequence[int] | None = None,
) -> Array:
    """Each value's least absolute difference from those of `second` within `radius` of it.

    The symmetric form is the mean of both directions. The items are 2-D or 3-D images, with the
    radius in pixels; or, with `nodes_mm`, maps or nodes × frames on a mesh, with the radius in mm.
    Images are first cut to `crop`, a (start, stop) for each axis, then resized to `resize`.
    """
    named = {"The first item": first, "The second item": second}
    alone = [(name, as_numbers(name, item)[None]) for name, item in named.items()]
    firsts, seconds, near = _matched(alone, radius, nodes_mm, crop, resize)
    return difference(firsts[0], seconds[0], near, symmetric)


def shuffle_distance(
    first: ArrayLike,
    second: ArrayLike,
    radius: float,
    *,
    symmetric: bool = True,
    nodes_mm: ArrayLike | None = None,
    crop: Crop | None = None,
    resize: Sequence[int] | None = None,
) -> float:
    """The mean of `shuffle_difference`."""
    return float(
        shuffle_difference(
            first, second, radius, symmetric=symmetric, nodes_mm=nodes_mm, crop=crop, resize=resize
        ).mean()
    )


def assess(
    training: ArrayLike | str | Path,
    syntheses: ArrayLike | str | Path,
    radius: float,
    *,
    symmetric: bool = True,
    nodes_mm: ArrayLike | None = None,
    crop: Crop | None = None,
    resize: Sequence[int] | None = None,
    progress: Progress = silent,
) -> Assessment:
    """The specificity and generalisation of the model that made `syntheses`.

    Each is a stack of items for `shuffle_distance`, or a .npy file of one. The one-way distance is
    from the training item to the synthesis.
    """
    given = {"The training set": training, "The set of syntheses": syntheses}
    named = [
        (str(each), read_stack(Path(each))) if isinstance(each, str | PathLike) else (name, each)
        for name, each in given.items()
    ]
    firsts, seconds, near = _matched(named, radius, nodes_mm, crop, resize)
    if len(firsts) * len(seconds) > MOST_PAIRS:
        raise InputError(
            f"{len(firsts):,} training items and {len(seconds):,} syntheses make more than "
            f"{MOST_PAIRS:,} pairs. Use a sample of each."
        )
    return Assessment.of(distance_matrix(firsts, seconds, near, symmetric, progress))


def _matched(
    named: Sequence[tuple[str, ArrayLike]],
    radius: float,
    nodes_mm: ArrayLike | None,
    crop: Crop | None,
    resize: Sequence[int] | None,
) -> tuple[Stack, Stack, Neighbourhood]:
    if nodes_mm is not None and not (crop is None and resize is None):
        raise InputError("Only images can be cropped or resized. On a mesh, give fewer nodes.")
    ranks = (2, 3) if nodes_mm is None else (1, 2)
    firsts, seconds = (Stack.of(name, values, ranks, crop, resize) for name, values in named)
    if firsts.shape != seconds.shape:
        raise InputError(
            f"The shapes differ. {firsts.name}: {firsts.shape}. {seconds.name}: {seconds.shape}. "
            "Give items of one shape, or crop or resize images to one."
        )
    if nodes_mm is None:
        return firsts, seconds, Neighbourhood.in_image(firsts.shape, radius)
    nodes = as_numbers("nodes_mm", nodes_mm)
    if not np.isfinite(nodes).all():
        raise InputError("nodes_mm holds NaN or infinity. Give each node a position.")
    if nodes.shape != (firsts.shape[0], 3):
        raise InputError(
            f"The items have {firsts.shape[0]:,} nodes, and nodes_mm has shape {nodes.shape}. Give "
            "x, y and z for each node."
        )
    return firsts, seconds, Neighbourhood.on_mesh(firsts.shape, nodes, radius)
