"""Scar from a label map, which is either known to the fit or the truth to score it against."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from cardio_ib_app.analysis.results import Measured, Samples
from cardio_ib_app.anatomy.geometry.spaces import in_space
from cardio_ib_app.anatomy.heart.labels import parse_labels
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.anatomy.segmentation.label_map import LabelMap
from cardio_ib_app.anatomy.segmentation.names import named_labels
from cardio_ib_app.case.case import Case
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.anatomy.label_maps import is_label_map, read_label_map
from cardio_ib_app.inverse.known_facts import NOTHING_KNOWN, KnownFacts
from cardio_ib_app.inverse.methods.base import AnyMethod
from cardio_ib_app.simulation.scar import marked_nodes
from cardio_ib_app.workflows.anatomy import read_heart_map

_LEAST_ON_MUSCLE = 0.7


def mapped_nodes(anatomy: Anatomy, scar_map: Array | str | Path, name: str | None) -> Array:
    """Marks the scar of a label map, of a mesh's array, or of a value for each vertex."""
    if not isinstance(scar_map, str | Path):
        return marked_nodes(anatomy, anatomy.heart.vertices_mm, np.asarray(scar_map))
    if is_label_map(path := Path(scar_map)):
        return read_scar_labels(path, anatomy, name) >= 0.5
    return marked_nodes(anatomy, *read_heart_map(path, name))


def read_scar_labels(path: Path, anatomy: Anatomy, values: str | None = None) -> Array:
    """Returns each node's share of a label map's scar.

    That is the scar of these values if any are given. Otherwise it is the heart's own scar if it
    came from this map, or the segments that are named as scar, or else the map's only label.
    """
    label_map, grid = read_label_map(path), anatomy.grid
    held, names = label_map.volumes_ml, label_map.segment_names
    is_own = path.name in anatomy.heart.name.split(" + ")
    if values:
        scar = parse_labels({"scar": values.split("+")}, names).scar
    elif is_own and anatomy.known_scar is not None and _marks_own_scar(label_map, anatomy):
        return anatomy.known_scar
    else:
        scar = named_labels(names).scar or (tuple(held) if len(held) == 1 and not is_own else ())
    if not scar or not held.keys() >= set(scar):
        raise InputError(
            f"No label of {path.name} is known to be scar. Give it as the heart too and name its "
            "scar, as in scar=4 (--labels), or give a map that holds only the scar."
        )
    scar_mm = label_map.positions_mm(np.argwhere(label_map.mask(scar)))
    gaps_mm = KDTree(grid.positions_mm).query(in_space(scar_mm, label_map.space, anatomy.space))[0]
    if np.mean(gaps_mm < 1.5 * grid.spacing_mm) < _LEAST_ON_MUSCLE:
        raise InputError(
            f"The scar of {path.name} does not lie in the wall of {anatomy.heart.name}. Give both "
            "in the same frame."
        )
    offsets_mm = (np.indices((3, 3, 3)).reshape(3, -1).T - 1) @ grid.axes * grid.spacing_mm / 4
    points_mm = in_space(grid.positions_mm[:, None] + offsets_mm, anatomy.space, label_map.space)
    indices = np.moveaxis(label_map.indices(points_mm), -1, 0)
    inside = ndimage.map_coordinates(label_map.mask(scar), indices, order=0, mode="grid-constant")
    return inside.mean(axis=1)


def _marks_own_scar(label_map: LabelMap, anatomy: Anatomy) -> bool:
    """Returns whether the map has labels where the heart's scar is. Many files share a name."""
    if (nodes := anatomy.scar_nodes) is None:
        return True
    indices = label_map.indices(anatomy.grid.positions_mm).T
    marked = np.zeros_like(nodes)
    for layer in label_map.layers:
        values = ndimage.map_coordinates(layer, indices, order=0, mode="grid-constant")
        marked |= (np.bincount(values, nodes) > np.bincount(values) / 2)[values]
    return bool(marked[nodes].mean() > 0.5)


def with_scar_as_truth(case: Case, is_truth: bool) -> Case:
    """Returns the case with its labelled scar as every beat's truth, or with no true scar."""
    anatomy, entries = case.anatomy, []
    assert anatomy.known_scar is not None
    scar = Samples(anatomy.grid.positions_mm, anatomy.known_scar) if is_truth else None
    for entry in case.beats:
        measured = replace(entry.measured or Measured(), scar=scar, scar_segments=None)
        entries.append(replace(entry, measured=measured.or_none()))
    return replace(case, beats=tuple(entries))


def with_labelled_scar(case: Case, method: AnyMethod) -> AnyMethod:
    """Tells a method the labelled scar, unless it was told of scar or its scar is to be scored."""
    nodes = case.anatomy.scar_nodes
    if nodes is None or not method.has_setting("known") or case.has_scar_truth:
        return method
    known: KnownFacts = vars(method)["known"]
    # A beat that was simulated with another scar is not of the heart that the labels show.
    is_other = (
        case.truth and np.mean((case.truth.fields["scar_probability"] >= 0.5) != nodes) > 0.01
    )
    if is_other or known.of_heart != NOTHING_KNOWN:
        return method
    settings = {"known": replace(known, scar_nodes=frozenset(np.flatnonzero(nodes).tolist()))}
    return replace(method, **settings)
