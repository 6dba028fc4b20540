"""Adding what is known of a heart to its case, once that is seen to fit the heart and the beat."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from cardio_ib_app.analysis.electrograms import good_electrograms, qrs_frames
from cardio_ib_app.analysis.registration import Landmarks
from cardio_ib_app.analysis.results import CatheterMap, Measured, Samples
from cardio_ib_app.analysis.scoring import MIN_SCORED_POINTS
from cardio_ib_app.anatomy.body.skin import Skin
from cardio_ib_app.anatomy.model import RV_SECTOR, Anatomy, Surface
from cardio_ib_app.case.case import Case
from cardio_ib_app.core.arrays import Array, resampled
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.privacy import Privacy
from cardio_ib_app.files.anatomy.label_maps import is_label_map
from cardio_ib_app.files.store.case_file import CASE_SUFFIX, open_case
from cardio_ib_app.files.truth.carto import map_stem
from cardio_ib_app.files.truth.quantities import MAPPED_KINDS, Quantity
from cardio_ib_app.files.truth.reading import read_truth
from cardio_ib_app.signals.lead_names import counted, listed
from cardio_ib_app.signals.recording import Beat
from cardio_ib_app.workflows.anatomy_units import MM_PER_UNIT, cloud_units
from cardio_ib_app.workflows.catheter import (
    MAX_GAP_MM,
    find_pose,
    map_shape,
    moved_with,
    placed_map,
)
from cardio_ib_app.workflows.labelled_scar import read_scar_labels
from cardio_ib_app.workflows.landmarks import pair_landmarks
from cardio_ib_app.workflows.public_names import privacy_of

SLACK_MS = 5.0
"""How much of a QRS may lie outside the electrograms."""

_ACTIVATION_SPAN_MS = (2.0, 1000.0)
_KINDS = {
    "site": "a pacing site",
    "activation": "activation times",
    "electrograms": "electrograms",
    "scar": "a scar",
    "segments": "a scar",
    "map": "a catheter map",
}


def add_truth(
    case: Case,
    *paths: str | Path,
    landmarks: str | Path | Sequence[str | Path] | Landmarks = (),
    surface: str | None = None,
) -> Case:
    """Adds what is known of the heart to a case, so that its results are scored against it.

    Parameters
    ----------
    case
        The case, which is not changed.
    *paths
        Tables, arrays or meshes with a pacing site, activation times, electrograms or a scar; a
        catheter map from CARTO or OpenEP; or the .cib of a simulated beat. Each replaces any
        earlier truth of the same kind.
    landmarks
        A table or Slicer's markups with landmarks on a catheter map, which help to register it.
        A second file gives the same points on the heart.
    surface
        The surface that the catheter mapped: "lv", "rv" or "epi". By default it is found.

    Returns
    -------
    Case
        A copy of the case with the truth.

    Raises
    ------
    InputError
        If a file cannot be read, or does not fit the heart or the beat, or a catheter map fits
        the heart in several poses.

    Examples
    --------
    >>> case = cib.add_truth(case, "pacing_sites.csv", "activation_ms.csv")
    >>> error_mm = cib.summarise_case(case).errors.origin_error_mm
    >>> case = cib.add_truth(case, "1-LV.mesh", landmarks="landmarks.csv", surface="lv")
    """
    # Either of a CARTO map's two files gives the whole map.
    files = [
        *{map_stem(Path(path)) or index: Path(path) for index, path in enumerate(paths)}.values()
    ]
    privacy = privacy_of(case.recording, files)
    sources: dict[str, str] = {}
    with privacy.in_errors(*files):
        if not isinstance(landmarks, Landmarks):
            given = [landmarks] if isinstance(landmarks, str | Path) else landmarks
            landmarks = pair_landmarks(case.anatomy, [*map(Path, given)], surface)
        for path in files:
            if path.suffix.lower() == CASE_SUFFIX:
                case = _from_case(case, path)
                continue
            name = privacy.name(path.name)
            quantities = _read_for(path, privacy, case.anatomy)
            kinds = [each.kind for each in quantities if each.kind in _KINDS]
            fit = find_pose(case.anatomy, quantities, name, landmarks, surface)
            for kind in (_KINDS[each] for each in [*kinds, *(["map"] if fit else [])]):
                if kind in sources:
                    raise InputError(f"{sources[kind]} and {name} both give {kind}. Give one.")
                sources[kind] = name
            if fit is not None:
                case = _with_map(
                    case, name, *placed_map(case.anatomy, quantities, name, fit, landmarks)
                )
                others = (each for each in quantities if each.kind not in ("shell", *MAPPED_KINDS))
                quantities = [moved_with(case.anatomy, each, fit) for each in others]
            for quantity in quantities:
                known = case.measured or Measured()
                notes = list(known.notes)
                fields = _measured_fields(quantity, case, name, notes)
                measured = replace(known, **fields, notes=tuple(dict.fromkeys(notes)))
                case = case.replace_selected(measured=measured)
    if (len(landmarks.map_mm) or surface) and _KINDS["map"] not in sources:
        raise InputError(
            "Landmarks and a surface are for a catheter map, but no truth file has times or "
            "voltages at points of its own. Give the map, or leave them out."
        )
    return case


def read_map_shape(case: Case, paths: Sequence[Path]) -> Surface:
    """Returns the shape of the first catheter map among some truth files, in its own frame."""
    privacy = privacy_of(case.recording, paths)
    with privacy.in_errors(*paths):
        for path in (path for path in paths if path.suffix.lower() != CASE_SUFFIX):
            if shape := map_shape(case.anatomy, _read_for(path, privacy, case.anatomy)):
                return shape
    raise InputError("None of the files is a catheter map. Choose one with times or voltages.")


def _with_map(case: Case, name: str, catheter: CatheterMap, times: Samples | None) -> Case:
    """Puts a catheter map in place of any earlier one, whose times go with it."""
    known = case.measured or Measured()
    if times is not None:
        _check_times(times.values, name)
    elif known.activation_ms and not known.activation_ms.from_catheter:
        times = known.activation_ms
    return case.replace_selected(measured=replace(known, catheter=catheter, activation_ms=times))


def _check_times(times_ms: Array, name: str) -> None:
    if not _ACTIVATION_SPAN_MS[0] <= np.ptp(times_ms) <= _ACTIVATION_SPAN_MS[1]:
        raise InputError(
            f"The activation times of {name} run from {times_ms.min():g} to {times_ms.max():g}, "
            "which no beat does in ms. Name them activation_s if they are seconds, and leave "
            "unknown ones empty."
        )


def _read_for(path: Path, privacy: Privacy, anatomy: Anatomy) -> list[Quantity]:
    """Reads the truth of an ECG, which a table may call by its own name or its neutral one."""
    if is_label_map(path):
        return [Quantity("scar", read_scar_labels(path, anatomy), anatomy.grid.positions_mm, True)]
    try:
        return read_truth(path, privacy.own_name, anatomy.heart.vertices_mm)
    except InputError:
        if privacy.is_renamed:
            with suppress(InputError):
                return read_truth(path, privacy.public_name, anatomy.heart.vertices_mm)
        raise


def _from_case(case: Case, path: Path) -> Case:
    known = open_case(path)
    if known.truth is None and known.measured is None:
        raise InputError(f"{path.name} holds no truth. Give a case.cib that `simulate` wrote.")
    nodes_mm, known_mm = case.anatomy.grid.positions_mm, known.anatomy.grid.positions_mm
    if nodes_mm.shape != known_mm.shape or not np.allclose(nodes_mm, known_mm, atol=0.5):
        raise InputError(
            f"{path.name} is of another heart, that of '{known.anatomy.name}'. Use that anatomy."
        )
    if known.truth is None:
        raise InputError(
            f"The truth in {path.name} was read from other files, for {known.recording.name}. "
            "Give those files."
        )
    _check_covers(known.truth.time_ms + known.beat.zero_ms, case, path.name, 0.0)
    return case.with_truth(known.truth, known.beat.zero_ms)


def covers_qrs(time_ms: Array, beat: Beat, slack_ms: float) -> bool:
    first_ms, last_ms = time_ms[0] - slack_ms, time_ms[-1] + slack_ms
    return bool(first_ms <= beat.qrs_onset_ms and beat.qrs_end_ms <= last_ms)


def _check_covers(time_ms: Array, case: Case, name: str, slack_ms: float) -> None:
    beat = case.beat
    if not covers_qrs(time_ms, beat, slack_ms):
        raise InputError(
            f"{name} covers {time_ms[0]:.0f} to {time_ms[-1]:.0f} ms, but the QRS of "
            f"{case.recording.name} starts at {beat.qrs_onset_ms:.0f} ms and ends at "
            f"{beat.qrs_end_ms:.0f}. Give its own truth."
        )


def _measured_fields(quantity: Quantity, case: Case, name: str, notes: list[str]) -> dict[str, Any]:
    """Checks a quantity against the case, and returns the fields of `Measured` that it gives."""
    values = quantity.values
    if quantity.kind == "site":
        return {"site_mm": _site_mm(values, case.anatomy, name)}
    if quantity.kind == "segments":
        if len(wrong := values[~np.isin(values, range(1, RV_SECTOR + 1))]):
            raise InputError(f"{name} has the segment {wrong[0]:g}. Use 1 to 17, or rv.")
        return {"scar_segments": tuple(np.unique(values).astype(int).tolist()), "scar": None}
    if quantity.kind in ("bipolar", "unipolar"):
        raise InputError(f"{name} does not place its voltages. Give each an x_mm, y_mm and z_mm.")
    if quantity.kind == "electrograms":
        return _electrograms(quantity, case, name, notes)
    if values.ndim != 1:
        raise InputError(
            f"{name} gives {_KINDS[quantity.kind]} as {' × '.join(map(str, values.shape))} values. "
            "Give one value for each point."
        )
    found = _on_heart(quantity, values, case.anatomy, name, notes)
    known = np.isfinite(found.values)
    _check_enough(known, name)
    if quantity.kind == "activation":
        _check_times(found.values[known], name)
        return {"activation_ms": found}
    low, high = found.values[known].min(), found.values[known].max()
    if low < 0 or high > 1:
        raise InputError(
            f"The scar map of {name} runs from {low:g} to {high:g}. Give 0 for muscle and 1 for "
            "scar, or a share between them."
        )
    scar = Samples(found.points_mm[known], found.values[known])
    gap_mm = np.median(KDTree(scar.points_mm).query(case.anatomy.grid.positions_mm)[0])
    if gap_mm > MAX_GAP_MM:
        raise InputError(
            f"Half of the muscle is over {gap_mm:.0f} mm from the scar map of {name}. Give a map "
            "of the whole heart, with 0 for healthy muscle."
        )
    return {"scar": scar, "scar_segments": None}


def _check_enough(usable: Array, name: str) -> None:
    if usable.sum() < MIN_SCORED_POINTS:
        raise InputError(
            f"{name} has usable values at {counted(int(usable.sum()), 'point')}. Give at least "
            f"{MIN_SCORED_POINTS}."
        )


def _gaps_mm(points_mm: Array, anatomy: Anatomy) -> Array:
    """Returns each point's distance from the muscle, or from a cap that closes it."""
    gaps_mm = KDTree(anatomy.grid.positions_mm).query(points_mm)[0]
    # The surface is slower to search, and a cloud that is mostly far is refused anyway.
    far = np.flatnonzero(gaps_mm > MAX_GAP_MM)[:2000]
    if len(far):
        nearest_mm = Skin(anatomy.heart).nearest(points_mm[far])[0]
        gaps_mm[far] = np.fmin(gaps_mm[far], np.linalg.norm(nearest_mm - points_mm[far], axis=1))
    return np.asarray(gaps_mm)


def _site_mm(site_mm: Array, anatomy: Anatomy, name: str) -> tuple[float, ...]:
    if site_mm.shape != (3,) or not (np.abs(site_mm) < 1e9).all():
        raise InputError(f"The site in {name} is not three numbers. Give its x, y and z in mm.")
    if (gap_mm := _gaps_mm(site_mm[None], anatomy)[0]) > MAX_GAP_MM:
        raise InputError(
            f"The site in {name} is {gap_mm:.0f} mm from the heart. Give it in mm, in the frame of "
            f"{anatomy.heart.name}."
        )
    return tuple(site_mm.tolist())


def _on_heart(
    quantity: Quantity, values: Array, anatomy: Anatomy, name: str, notes: list[str]
) -> Samples:
    """Returns the values at their points in mm, less any that are off the heart."""
    heart, points = anatomy.heart, quantity.points
    if len(values) != len(heart.vertices_mm if points is None else points):
        wanted = (
            f"{heart.name} has {len(heart.vertices_mm):,} vertices"
            if points is None
            else f"it has {len(points):,} points"
        )
        raise InputError(
            f"{name} has values for {len(values):,} points, but {wanted}. Give one for each, with "
            "nan if unknown, or give each value its x_mm, y_mm and z_mm."
        )
    if points is None:
        return Samples(heart.vertices_mm, values)
    _check_enough(np.ones(len(points)), name)
    if not (np.abs(points) < 1e12).all():
        raise InputError(f"{name} has coordinates that are not numbers. Export it again.")
    units = ["mm"] if quantity.points_in_mm else [*cloud_units(points), "mm"]
    gaps = {unit: _gaps_mm(points * MM_PER_UNIT[unit], anatomy) for unit in dict.fromkeys(units)}
    unit = min(gaps, key=lambda unit: float(np.median(gaps[unit])))
    near = gaps[unit] <= MAX_GAP_MM
    if near.mean() < 0.75:
        raise InputError(
            f"{np.sum(~near):,} of the {len(near):,} points of {name} are over {MAX_GAP_MM:g} mm "
            f"from the heart. Give them in mm, in the frame of {heart.name}."
        )
    if unit != "mm":
        notes.append(f"The points of {name} were taken to be in {unit}.")
    if not near.all():
        notes.append(
            f"Left out {counted(int(np.sum(~near)), 'point')} of {name}, over {MAX_GAP_MM:g} mm "
            "from the heart."
        )
    return Samples(points[near] * MM_PER_UNIT[unit], values[near])


def _electrograms(quantity: Quantity, case: Case, name: str, notes: list[str]) -> dict[str, Any]:
    values, beat, recording = quantity.values, case.beat, case.recording
    if values.ndim != 2:
        raise InputError(f"The electrograms of {name} are not a table. Give points × samples.")
    count = len(case.anatomy.heart.vertices_mm if quantity.points is None else quantity.points)
    if len(values) != count and values.shape[1] == count:
        values = values.T
    found = _on_heart(quantity, values, case.anatomy, name, notes)
    time_ms, samples = quantity.time_ms, values.shape[1]
    if time_ms is None:
        first_ms, last_ms = recording.file_span_ms or recording.time_ms[[0, -1]]
        expected = round((last_ms - first_ms) * recording.rate_hz / 1000) + 1
        if samples != expected:
            raise InputError(
                f"{name} has {samples:,} samples and no times, but {recording.name} has "
                f"{expected:,}. Give it time_ms, on the recording's clock."
            )
        time_ms = np.linspace(first_ms, last_ms, samples)
    if len(time_ms) != samples or samples < 3 or not (np.diff(time_ms) > 0).all():
        raise InputError(f"The times of {name} do not fit its samples. Give each a later time_ms.")
    _check_covers(time_ms, case, name, SLACK_MS)
    step_ms = np.median(np.diff(time_ms))
    start_ms, end_ms = np.clip(beat.time_ms[[0, -1]], time_ms[0], time_ms[-1])
    even_ms = np.linspace(start_ms, end_ms, max(round((end_ms - start_ms) / step_ms) + 1, 3))
    electrograms_mv = resampled(found.values, time_ms, even_ms)
    sound = good_electrograms(found.points_mm, electrograms_mv[:, qrs_frames(even_ms, beat)])
    _check_enough(sound, name)
    if not sound.all():
        numbers = listed([str(number) for number in np.flatnonzero(~sound)])
        notes.append(f"Left out flat or bad electrograms of {name}, counting from 0: {numbers}.")
    kept = Samples(found.points_mm[sound], np.nan_to_num(electrograms_mv[sound]).astype(np.float32))
    return {"electrograms_mv": kept, "electrogram_time_ms": even_ms}
