"""Holding the labels that a user gave, or that were found, against the map's shapes."""

from scipy import ndimage

from cardio_ib_app.anatomy.heart.labels import HeartLabels
from cardio_ib_app.anatomy.segmentation.label_map import LabelMap
from cardio_ib_app.anatomy.segmentation.names import is_anatomical
from cardio_ib_app.anatomy.segmentation.suggestion import (
    completed_labels,
    is_beside_lv,
    suggested_labels,
)
from cardio_ib_app.anatomy.segmentation.survey import Survey, survey
from cardio_ib_app.core.errors import InputError

_LEAST_EXTENT_MM = 25.0
_MOST_LISTED = 24


def checked_labels(label_map: LabelMap, given: HeartLabels) -> tuple[HeartLabels, Survey]:
    """Returns all the heart's labels with their survey, or refuses those that cannot be its."""
    extent_mm = label_map.voxel_mm * label_map.voxels.shape
    if extent_mm.min() < _LEAST_EXTENT_MM:
        raise InputError(
            f"The labels of {label_map.name} span {' × '.join(f'{mm:.3g}' for mm in extent_mm)} "
            "mm, too little for a heart. Give all its slices, with the voxels' true size."
        )
    if missing := given.values - label_map.volumes_ml.keys():
        raise _refusal(label_map, f"there is no label {min(missing)}")
    if (labels := completed_labels(label_map, given)) is None:
        raise _refusal(label_map, "no one label is plainly the LV's wall, a shell round a cavity")
    view = survey(label_map, frozenset(labels.lv_wall + labels.scar))
    if view is None:
        wall = HeartLabels(lv_wall=labels.lv_wall)
        raise _refusal(label_map, f"{wall} surrounds no cavity, so it is not a wall")
    if cause := _contradiction(view, labels):
        raise _refusal(label_map, cause)
    return labels, view


def _contradiction(view: Survey, labels: HeartLabels) -> str | None:
    chambers = view.chambers
    cavities = chambers.lv_blood | chambers.rv_blood
    lv, rv, scar = map(view.mask, (labels.lv_blood, labels.rv_blood, labels.scar))
    if labels.lv_blood and (lv & cavities).sum() <= 0.4 * lv.sum():
        return f"{HeartLabels(lv_blood=labels.lv_blood)} does not lie within the LV's wall"
    if labels.rv_blood:
        near = ndimage.binary_dilation(chambers.wall, iterations=3)
        is_within = not chambers.rv_blood.any() and (rv & cavities).sum() > 0.5 * rv.sum()
        if is_within or not (rv & near).any() or not is_beside_lv(view, rv):
            return f"{HeartLabels(rv_blood=labels.rv_blood)} does not lie beside the LV's wall"
    if labels.rv_wall and not is_beside_lv(view, view.cavity_beside(labels.rv_wall)):
        return f"{HeartLabels(rv_wall=labels.rv_wall)} surrounds no cavity beside the LV's wall"
    if scar.sum() > 0.9 * chambers.wall.sum():
        return f"{HeartLabels(scar=labels.scar)} is the whole wall"
    return None


def _refusal(label_map: LabelMap, cause: str) -> InputError:
    volumes_ml, names = label_map.volumes_ml, label_map.segment_names
    listed = sorted(sorted(volumes_ml, key=volumes_ml.__getitem__)[-_MOST_LISTED:])
    said = {value: f"{name}, " for value, name in names.items() if is_anatomical(name)}
    entries = [f"{value} ({said.get(value, '')}{volumes_ml[value]:,.0f} mL)" for value in listed]
    example = suggested_labels(label_map) or HeartLabels(
        **dict(zip(("lv_wall", "lv_blood", "rv_blood"), zip(listed), strict=False))
    )
    return InputError(
        f"In {label_map.name}, {cause}. Its {'largest ' * (len(listed) < len(volumes_ml))}labels "
        f"are {', '.join(entries)}. Say which is which, as in {example} (--labels).",
        "labels",
    )
