"""The values that describe a patient's anatomy. All lengths are mm, in the user's frame."""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from cardio_ib_app.anatomy.adjustment import Adjustment
from cardio_ib_app.core.arrays import Array

TEMPLATES = ("standard", "slender", "dilated")
TRANSFER_KINDS = ("tmp", "potentials")
LV, RV = 1, 2
"""The numbers of the left and the right ventricle, and of their cavities."""
NO_SEGMENT = 0
"""The AHA segment of muscle outside the left ventricle."""
RV_SECTOR = 18
"""The number by which users, tables and the bull's-eye name the right ventricle's free wall."""


@dataclass(frozen=True, eq=False)
class Surface:
    vertices_mm: Array
    faces: Array
    """Triangles, as vertex numbers from 0."""
    name: str = ""


@dataclass(frozen=True, eq=False)
class Electrodes:
    names: tuple[str, ...]
    positions_mm: Array
    """NaN for the leads of a ready-made transfer matrix that came without electrodes."""
    name: str = ""

    @property
    def have_positions(self) -> bool:
        return bool(np.isfinite(self.positions_mm).all())


@dataclass(frozen=True, eq=False)
class Body:
    """All that lies round the heart."""

    torso: Surface
    electrodes: Electrodes
    lungs: tuple[Surface, ...]
    axes: Array


@dataclass(frozen=True, eq=False)
class GivenTransfer:
    """The user's own matrix. A lead set's matrix is `leads.referenced(leads.weights @ matrix)`."""

    kind: str
    """What it takes on the heart: "tmp" or "potentials"."""
    matrix: Array
    """Leads × the heart's vertices."""
    leads: tuple[str, ...]
    """On an anatomy, the names of its electrodes, in their order."""

    @property
    def sketch(self) -> tuple[float, ...]:
        """A few numbers that change with any part of the matrix, to recognise it by."""
        random = np.random.default_rng(0)
        left, right = (random.standard_normal((count, 4)) for count in self.matrix.shape)
        return tuple((left.T @ self.matrix @ right).ravel().tolist())


@dataclass(frozen=True, eq=False)
class Grid:
    """Cubic cells cut from the heart's wall. Each cell that holds muscle is one node."""

    spacing_mm: float
    origin_mm: Array
    """The centre of cell (0, 0, 0)."""
    axes: Array
    """The grid's three directions, as rows."""
    cells: Array
    """Each node's three cell indices."""
    positions_mm: Array
    """The centroid of the muscle in each node's cell."""
    fill: Array
    """The share of muscle in a cell-sized box centred on `origin + index * spacing / 2`."""

    @property
    def node_count(self) -> int:
        return len(self.cells)

    @property
    def centres_mm(self) -> Array:
        return self.origin_mm + self.spacing_mm * self.cells @ self.axes

    @property
    def node_fill(self) -> Array:
        return self.fill[tuple(2 * self.cells.T)]

    @property
    def volumes_ml(self) -> Array:
        """Muscle per node. Slivers too small to be nodes are shared among all."""
        total_ml = self.fill[::2, ::2, ::2].sum(dtype=float) * self.spacing_mm**3 / 1000
        return self.node_fill * (total_ml / self.node_fill.sum(dtype=float))


@dataclass(frozen=True, eq=False)
class Coordinates:
    """Where each node lies in the ventricles."""

    long_axis: Array
    """Unit vector from the apex to the base."""
    depth: Array
    """0 on the endocardium to 1 on the epicardium; across the septum, 0 on the left side."""
    height: Array
    """0 at the apex to 1 at the base."""
    angle_deg: Array
    """About the LV's long axis: 0 mid-septum, 90 anterior, 180 lateral, 270 inferior."""
    outward: Array
    """Unit vectors through the wall, towards greater depth."""
    lining: Array
    """The cavity that a node touches: 0 none, 1 left, 2 right."""
    ventricle: Array
    """`LV` or `RV`. The septum belongs to the left ventricle."""
    segment: Array
    """The AHA segment from 1 to 17, or `NO_SEGMENT` in the right ventricle."""

    @property
    def in_rv(self) -> Array:
        return np.asarray(self.ventricle == RV)

    @property
    def sector(self) -> Array:
        """Each node's place in the bull's-eye, which is its AHA segment or else `RV_SECTOR`."""
        return np.where(self.in_rv, RV_SECTOR, self.segment).astype(np.int8)


@dataclass(frozen=True, eq=False)
class Anatomy:
    name: str
    heart: Surface
    """As the user gave it: its vertices keep their order."""
    torso: Surface
    electrodes: Electrodes
    body_axes: Array
    """Rows point to the patient's left, back and head."""
    grid: Grid
    coordinates: Coordinates
    blood: tuple[Surface, ...]
    lungs: tuple[Surface, ...]
    to_vertices: sparse.csr_array
    """Interpolates values from the nodes to the heart's vertices."""
    is_template: bool
    notes: tuple[str, ...]
    """What was assumed or repaired."""
    repairs: tuple[str, ...] = ()
    """Those of the notes that are about the files."""
    torso_assumed: bool = False
    electrodes_assumed: bool = False
    given_transfer: GivenTransfer | None = None
    adjustment: Adjustment = field(default_factory=Adjustment)
    unmoved: Body | None = None
    """The body before the adjustment moved it. The heart itself stays in the user's frame."""

    @property
    def body_as_found(self) -> Body:
        return self.unmoved or Body(self.torso, self.electrodes, self.lungs, self.body_axes)
