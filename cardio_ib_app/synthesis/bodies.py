"""Generated bodies in all the forms in which users bring them, for a network to learn from."""

from contextlib import suppress
from dataclasses import replace
from itertools import count

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from cardio_ib_app.anatomy.build import build_anatomy
from cardio_ib_app.anatomy.geometry.surfaces import compacted, face_centres_mm, vertex_areas_mm2
from cardio_ib_app.anatomy.geometry.voxels import Lattice
from cardio_ib_app.anatomy.heart.coordinates import heart_frame
from cardio_ib_app.anatomy.model import RV_SECTOR, Anatomy, Electrodes, Surface
from cardio_ib_app.anatomy.templates.meshes import TemplateParameters
from cardio_ib_app.anatomy.templates.population import generate_meshes
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.signals.lead_names import STANDARD_ELECTRODES

FORMS = ("whole", "cut", "epicardium", "whole")
"""Bodies take these in turn. A cut heart ends below its valves, as short-axis images leave it."""

_VARIATION = 1.6
"""Patients' hearts vary this much more than healthy ones."""
_VOXEL_MM = 1.5
_CUT_BELOW_BASE_MM = (2.0, 14.0)
_THICKENING_MM = (-1.0, 2.6)
_SMALL_SHARES = {"whole": 0.1, "cut": 0.15, "epicardium": 0.5}
"""This share of each form is an animal's or a child's heart, which may lie at any angle."""
_SMALL_SIZES = (0.55, 0.85)
_SMALL_TURN_SD_DEG = 18.0
_STRETCH_SD = 0.08
_WARP_MM = 2.5
_WARP_LENGTH_MM = 35.0
_VEST_REACH_MM = (110.0, 240.0)


def varied_body(seed: int) -> Anatomy:
    """Returns a generated body that is also bent, resized and given one of the `FORMS`."""
    for attempt in count():
        # A heart that was changed may no longer fit its chest, or may have lost a part.
        with suppress(InputError):
            body = _draw_body(seed, np.random.default_rng([seed, 3, attempt]))
            if len(np.unique(body.coordinates.sector)) == RV_SECTOR:
                return body
    raise AssertionError


def _draw_body(seed: int, random: np.random.Generator) -> Anatomy:
    parameters, heart, torso, electrodes = generate_meshes(int(random.integers(2**62)), _VARIATION)
    form = FORMS[seed % len(FORMS)]
    if form != "whole":
        heart = _cut(heart, parameters, form == "epicardium", random)
    centre_mm = heart.vertices_mm.mean(axis=0)
    offsets_mm = _bent_mm(heart.vertices_mm - centre_mm, random)
    if random.random() < _SMALL_SHARES[form]:
        turn = Rotation.from_rotvec(random.normal(0, _SMALL_TURN_SD_DEG, 3), degrees=True)
        offsets_mm = random.uniform(*_SMALL_SIZES) * turn.apply(offsets_mm)
    if random.random() < 0.5:
        electrodes = _with_scattered_vest(electrodes, torso, centre_mm, random)
    scale = np.exp(random.normal(0.01, 0.05))
    return build_anatomy(
        [replace(heart, vertices_mm=scale * (centre_mm + offsets_mm))],
        replace(torso, vertices_mm=scale * torso.vertices_mm),
        replace(electrodes, positions_mm=scale * electrodes.positions_mm),
        name=f"varied body {seed}",
        is_template=True,
    )


def _cut(
    heart: Surface, parameters: TemplateParameters, fills: bool, random: np.random.Generator
) -> Surface:
    """Returns the heart below a plane. If it `fills` the cavities, only the epicardium is left."""
    to_base = -np.array(parameters.apex_direction) / np.linalg.norm(parameters.apex_direction)
    axes = heart_frame(to_base, np.array(parameters.rv_direction))
    lattice = Lattice.around(heart.vertices_mm, axes, _VOXEL_MM)
    top_mm = to_base @ parameters.base_centre_mm - random.uniform(*_CUT_BELOW_BASE_MM)
    # Segmentations often take in trabeculae and fat, which thicken every wall.
    mask = lattice.distance_mm(lattice.inside(heart)) <= max(0, random.uniform(*_THICKENING_MM))
    if fills:
        within_slices = np.ones((3, 3, 1), bool)
        mask = ndimage.binary_closing(mask, within_slices, iterations=3)
        mask = ndimage.binary_fill_holes(mask, within_slices)
    surface = lattice.outline(mask & (lattice.all_positions_mm() @ to_base < top_mm))
    if fills:
        is_wall = face_centres_mm(surface) @ to_base < top_mm - 2 * _VOXEL_MM
        surface = compacted(replace(surface, faces=surface.faces[is_wall]))
    return replace(surface, name=heart.name)


def _bent_mm(offsets_mm: Array, random: np.random.Generator) -> Array:
    strain = random.normal(0, _STRETCH_SD, (3, 3))
    phases = offsets_mm @ random.normal(0, 1 / _WARP_LENGTH_MM, (3, 4)) + random.uniform(0, 7, 4)
    warp_mm = np.sin(phases) @ random.normal(0, _WARP_MM, (4, 3))
    return np.asarray(offsets_mm + offsets_mm @ (strain + strain.T) / 2 + warp_mm)


def _with_scattered_vest(
    electrodes: Electrodes, torso: Surface, heart_mm: Array, random: np.random.Generator
) -> Electrodes:
    """Moves all but the standard electrodes to random places on a band round the trunk."""
    in_vest = ~np.isin(electrodes.names, STANDARD_ELECTRODES)
    in_band = np.abs(torso.vertices_mm[:, 2] - heart_mm[2]) < random.uniform(*_VEST_REACH_MM)
    weights = vertex_areas_mm2(torso) * in_band
    placed_mm = electrodes.positions_mm.copy()
    placed_mm[in_vest] = random.choice(
        torso.vertices_mm, in_vest.sum(), replace=False, p=weights / weights.sum()
    )
    return replace(electrodes, positions_mm=placed_mm)
