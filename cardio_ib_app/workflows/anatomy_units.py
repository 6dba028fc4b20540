"""Finding the unit of length of a patient's meshes."""

import numpy as np

from cardio_ib_app.anatomy.geometry.surfaces import length_mm
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files import units

MM_PER_UNIT = {unit: units.MM_PER_UNIT[unit] for unit in ("mm", "cm", "m", "µm")}
MESH_UNITS = ("mm", "cm", "m", "um")
# A heart's range spans less than a factor of ten, so at most one unit fits.
_HEART_LENGTH_MM = (30.0, 250.0)
_BODY_LENGTH_MM = (150.0, 2500.0)
_LUNG_LENGTH_MM = (50.0, 450.0)
_CLOUD_LENGTH_MM = (20.0, 300.0)


def named_unit(name: str | None) -> str | None:
    """Returns the unit that the user named as a key of `MM_PER_UNIT`, or None if none was."""
    unit = name and {"um": "µm", "μm": "µm"}.get(name.lower(), name.lower())
    if unit is not None and unit not in MM_PER_UNIT:
        raise InputError(
            f"There is no mesh unit '{name}'. Choose mm, cm, m or um.", "mesh-unit", MESH_UNITS
        )
    return unit


def heart_unit(name: str, points: Array, stated: str | None) -> str:
    """Returns the unit in which the points have a heart's length, or checks the stated one."""
    length = length_mm(points)
    shortest_mm, longest_mm = _HEART_LENGTH_MM
    for unit in [stated] if stated else MM_PER_UNIT:
        if shortest_mm <= length * MM_PER_UNIT[unit] <= longest_mm:
            return unit
    raise InputError(
        f"{name} is {length:.3g} {stated or 'units'} across, but a heart must be "
        f"{shortest_mm:.0f} to {longest_mm:.0f} mm. Check that it is the heart, in mm, cm, m or µm."
    )


def cloud_units(points: Array) -> list[str]:
    """Returns the units in which some points could be on a heart, with mm first."""
    shortest_mm, longest_mm = _CLOUD_LENGTH_MM
    length = length_mm(points)
    return [unit for unit, mm in MM_PER_UNIT.items() if shortest_mm <= length * mm <= longest_mm]


def neighbour_unit(points: Array, unit_of_heart: str, is_lung: bool = False) -> str:
    """Returns a torso's or lung's unit: the heart's, unless that gives it an impossible size."""
    shortest_mm, longest_mm = _LUNG_LENGTH_MM if is_lung else _BODY_LENGTH_MM
    length = length_mm(points)
    lengths_mm = {unit: length * scale for unit, scale in MM_PER_UNIT.items()}
    fitting = [unit for unit, mm in lengths_mm.items() if shortest_mm <= mm <= longest_mm]
    if unit_of_heart in fitting or not fitting:
        return unit_of_heart
    return min(fitting, key=lambda unit: abs(np.log(lengths_mm[unit] / 500)))
