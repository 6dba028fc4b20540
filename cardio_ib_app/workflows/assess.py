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

_MAX_PAIRS = 100_000_000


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
    """Returns each value's least absolute difference from the other item's values near it.

    Parameters
    ----------
    first, second : array_like
        Two 2-D or 3-D images of one shape. With `nodes_mm`, two maps or two nodes × frames.
    radius : float
        How far to search, in pixels, or in mm on a mesh. 0 gives the plain absolute difference.
    symmetric : bool
        Whether to take the mean of both directions, or only to search `second` for `first`.
    nodes_mm : array_like of shape (nodes, 3), optional
        The positions of a mesh's nodes. A value is then compared within its own frame.
    crop : sequence of (start, stop), optional
        The pixels to keep along each axis of an image.
    resize : sequence of int, optional
        The shape to which images are resized, after any crop.

    Returns
    -------
    ndarray
        The differences, in the shape of an item after cropping and resizing.

    Examples
    --------
    >>> import cardio_ib_app as cib
    >>> cib.shuffle_difference([[0, 4, 0]], [[0, 0, 3]], radius=1, symmetric=False)
    array([[0., 1., 0.]])
    """
    named = {"The first item": first, "The second item": second}
    stacks_of_one = [(name, as_numbers(name, item)[None]) for name, item in named.items()]
    firsts, seconds, neighbourhood = _checked_stacks(stacks_of_one, radius, nodes_mm, crop, resize)
    return difference(firsts[0], seconds[0], neighbourhood, symmetric)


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
    """Returns the shuffle distance between two items: the mean of `shuffle_difference`.

    Parameters
    ----------
    first, second, radius, symmetric, nodes_mm, crop, resize
        These are as for `shuffle_difference`.

    Returns
    -------
    float
        The distance, in the unit of the items' values.

    Examples
    --------
    >>> import cardio_ib_app as cib
    >>> cib.shuffle_distance([[0, 4, 0]], [[0, 0, 4]], radius=1)
    0.0
    """
    differences = shuffle_difference(
        first, second, radius, symmetric=symmetric, nodes_mm=nodes_mm, crop=crop, resize=resize
    )
    return float(differences.mean())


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
    """Returns the specificity and generalisation of the generative model that made `syntheses`.

    Parameters
    ----------
    training, syntheses : array_like or path
        Each is a stack of items for `shuffle_distance`, along its first axis, or a .npy file.
    radius, symmetric, nodes_mm, crop, resize
        These are as for `shuffle_difference`. A one-way distance starts at the training item.
    progress : callable, optional
        It is called with an update as the distances are measured.

    Returns
    -------
    Assessment
        Its `specificity` is the mean distance from a synthesis to the nearest training item, and
        its `generalisation` is the reverse. Lower is better for both. It also has their standard
        errors, `specificity_se` and `generalisation_se`, and all the `distances`.

    Examples
    --------
    >>> import numpy as np
    >>> import cardio_ib_app as cib
    >>> cib.assess(np.zeros((3, 8, 8)), np.ones((5, 8, 8)), radius=1.5).specificity
    1.0
    """
    given = {"The training set": training, "The set of syntheses": syntheses}
    named = [
        (str(each), read_stack(Path(each))) if isinstance(each, str | PathLike) else (name, each)
        for name, each in given.items()
    ]
    firsts, seconds, neighbourhood = _checked_stacks(named, radius, nodes_mm, crop, resize)
    if len(firsts) * len(seconds) > _MAX_PAIRS:
        raise InputError(
            f"{len(firsts):,} training items and {len(seconds):,} syntheses make more than "
            f"{_MAX_PAIRS:,} pairs. Use a sample of each."
        )
    return Assessment.of(distance_matrix(firsts, seconds, neighbourhood, symmetric, progress))


def _checked_stacks(
    named: Sequence[tuple[str, ArrayLike]],
    radius: float,
    nodes_mm: ArrayLike | None,
    crop: Crop | None,
    resize: Sequence[int] | None,
) -> tuple[Stack, Stack, Neighbourhood]:
    """Returns the two stacks, checked to have items of one shape, and their neighbourhood."""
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
