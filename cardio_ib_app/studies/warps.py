"""The validation of S and G: a linear model of images, rebuilt as they are warped out of line."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import ndimage
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from cardio_ib_app.analysis.generative.neighbourhoods import Neighbourhood
from cardio_ib_app.analysis.generative.shuffle import distance_matrix
from cardio_ib_app.analysis.generative.specificity import Assessment
from cardio_ib_app.anatomy.heart.grid import interpolation_matrix
from cardio_ib_app.anatomy.model import Grid
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.progress import Progress, Update, silent

WARP_COUNTS = (0, 2, 4, 6, 8, 12, 16)
RADII_PX = (0.0, 1.0, 1.5, 2.0, 3.0)
SIDE_PX = 64
WARP_SHIFT_PX = 3.0
WARP_WIDTH_PX = 8.0
EXPLAINED = 0.95


def short_axis_images(grid: Grid, maps: Array) -> Array:
    """Returns a mid-ventricular slice of each of beats × nodes, which is 0 outside the muscle."""
    along_mm = grid.positions_mm @ grid.axes.T
    low_mm, high_mm = along_mm.min(axis=0), along_mm.max(axis=0)
    side_mm = 1.15 * (high_mm - low_mm)[:2].max()
    steps_mm = (
        np.indices((SIDE_PX, SIDE_PX, 1)).reshape(3, -1).T / SIDE_PX - [0.5, 0.5, 0]
    ) * side_mm
    pixels_mm = ((low_mm + high_mm) / 2 + steps_mm) @ grid.axes
    in_muscle = KDTree(grid.positions_mm).query(pixels_mm)[0] < 0.75 * grid.spacing_mm
    images = (interpolation_matrix(grid, pixels_mm) @ maps.T).T * in_muscle
    return np.asarray(images.reshape(-1, SIDE_PX, SIDE_PX))


def warped(images: Array, counts: tuple[int, ...], seed: int = 0) -> Iterator[Array]:
    """Yields the images under each number of warps, each of which pushes a patch aside.

    Shifts are added up and applied once, so that repeated interpolation adds no blur.
    """
    random, pixels = np.random.default_rng(seed), np.indices(images.shape[1:])
    shifts = np.zeros((len(images), *pixels.shape))
    for count in range(max(counts) + 1):
        if count in counts:
            pairs = zip(images, pixels + shifts, strict=True)
            yield np.array([ndimage.map_coordinates(*pair, order=1) for pair in pairs])
        centres = random.uniform(0, images.shape[1:], (len(images), 2))[..., None, None]
        reach = np.exp(-np.sum((pixels - centres) ** 2, axis=1) / (2 * WARP_WIDTH_PX**2))
        angles = random.uniform(0, 2 * np.pi, len(images))
        directions = np.column_stack([np.cos(angles), np.sin(angles)])
        shifts += WARP_SHIFT_PX * directions[..., None, None] * reach[:, None]


def linear_syntheses(images: Array, count: int, seed: int = 0) -> Array:
    """Draws images from the Gaussian over the images' leading principal components."""
    flat = images.reshape(len(images), -1)
    _, sizes, components = np.linalg.svd(flat - flat.mean(axis=0), full_matrices=False)
    kept = np.cumsum(sizes**2) - sizes**2 < EXPLAINED * np.sum(sizes**2)
    scores = np.random.default_rng(seed).normal(size=(count, len(sizes))) * sizes * kept
    made = flat.mean(axis=0) + scores @ components / np.sqrt(len(images) - 1)
    return np.asarray(made.reshape(count, *images.shape[1:]))


def validate(images: Array, syntheses: int, progress: Progress = silent) -> pd.DataFrame:
    """Returns S and G against the unwarped images, for each distance and number of warps."""
    rows = []
    for done, training in enumerate(warped(images, WARP_COUNTS)):
        progress(Update("Validating the measures", done / len(WARP_COUNTS)))
        made = linear_syntheses(training, syntheses)
        flat = (stack.reshape(len(stack), -1) for stack in (images, made))
        matrices = {"Euclidean": cdist(*flat) / np.sqrt(images[0].size)} | {
            f"Shuffle, radius {radius:g}": distance_matrix(
                images, made, Neighbourhood.in_image(images.shape[1:], radius)
            )
            for radius in RADII_PX
        }
        rows += [
            {"distance": name, "warps": WARP_COUNTS[done]} | Assessment.of(matrix).figures()
            for name, matrix in matrices.items()
        ]
    return pd.DataFrame(rows)


def sensitivities(curves: pd.DataFrame) -> pd.DataFrame:
    """Returns each distance's slopes of S and G, in standard errors per warp."""
    return pd.DataFrame(
        {"distance": distance}
        | {
            name: np.polyfit(own["warps"], own[name], 1)[0] / own[f"{name}_se"].mean()
            for name in ("specificity", "generalisation")
        }
        for distance, own in curves.groupby("distance", sort=False)
    )
