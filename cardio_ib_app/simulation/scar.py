"""Scar: where it is, and which of the two kinds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from cardio_ib_app.anatomy.model import RV_SECTOR, Anatomy, Grid
from cardio_ib_app.core.arrays import Array, normalised
from cardio_ib_app.core.errors import InputError

SCAR_KINDS = ("healed", "resting")
_MOST_IRREGULAR = 0.5
_MAP_GAP_MM = 12.0


@dataclass(frozen=True, eq=False)
class Scar:
    """Muscle that is never excited. Resting cells are a source; a healed infarct has no cells."""

    nodes: Array
    """Marks the nodes of dense scar."""
    kind: str = "healed"
    border_mm: float = 5.0
    border_speed: float = 0.7
    """The velocity in the border zone, as a share of that in healthy muscle."""

    def __post_init__(self) -> None:
        if self.kind not in SCAR_KINDS:
            raise InputError(f"There is no scar kind '{self.kind}'. Choose healed or resting.")
        if not self.nodes.any():
            raise InputError("The scar touches no muscle. Move it onto the heart, or enlarge it.")
        if self.nodes.all():
            raise InputError("The scar covers the whole heart. Make it smaller.")

    @classmethod
    def within(cls, anatomy: Anatomy, regions: Sequence[Array], depth: float, kind: str) -> "Scar":
        """Returns scar in all these regions, through the inner share `depth` of the wall."""
        if not 0 < depth <= 1:
            raise InputError(f"The scar's depth is {depth:g}. Give a share above 0 and up to 1.")
        return cls(np.any(regions, axis=0) & (anatomy.coordinates.depth <= depth), kind.lower())

    def speed_share(self, grid: Grid) -> Array:
        """Returns each node's relative velocity, which is 0 in the scar and reduced round it."""
        centres_mm, reach_mm = grid.centres_mm, self.border_mm + grid.spacing_mm / 2
        tree, shares = KDTree(centres_mm[self.nodes]), np.where(self.nodes, 0.0, 1.0)
        # Training draws thousands of scars, so only the nodes in a box round each are searched.
        in_box = (centres_mm > tree.mins - reach_mm) & (centres_mm < tree.maxes + reach_mm)
        near = np.flatnonzero(in_box.all(axis=1) & ~self.nodes)
        gaps_mm = tree.query(centres_mm[near], distance_upper_bound=reach_mm)[0]
        shares[near[np.isfinite(gaps_mm)]] = self.border_speed
        return shares


def patch_nodes(
    anatomy: Anatomy, centre_mm: Array, radius_mm: float, irregularity: float = 0.0, seed: int = 0
) -> Array:
    """Marks the nodes in a ball whose radius varies with direction by the share `irregularity`."""
    if not 0 <= irregularity <= _MOST_IRREGULAR:
        raise InputError(
            f"The scar's irregularity is {irregularity:g}. Give 0 to {_MOST_IRREGULAR:g}."
        )
    offsets_mm = anatomy.grid.positions_mm - centre_mm
    random = np.random.default_rng(seed)
    waves = np.cos(
        normalised(offsets_mm) @ anatomy.grid.axes.T @ random.normal(0, 2.5, (3, 8))
        + random.uniform(0, 2 * np.pi, 8)
    )
    reach_mm = radius_mm * (1 + irregularity * waves.sum(axis=1) / 2)
    return np.asarray(np.linalg.norm(offsets_mm, axis=1) <= reach_mm)


def segment_nodes(anatomy: Anatomy, segments: Sequence[int]) -> Array:
    unknown = sorted(set(segments) - set(range(1, RV_SECTOR + 1)))
    if unknown:
        raise InputError(
            f"There is no segment {unknown[0]}. Use 1 to 17, or {RV_SECTOR} for the RV."
        )
    return np.isin(anatomy.coordinates.sector, segments)


def marked_nodes(anatomy: Anatomy, points_mm: Array, values: Array) -> Array:
    """Marks the nodes whose nearest point has a value of 0.5 or more."""
    if values.shape != (len(points_mm),):
        raise InputError(
            f"The scar map has {values.size} values but {anatomy.heart.name} has "
            f"{len(points_mm)} vertices. Give one value per vertex."
        )
    gaps_mm, nearest = KDTree(points_mm).query(anatomy.grid.positions_mm)
    if np.median(gaps_mm) > _MAP_GAP_MM:
        raise InputError(
            f"The scar map lies {np.median(gaps_mm):.0f} mm from {anatomy.heart.name}. Give a map "
            "of the whole heart, in the same frame."
        )
    return np.asarray(values[nearest] >= 0.5)
