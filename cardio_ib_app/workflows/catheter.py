"""Placing a catheter map on the heart, or refusing it where its place is not sure."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.spatial import KDTree

from cardio_ib_app.analysis.mapped import SURE_MM, mapped_share, nearest_surface, on_surface
from cardio_ib_app.analysis.registration import (
    FEWEST_LANDMARKS,
    Fit,
    Landmarks,
    moved,
    register,
    target_of,
)
from cardio_ib_app.analysis.results import CatheterMap, Samples
from cardio_ib_app.analysis.scoring import MIN_SCORED_POINTS
from cardio_ib_app.analysis.summary import Registration
from cardio_ib_app.anatomy.heart.linings import heart_surface_named, heart_surfaces
from cardio_ib_app.anatomy.heart.surface_names import SURFACES
from cardio_ib_app.anatomy.model import Anatomy, Surface
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.truth.quantities import MAPPED_KINDS, Quantity
from cardio_ib_app.signals.lead_names import counted
from cardio_ib_app.workflows.anatomy_units import MM_PER_UNIT, cloud_units

MAX_GAP_MM = 15.0
"""A point that is given in the heart's frame may lie this far from the muscle."""

_CONTACT_MM = 10.0
"""A registered point that lies farther from the surface was not touching it."""
_FEWEST_POINTS = 20
_EXACT_MM = 1.0
"""Points that lie this near to the heart's own were taken from it."""
_MAX_RESIDUAL_MM = 5.0
_MAX_LANDMARK_GAP_MM = 15.0
_CLEARLY_CLOSER = 0.7
"""A residual that is this share of another shows a better explanation, and not mere chance."""
_CHANCE_POINTS = 6
_GIVE_LANDMARKS = "Give three or more landmarks that lie well apart (--landmarks)"


def map_shape(anatomy: Anatomy, quantities: Sequence[Quantity]) -> Surface | None:
    """Returns the map's shell, or else its points alone, or None if the file holds no map."""
    first = next((each for each in quantities if each.kind in ("shell", *MAPPED_KINDS)), None)
    if first is None or first.values.ndim != 1 + (first.kind == "shell"):
        return None
    points_mm = _points_mm(anatomy, first)
    if first.kind == "shell":
        return Surface(points_mm, first.values)
    has_places = len(points_mm) == len(first.values) and (np.abs(points_mm) < 1e9).all()
    return Surface(points_mm, np.empty((0, 3), int)) if has_places else None


def _points_mm(anatomy: Anatomy, quantity: Quantity) -> Array:
    """Returns a quantity's points, in the unit that gives them a heart's size if none is stated."""
    if (points := quantity.points) is None:
        return anatomy.heart.vertices_mm
    if quantity.points_in_mm or len(points) < MIN_SCORED_POINTS or not np.isfinite(points).all():
        return points
    return points * MM_PER_UNIT[next(iter(cloud_units(points)), "mm")]


def find_pose(
    anatomy: Anatomy,
    quantities: Sequence[Quantity],
    name: str,
    landmarks: Landmarks,
    surface: str | None,
) -> Fit | None:
    """Returns where a file's map lies on the heart, or None if the file is no catheter map.

    A table stays where it is, unless it is off the heart or clearly fits it better elsewhere. If
    it then gives only times, and no surface is named, it is not treated as a catheter map.
    """
    if (shape := map_shape(anatomy, quantities)) is None:
        return None
    points_mm, kinds = shape.vertices_mm, {each.kind for each in quantities}
    # A cap that closes the heart has vertices, but no nodes.
    heart_mm = np.vstack([anatomy.grid.positions_mm, anatomy.heart.vertices_mm])
    gaps_mm = KDTree(heart_mm).query(points_mm)[0]
    if "shell" in kinds or len(landmarks.map_mm) or np.mean(gaps_mm <= MAX_GAP_MM) < 0.75:
        return _register_map(anatomy, points_mm, name, landmarks, surface)
    is_free = len(points_mm) >= _FEWEST_POINTS and np.quantile(gaps_mm, 0.9) > _EXACT_MM
    if is_free and (fit := _better_fit(anatomy, points_mm, name, surface)):
        return fit
    is_map = surface or kinds & {"bipolar", "unipolar"}
    return _as_given(anatomy, points_mm, surface) if is_map else None


def _as_given(anatomy: Anatomy, points_mm: Array, surface: str | None) -> Fit:
    surface = surface or nearest_surface(anatomy, points_mm)
    gaps_mm = target_of(heart_surface_named(anatomy, surface)).gaps_mm(points_mm)
    return Fit(surface, np.eye(4), float(gaps_mm.mean()), None)


def _better_fit(anatomy: Anatomy, points_mm: Array, name: str, surface: str | None) -> Fit | None:
    """Returns a pose that clearly beats the given one, and refuses if several do."""
    as_given_mm = _as_given(anatomy, points_mm, surface).residual_mm
    if as_given_mm < _EXACT_MM:
        return None
    fit = _best_fit(anatomy, points_mm, Landmarks(), surface)
    # A pose has six degrees of freedom, with which it can fit a few points by chance.
    by_chance = 1 - _CHANCE_POINTS / len(points_mm)
    if fit.residual_mm >= _CLEARLY_CLOSER * by_chance * as_given_mm:
        return None
    if not (doubt := _doubt(fit, Landmarks(), name)):
        return fit
    raise InputError(
        f"The points lie {as_given_mm:.1f} mm from the heart's surface as given, and much closer "
        f"if moved. {doubt}",
        option="landmarks",
    )


def _register_map(
    anatomy: Anatomy, points_mm: Array, name: str, landmarks: Landmarks, surface: str | None
) -> Fit:
    """Returns the map's pose, and refuses one that fits badly or that others could rival."""
    has_landmarks = len(landmarks.map_mm) >= FEWEST_LANDMARKS
    if len(points_mm) < (MIN_SCORED_POINTS if has_landmarks else _FEWEST_POINTS):
        raise InputError(
            f"{name} has {counted(len(points_mm), 'point')}, too few to register by their shape. "
            f"{_GIVE_LANDMARKS}, or give the points in mm in the frame of {anatomy.heart.name}.",
            option="landmarks",
        )
    fit = _best_fit(anatomy, points_mm, landmarks, surface)
    if doubt := _doubt(fit, landmarks, name):
        raise InputError(doubt, option="landmarks")
    return fit


def _best_fit(anatomy: Anatomy, points_mm: Array, landmarks: Landmarks, surface: str | None) -> Fit:
    # A map of the patient fits a mirrored heart only if it is mirrored too.
    fit_to = partial(register, points_mm, landmarks=landmarks, may_mirror=anatomy.is_mirrored)
    if surface is not None:
        return fit_to({surface: heart_surface_named(anatomy, surface)})
    singles = dict(heart_surfaces(anatomy))
    whole = singles.pop("all", None)
    fit = fit_to(singles)
    if whole is None or fit.residual_mm < _MAX_RESIDUAL_MM / 2:
        return fit
    # Any points lie nearer to several surfaces than to one, so these must do far better.
    merged = fit_to({"all": whole}, guesses=[fit.pose])
    return merged if merged.residual_mm < _CLEARLY_CLOSER**2 * fit.residual_mm else fit


def _doubt(fit: Fit, landmarks: Landmarks, name: str) -> str | None:
    """Returns why a pose cannot be used, if it cannot."""
    gaps_mm, surface = landmarks.gaps_mm(fit.pose), SURFACES[fit.surface]
    if len(gaps_mm) and gaps_mm.max() > _MAX_LANDMARK_GAP_MM:
        return (
            f"With {name} on the {surface}, landmark {gaps_mm.argmax() + 1} is {gaps_mm.max():.0f} "
            "mm from its place on the heart. Check the landmarks, and their order and units."
        )
    if fit.residual_mm > _MAX_RESIDUAL_MM:
        return (
            f"{name} does not have the shape of this heart: at best, its points lie "
            f"{fit.residual_mm:.1f} mm from the {surface}. Check that it maps a ventricle of this "
            "patient, in mm."
        )
    if len(gaps_mm) < FEWEST_LANDMARKS and (fit.uncertainty_mm or 0) > SURE_MM:
        return (
            f"{name} fits the heart about as well in several poses, some {fit.uncertainty_mm:.0f} "
            f"mm apart, so its shape alone cannot place it. {_GIVE_LANDMARKS}."
        )
    return None


def placed_map(
    anatomy: Anatomy, quantities: Sequence[Quantity], name: str, fit: Fit, landmarks: Landmarks
) -> tuple[CatheterMap, Samples | None]:
    """Returns the map and its times, with each point that touches the surface moved onto it."""
    surface, found = heart_surface_named(anatomy, fit.surface), dict[str, Samples]()
    touching_mm, left_out = [], 0
    for quantity in (each for each in quantities if each.kind in MAPPED_KINDS):
        points_mm = moved(fit.pose, _points_mm(anatomy, quantity))
        if quantity.values.shape != (len(points_mm),):
            raise InputError(
                f"{name} does not have one value of each kind for each point. Give one, with nan "
                "if unknown."
            )
        projected_mm, known = on_surface(surface, points_mm), np.isfinite(quantity.values)
        kept = known & (np.linalg.norm(projected_mm - points_mm, axis=1) <= _CONTACT_MM)
        if kept.sum() >= MIN_SCORED_POINTS:
            found[quantity.kind] = Samples(projected_mm[kept], quantity.values[kept], True)
            touching_mm.append(projected_mm[kept])
            left_out = max(left_out, int(np.sum(known & ~kept)))
    if not found:
        raise InputError(
            f"{name} has values at fewer than {MIN_SCORED_POINTS} points on the "
            f"{SURFACES[fit.surface]}. Give a fuller map, or name another surface."
        )
    for kind in found.keys() - {"activation"}:
        _check_voltages(found[kind].values, kind, name)
    points_mm, gaps_mm = np.unique(np.vstack(touching_mm), axis=0), landmarks.gaps_mm(fit.pose)
    registration = Registration(
        surface=fit.surface,
        residual_mm=fit.residual_mm,
        uncertainty_mm=fit.uncertainty_mm,
        landmark_residual_mm=float(gaps_mm.mean()) if len(gaps_mm) else None,
        mapped_share=mapped_share(surface, points_mm),
        points=len(points_mm),
        points_left_out=left_out,
    )
    voltages = found.get("bipolar"), found.get("unipolar")
    return CatheterMap(registration, fit.pose, points_mm, *voltages), found.get("activation")


def _check_voltages(values_mv: Array, kind: str, name: str) -> None:
    if values_mv.min() < 0 or np.median(values_mv) > 50:
        raise InputError(
            f"The {kind} voltages of {name} run from {values_mv.min():g} to {values_mv.max():g}. "
            f"Give them from peak to peak in mV, or name them {kind}_uv if they are in µV."
        )


def moved_with(anatomy: Anatomy, quantity: Quantity, fit: Fit) -> Quantity:
    """Returns another quantity of the map's file, such as its scar, in the heart's frame."""
    if quantity.kind == "site" and quantity.values.shape == (3,):
        return replace(quantity, values=moved(fit.pose, quantity.values)[0])
    if quantity.points is None:
        return quantity
    return replace(
        quantity, points=moved(fit.pose, _points_mm(anatomy, quantity)), points_in_mm=True
    )
