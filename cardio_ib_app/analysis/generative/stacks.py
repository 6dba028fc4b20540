"""Users' stacks of images or mesh maps: checked, then cropped and resized an item at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError

Crop = Sequence[tuple[int, int]]
"""A crop gives, for each axis, the first pixel kept and the first left out."""

_MAX_ITEM_VALUES = 2**27
_LARGEST_VALUE = 1e30


@dataclass(frozen=True, eq=False)
class Stack:
    name: str
    items: Array
    """The array may be mapped from disk, so it is never copied whole."""
    shape: tuple[int, ...]
    """An item has this shape once it is resized."""

    @classmethod
    def of(
        cls,
        name: str,
        values: ArrayLike,
        ranks: tuple[int, int],
        crop: Crop | None = None,
        resize: Sequence[int] | None = None,
    ) -> "Stack":
        """Checks and crops a user's values. `ranks` are the numbers of axes an item may have."""
        items = as_numbers(name, values)
        if items.size == 0:
            raise InputError(f"{name} is empty. Give at least one item, with values.")
        if items.ndim - 1 not in ranks:
            raise InputError(
                f"{name} has items of shape {items.shape[1:]}, but each must have {ranks[0]} or "
                f"{ranks[1]} axes. In a stack, the first axis counts the items."
            )
        if crop is not None:
            items = items[(slice(None), *_crop_slices(name, crop, items.shape[1:]))]
        shape = items.shape[1:] if resize is None else tuple(np.ravel(resize).tolist())
        if len(shape) != items.ndim - 1 or not all(map(_is_integer, shape)) or min(shape) < 1:
            raise InputError(
                f"{name} cannot be resized from {items.shape[1:]} to {shape}. Give a whole size of "
                "1 or more for each axis.",
                "resize",
            )
        if (largest := max(np.prod(shape, dtype=float), items[0].size)) > _MAX_ITEM_VALUES:
            raise InputError(
                f"An item of {name} would hold {largest:,.0f} values, and the most is "
                f"{_MAX_ITEM_VALUES:,}. Crop it, or give a smaller size."
            )
        _check_finite(name, items)
        return cls(name, items, shape)

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: int) -> Array:
        item = np.asarray(self.items[index], float)
        if item.shape == self.shape:
            return item
        zoom = np.divide(self.shape, item.shape)
        # The item is smoothed first, or shrinking would keep some pixels and ignore the rest.
        smooth = ndimage.gaussian_filter(item, np.maximum(1 / zoom - 1, 0) / 2, mode="nearest")
        return ndimage.zoom(smooth, zoom, order=1, mode="nearest", grid_mode=True)


def as_numbers(name: str, values: ArrayLike) -> Array:
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} holds items of different shapes. Give them one shape.") from None
    except (TypeError, RuntimeError) as error:
        raise InputError(f"{name} is not a NumPy array, and cannot become one: {error}") from error
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} holds values of type {array.dtype}. Give real numbers.")
    if any(map(np.ma.is_masked, values if isinstance(values, list | tuple) else [values])):
        raise InputError(f"{name} has masked values. Fill them in, or crop them away.")
    return array


def _is_integer(value: object) -> bool:
    return isinstance(value, int | np.integer)


def _crop_slices(name: str, crop: Crop, shape: tuple[int, ...]) -> list[slice]:
    def fits(ends: Sequence[int], size: int) -> bool:
        is_pair = np.shape(ends) == (2,) and all(map(_is_integer, ends))
        return is_pair and 0 <= ends[0] < ends[1] <= size

    if not np.iterable(crop) or len(crop) != len(shape) or not all(map(fits, crop, shape)):
        raise InputError(
            f"{name} has items of shape {shape}, which cannot be cropped to {crop}. Give a "
            "start and a later stop, within the item, for each axis.",
            "crop",
        )
    return [slice(*ends) for ends in crop]


def _check_finite(name: str, items: Array) -> None:
    for index, item in enumerate(items if items.dtype.kind == "f" else ()):
        if not (size := float(np.abs(item).max())) < _LARGEST_VALUE:
            found = "NaN" if np.isnan(size) else f"a value of size {size:g}"
            where = f", in item {index} counting from 0" if len(items) > 1 else ""
            raise InputError(
                f"{name} holds {found}{where}. Replace it with a number below {_LARGEST_VALUE:g}, "
                "or crop it away."
            )
