"""The built-in hearts and torsos, as meshes made from the parameters in resources/.

The frame is x to the left, y to the back and z up, from the middle of the chest at the level of
V1 and V2. Shapes are fields that are positive inside and about the distance to the surface in mm.
"""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import resources

import numpy as np
from scipy.interpolate import PchipInterpolator

from cardio_ib_app.anatomy.geometry.surfaces import remeshed
from cardio_ib_app.anatomy.geometry.voxels import Lattice
from cardio_ib_app.anatomy.heart.coordinates import heart_frame
from cardio_ib_app.anatomy.model import TEMPLATES, Electrodes, Surface
from cardio_ib_app.core.arrays import Array, normalised
from cardio_ib_app.core.errors import InputError

# Each row is a level of an adult's trunk: its height, half width, front and back, in mm.
_TRUNK = np.array(
    [
        (-330, 150, 95, 98),
        (-240, 139, 97, 88),
        (-140, 146, 102, 96),
        (-50, 156, 107, 105),
        (20, 161, 106, 108),
        (90, 160, 90, 106),
        (150, 148, 58, 92),
        (185, 105, 32, 76),
        (215, 52, 20, 64),
        (330, 40, 20, 60),
    ]
)
# Each has an angle from the sternum towards the left, in degrees, and a height in mm.
_CHEST_ELECTRODES = {
    "V1": (-13, 0),
    "V2": (13, 0),
    "V3": (28, -20),
    "V4": (43, -40),
    "V5": (66, -42),
    "V6": (90, -42),
}
_VEST_ANGLES_DEG = (-140, -100, -66, -42, -21, 0, 19, 36, 54, 76, 100, 126, 153, 180, -160)
_VEST_ROWS = 8
_EQUATOR_SHARE = -0.24
"""The LV is widest at this share of its length from the base."""
_PAPILLARY_ANGLES_DEG = (150, 250)
_BASAL = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True)
class TemplateParameters:
    """The sizes and the pose of a body, which templates.toml explains."""

    lv_radius_mm: float
    lv_length_mm: float
    lv_wall_mm: float
    rv_width_mm: float
    rv_wall_mm: float
    aortic_radius_mm: float
    pulmonary_radius_mm: float
    pulmonary_height_mm: float
    outflow_turn_deg: float
    base_centre_mm: list[float]
    apex_direction: list[float]
    rv_direction: list[float]
    torso_scale: list[float]


def template_parameters(name: str) -> TemplateParameters:
    if name not in TEMPLATES:
        raise InputError(f"There is no anatomy '{name}'. Choose from {', '.join(TEMPLATES)}.")
    text = resources.files("cardio_ib_app.resources").joinpath("templates.toml").read_text("utf-8")
    return TemplateParameters(**tomllib.loads(text)[name])


def template_meshes(name: str) -> tuple[Surface, Surface, Electrodes]:
    parameters = template_parameters(name)
    scale = np.array(parameters.torso_scale)
    torso, (names, positions_mm) = standard_torso(), standard_torso_electrodes()
    return (
        heart_mesh(parameters, f"the {name} heart"),
        Surface(torso.vertices_mm * scale, torso.faces, f"the {name} torso"),
        Electrodes(names, positions_mm * scale, f"the {name} anatomy"),
    )


@cache
def standard_torso() -> Surface:
    return _mesh_field(torso_field, [(-270, -130, -310), (270, 130, 260)], 5.0, 15.0)


def _mesh_field(
    field: Callable[[Array], Array],
    corners_mm: list[tuple[float, ...]],
    voxel_mm: float,
    edge_mm: float,
) -> Surface:
    lattice = Lattice.around(np.array(corners_mm), np.eye(3), voxel_mm)
    fine = lattice.isosurface(field(lattice.all_positions_mm().astype(np.float32)))
    return remeshed(fine, edge_mm)


def heart_mesh(shape: TemplateParameters, name: str) -> Surface:
    """Returns the ventricles' wall, in its place in the chest."""
    axes = heart_frame(-normalised(np.array(shape.apex_direction)), np.array(shape.rv_direction))
    reach_mm = shape.lv_radius_mm + shape.lv_wall_mm + 2
    corners_mm: list[tuple[float, ...]] = [
        (-reach_mm, -1.1 * reach_mm, -shape.lv_length_mm - shape.lv_wall_mm),
        (reach_mm + shape.rv_width_mm + 8, reach_mm + 24, 24),
    ]
    wall = _mesh_field(lambda points: _wall_field(points, shape), corners_mm, 1.2, 3.2)
    return Surface(wall.vertices_mm @ axes + shape.base_centre_mm, wall.faces, name)


def _wall_field(points: Array, shape: TemplateParameters) -> Array:
    """Returns the wall's field; x is to the RV, y anterior and z basal, from the LV's base."""
    lv, lv_blood = _left_ventricle_fields(points, shape)
    rv, rv_blood = _right_ventricle_fields(points, shape, lv)
    return _intersection(_union(lv, rv, 4), -np.maximum(lv_blood, rv_blood), 2)


def _left_ventricle_fields(points: Array, shape: TemplateParameters) -> tuple[Array, Array]:
    """Returns the fields of the whole LV and of its blood, which runs out through both valves."""
    radius, length, wall = shape.lv_radius_mm, shape.lv_length_mm, shape.lv_wall_mm
    outer, equator, z = radius + wall, _EQUATOR_SHARE * length, points[..., 2]
    cavity = _ventricle_field(points, (0, 0, equator), (radius, radius, length + equator))
    body = _ventricle_field(points, (0, 0, equator), (outer, outer, length + equator + 0.7 * wall))
    cavity, body = _intersection(cavity, -5 - z, 8), _intersection(body, 1 - z, 12)

    # The outflow tract is a sleeve of muscle that ends under the aortic cusps.
    aortic_deg = 32 + shape.outflow_turn_deg
    valve = _cylindrical(0.76 * radius, aortic_deg, 9)
    axis = _cylindrical(0.47, aortic_deg, 0.883)
    bore = _capsule_field(points, valve - 22 * axis, valve + 2 * axis, shape.aortic_radius_mm)
    sleeve = _intersection(bore + 5.5, _behind_field(points, valve, axis), 3)

    mitral_mm = 0.6 * radius
    mitral = _cylindrical(radius - mitral_mm, aortic_deg + 180, 0)
    inlet = _capsule_field(points, mitral - 14 * _BASAL, mitral + 10 * _BASAL, mitral_mm)
    inlet = _intersection(inlet, -sleeve, 3)
    blood = _union(_union(cavity, bore, 4), inlet, 2)

    for angle_deg in _PAPILLARY_ANGLES_DEG:
        foot = _cylindrical(0.76 * radius, angle_deg, -0.66 * length)
        tip = _cylindrical(radius - 8, angle_deg, -0.36 * length)
        blood = _intersection(blood, -_capsule_field(points, foot, tip, 5.5), 4)
    return _union(body, sleeve, 5), blood


def _right_ventricle_fields(
    points: Array, shape: TemplateParameters, lv: Array
) -> tuple[Array, Array]:
    """Returns the fields of the whole RV and of its blood, which wrap round the LV's field."""
    length, wall, z = shape.lv_length_mm, shape.rv_wall_mm, points[..., 2]
    outer, equator = shape.lv_radius_mm + shape.lv_wall_mm, _EQUATOR_SHARE * length
    reach = outer + shape.rv_width_mm + wall
    # The RV's tip leans on the LV just short of the apex.
    lean = np.clip((equator - z) / length, 0, None)[..., None] * np.array(
        [0.1 * outer, 0, 0], np.float32
    )
    body = _ventricle_field(
        points + lean, (0.42 * reach, 0, 0.7 * equator), (0.58 * reach, 1.1 * outer, 0.8 * length)
    )
    body = _intersection(body, -z, 12)

    # The outflow tract crosses in front of the aortic root, and ends above it and to its left.
    turn_deg, radius = shape.outflow_turn_deg, shape.pulmonary_radius_mm
    start = _cylindrical(outer + 8, 20 + turn_deg, -0.33 * length)
    bend = _cylindrical(outer + 10, 38 + turn_deg, -13)
    valve = _cylindrical(outer + 9, 61 + turn_deg, shape.pulmonary_height_mm)
    axis = normalised(valve - bend)
    conus = _capsule_field(points, start, bend, radius + 1)
    bore = _capsule_field(points, bend, valve + 2 * axis, radius)
    sleeve = _intersection(bore + wall, _behind_field(points, valve, axis), 3)
    body = _union(body, conus + wall, 8)

    tricuspid = _cylindrical(outer + 0.36 * shape.rv_width_mm, -17, 0)
    inlet = _capsule_field(
        points, tricuspid - 14 * _BASAL, tricuspid + 10 * _BASAL, 0.55 * shape.rv_width_mm
    )
    blood = _intersection(_union(_union(body - wall, bore, 3), inlet, 2), -lv, 3)

    # The moderator band runs from the septum to the anterior free wall, and a little apically.
    septal_end = _cylindrical(0.85 * outer, 18, -0.46 * length)
    free_end = _cylindrical(0.86 * reach, 4, -0.56 * length)
    band = _capsule_field(points, septal_end, free_end, 3.6)
    return _union(body, sleeve, 4), _intersection(blood, -band, 3)


def torso_field(points: Array) -> Array:
    """Returns the standard torso's field at these points."""
    sideways = np.concatenate([np.abs(points[..., :1]), points[..., 1:]], axis=-1)
    x, y, z = np.moveaxis(sideways, -1, 0)
    half_width, front, back = np.moveaxis(PchipInterpolator(_TRUNK[:, 0], _TRUNK[:, 1:])(z), -1, 0)
    chest = 11 * np.exp(-(((x - 72) / 55) ** 2) - ((z - 30) / 55) ** 2)
    spine = 7 * np.exp(-((x / 22) ** 2))
    front, back = front + chest, back - spine
    across = np.abs(y - (back - front) / 2) / ((back + front) / 2)
    trunk = (1 - ((x / half_width) ** 2.6 + across**2.6) ** (1 / 2.6)) * (back + front) / 2

    shoulder = np.array([178, 18, 125])
    girdle = _capsule_field(sideways, np.array([30, 25, 158]), shoulder, 46)
    arm = _capsule_field(sideways, shoulder, np.array([228, 20, 20]), 45)
    arm = _intersection(arm, z - 48 - 0.45 * (x - 215), 10)
    neck = _capsule_field(sideways, np.array([0, 24, 150]), np.array([0, 10, 300]), 54)
    body = _union(_union(_union(trunk, girdle, 22), arm, 12), neck, 20)
    return _intersection(body, np.minimum(z + 300, 250 - z), 12)


@cache
def standard_torso_electrodes() -> tuple[tuple[str, ...], Array]:
    """Returns the names and positions of the standard torso's vest and 12-lead electrodes."""

    def on_skin(start_mm: tuple[float, float, float], angle_deg: float) -> Array:
        angle = np.radians(angle_deg)
        ray = start_mm + np.outer(np.arange(0, 220, 0.5), (np.sin(angle), -np.cos(angle), 0))
        return ray[np.argmax(torso_field(ray) < 0)]

    # Strips run from top to bottom, and start lower beneath the arms.
    vest = [
        on_skin((0, 0, height_mm), angle_deg)
        for angle_deg in sorted(_VEST_ANGLES_DEG)
        for height_mm in np.linspace(
            125 - 105 * np.sin(np.radians(angle_deg)) ** 4, -175, _VEST_ROWS
        )
    ]
    positions_mm = {f"E{number}": position for number, position in enumerate(vest, start=1)}
    positions_mm["RA"] = on_skin((-205, 20, 80), -45)
    positions_mm["LA"] = on_skin((205, 20, 80), 45)
    positions_mm["LL"] = on_skin((0, 0, -280), 50)
    for name, (angle_deg, height_mm) in _CHEST_ELECTRODES.items():
        positions_mm[name] = on_skin((0, 0, height_mm), angle_deg)
    return tuple(positions_mm), np.array(list(positions_mm.values()))


def _ventricle_field(points: Array, centre: tuple[float, ...], radii: tuple[float, ...]) -> Array:
    """Returns the field of an ellipsoid that is drawn to a blunt point at the apex."""
    radii_mm = np.array(radii, np.float32)
    offset = (points - np.array(centre, np.float32)) / radii_mm
    offset[..., :2] *= 1 + 0.16 * np.minimum(offset[..., 2:], 0) ** 2
    offset[..., 2] *= np.where(offset[..., 2] > 0, 1.25, 1)
    reach = _length(offset) + 1e-9
    slope = _length(offset / radii_mm) / reach + 1e-9
    return (1 - reach) / slope


def _capsule_field(points: Array, start: Array, end: Array, radius_mm: float) -> Array:
    start, span = start.astype(np.float32), (end - start).astype(np.float32)
    along = np.clip((points - start) @ span / (span @ span), 0, 1)
    return radius_mm - _length(points - start - along[..., None] * span)


def _behind_field(points: Array, on_plane: Array, normal: Array) -> Array:
    return np.float32(on_plane @ normal) - points @ normal.astype(np.float32)


def _cylindrical(radius: float, angle_deg: float, height: float) -> Array:
    angle = np.radians(angle_deg)
    return np.array([radius * np.cos(angle), radius * np.sin(angle), height])


def _length(vectors: Array) -> Array:
    return np.sqrt(np.einsum("...i,...i", vectors, vectors))


def _union(first: Array, second: Array, fillet_mm: float) -> Array:
    overlap = np.maximum(fillet_mm - np.abs(first - second), 0)
    return np.maximum(first, second) + overlap**2 / (4 * fillet_mm)


def _intersection(first: Array, second: Array, fillet_mm: float) -> Array:
    return -_union(-first, -second, fillet_mm)
