"""Generated adults, who vary round the standard template, and like places in two hearts."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from cardio_ib_app.anatomy.build import build_anatomy
from cardio_ib_app.anatomy.heart.regions import Region, missing_regions, node_regions
from cardio_ib_app.anatomy.heart.valves import heart_frame_of
from cardio_ib_app.anatomy.model import Anatomy, Electrodes, Surface
from cardio_ib_app.anatomy.templates.meshes import (
    TemplateParameters,
    heart_mesh,
    standard_torso,
    standard_torso_electrodes,
    template_parameters,
    torso_field,
)
from cardio_ib_app.core.arrays import Array

_TURN_SD_DEG = 10.0
_SHIFT_SD_MM = 8.0
_LIMIT_SD = 2.3
_CLEARANCE_MM = 12.0
"""The chest wall between the heart and the skin is at least this thick."""
_DEPTH_WEIGHT_MM = 8.0
"""In matching places, the wall's whole depth counts as much as this distance along it."""


@dataclass(frozen=True, eq=False)
class _Build:
    """A smooth stretch of the standard torso, which carries its bony landmarks along."""

    scale: Array
    taper: float
    """The shoulders are wider, and the waist is narrower, by this share."""
    bust: float
    belly: float
    """The front of the chest, and that of the abdomen, stand out by these shares."""

    def stretched_mm(self, standard_mm: Array) -> Array:
        x, y, z = standard_mm.T
        stretched_mm = [x * self._width(z), y * self._depth(x, y, z), z]
        return np.column_stack(stretched_mm) * self.scale

    def standard_mm(self, stretched_mm: Array) -> Array:
        x, y, z = (stretched_mm / self.scale).T
        x = x / self._width(z)
        return np.column_stack([x, y / self._depth(x, y, z), z])

    def _width(self, z: Array) -> Array:
        return 1 + self.taper * np.tanh(z / 150)

    def _depth(self, x: Array, y: Array, z: Array) -> Array:
        bust = self.bust * np.exp(-(((np.abs(x) - 78) / 50) ** 2) - ((z + 5) / 60) ** 2)
        return 1 + (y < 0) * (bust + self.belly * np.exp(-(((z + 210) / 120) ** 2)))


def generate_body(seed: int) -> Anatomy:
    """Returns an adult's heart, torso and standard electrodes, which are the same for a seed."""
    _, heart, torso, electrodes = generate_meshes(seed)
    return build_anatomy([heart], torso, electrodes, name=electrodes.name, is_template=True)


def generate_meshes(
    seed: int, variation: float = 1.0
) -> tuple[TemplateParameters, Surface, Surface, Electrodes]:
    """Returns the parameters of that body's heart, and its heart, torso and electrodes.

    The heart's dimensions vary by `variation` times as much as healthy people's.
    """
    random = np.random.default_rng(seed)
    stature, girth = _deviates(random, 2)
    width, depth, height, taper, bust, belly = _deviates(random, 6)
    log_scale = 0.04 * stature + np.array(
        [0.045 * girth + 0.03 * width, 0.07 * girth + 0.04 * depth, 0.025 * height]
    )
    build = _Build(np.exp(log_scale), 0.04 * taper, 0.04 + 0.06 * bust, 0.06 * (belly + girth))
    name = f"generated body {seed}"
    parameters = _draw_heart(random, stature, girth, build, variation)
    drawn = heart_mesh(parameters, f"the heart of {name}")
    heart = _within_chest(drawn, build)
    base_mm = parameters.base_centre_mm + heart.vertices_mm[0] - drawn.vertices_mm[0]
    torso, (names, positions_mm) = standard_torso(), standard_torso_electrodes()
    return (
        replace(parameters, base_centre_mm=base_mm.tolist()),
        heart,
        Surface(build.stretched_mm(torso.vertices_mm), torso.faces, f"the torso of {name}"),
        Electrodes(names, build.stretched_mm(positions_mm), name),
    )


def corresponding_mm(source: Anatomy, target: Anatomy, points_mm: Array) -> Array:
    """Returns the nodes of the target that lie as these points do in the source's regions.

    Each is in the same region, or its stand-in, at the like place and depth. The result has the
    shape of `points_mm`.
    """
    nodes = KDTree(source.grid.positions_mm).query(np.reshape(points_mm, (-1, 3)))[1]
    regions, stand_ins = node_regions(source)[nodes], missing_regions(target)
    found_mm = np.empty((len(nodes), 3))
    for region in map(Region, np.unique(regions)):
        members, places = _places_in_region(source, region)
        candidates, target_places = _places_in_region(target, stand_ins.get(region, region))
        asked = places[np.searchsorted(members, nodes[regions == region])]
        nearest = candidates[KDTree(target_places).query(asked)[1]]
        found_mm[regions == region] = target.grid.positions_mm[nearest]
    return found_mm.reshape(np.shape(points_mm))


def _places_in_region(anatomy: Anatomy, region: Region) -> tuple[Array, Array]:
    """Returns a region's nodes, and their places and depths in units of the region's size."""
    members = np.flatnonzero(node_regions(anatomy) == region)
    local_mm = anatomy.grid.positions_mm[members] @ heart_frame_of(anatomy)[0].T
    offsets_mm = local_mm - local_mm.mean(axis=0)
    radius_mm = np.sqrt(offsets_mm.var(axis=0).sum()) + 1
    depth = anatomy.coordinates.depth[members]
    return members, np.column_stack([offsets_mm, _DEPTH_WEIGHT_MM * depth]) / radius_mm


def _deviates(random: np.random.Generator, count: int) -> Array:
    return np.clip(random.standard_normal(count), -_LIMIT_SD, _LIMIT_SD)


def _draw_heart(
    random: np.random.Generator, stature: float, girth: float, build: _Build, variation: float
) -> TemplateParameters:
    """Returns a heart that tends to be large in a large body, and to lie flat in a stout one."""
    mean = template_parameters("standard")

    def factor(sd: float) -> float:
        return float(np.exp(variation * sd * _deviates(random, 1)[0]))

    size = np.exp(0.035 * stature + 0.02 * girth) * factor(0.04)
    lv_size = size * factor(0.07)
    turn_deg = _TURN_SD_DEG * _deviates(random, 3) * (1, 0.9, 1) - (0, 4 * girth, 0)
    turn = Rotation.from_rotvec(turn_deg, degrees=True)
    # The heart turns about its middle, and not about its base.
    to_middle_mm = 0.35 * mean.lv_length_mm * np.array(mean.apex_direction)
    middle_mm = (mean.base_centre_mm + to_middle_mm) * build.scale
    middle_mm += _SHIFT_SD_MM * _deviates(random, 3)
    return replace(
        mean,
        lv_radius_mm=mean.lv_radius_mm * lv_size,
        lv_length_mm=mean.lv_length_mm * size * factor(0.05),
        lv_wall_mm=0.95 * mean.lv_wall_mm * size * factor(0.12),
        rv_width_mm=mean.rv_width_mm * size * factor(0.09),
        rv_wall_mm=mean.rv_wall_mm * factor(0.1),
        aortic_radius_mm=mean.aortic_radius_mm * np.sqrt(lv_size) * factor(0.04),
        pulmonary_radius_mm=mean.pulmonary_radius_mm * np.sqrt(size) * factor(0.05),
        pulmonary_height_mm=mean.pulmonary_height_mm + 1 + 2 * _deviates(random, 1)[0],
        outflow_turn_deg=5 * _deviates(random, 1)[0],
        base_centre_mm=(middle_mm - turn.apply(size * to_middle_mm)).tolist(),
        apex_direction=turn.apply(mean.apex_direction).tolist(),
        rv_direction=turn.apply(mean.rv_direction).tolist(),
    )


def _within_chest(heart: Surface, build: _Build) -> Surface:
    """Returns the heart, moved towards the middle of the chest until it clears the skin."""
    vertices_mm = heart.vertices_mm
    for _ in range(100):
        clearances_mm = torso_field(build.standard_mm(vertices_mm)) * build.scale[1]
        if clearances_mm.min() >= _CLEARANCE_MM:
            break
        vertices_mm = vertices_mm - 0.01 * vertices_mm[clearances_mm.argmin()] * (1, 1, 0)
    return replace(heart, vertices_mm=vertices_mm)
