"""The shapes of beat that a case offers, each named from what is known of it."""

from dataclasses import dataclass, replace

from cardio_ib_app.case.case import Case, CaseBeat
from cardio_ib_app.signals.conducted import comes_early
from cardio_ib_app.signals.recording import Beat, BeatGroup, Recording
from cardio_ib_app.simulation.rhythm_names import SHORT_RHYTHM_LABELS

_PVC, _ECTOPIC, _PACED = "PVC", SHORT_RHYTHM_LABELS["ectopic"], SHORT_RHYTHM_LABELS["paced"]


@dataclass(frozen=True)
class Shape:
    name: str
    recording: Recording
    group: BeatGroup
    index: int
    """This is its place in the case's beats or, if it is not held, that of the beat beside it."""
    is_held: bool


def case_shapes(case: Case) -> list[Shape]:
    """Returns each beat that the case holds, and each other shape of their recordings."""
    shapes: list[Shape] = []
    for recording in case.recordings:
        held = [index for index, entry in enumerate(case.beats) if entry.recording is recording]
        own = [_held_shape(case.beats[index], index) for index in held]
        beside = case.select(case.selected if case.selected in held else held[0])
        own += [
            Shape(_timed_name(group, beside.beat), recording, group, beside.selected, is_held=False)
            for group in beside.beat.groups
            if beside.index_of_shape(group.number) is None
        ]
        shapes += sorted(own, key=lambda shape: shape.group.number)
    return _numbered(shapes)


def selected_shape(case: Case) -> Shape:
    return next(each for each in case_shapes(case) if each.is_held and each.index == case.selected)


def has_final_result(case: Case) -> bool:
    return any(not result.provisional for result in case.reconstructions)


def _held_shape(entry: CaseBeat, index: int) -> Shape:
    beat, group = entry.beat, _own_group(entry.beat)
    fits = (each.fitted for each in reversed(entry.reconstructions) if not each.provisional)
    rhythm = next((fitted.rhythm for fitted in fits if fitted and fitted.rhythm), None)
    if rhythm == "ectopic" and comes_early(group, beat.groups):
        name = _PVC
    elif rhythm is not None:
        name = SHORT_RHYTHM_LABELS[rhythm]
    else:
        name = _PACED if beat.is_paced else _timed_name(group, beat)
    return Shape(name, entry.recording, group, index, is_held=True)


def _timed_name(group: BeatGroup, beat: Beat) -> str:
    """Names a shape by its timing. One that comes on time may be a fusion or an escape."""
    if group.number == 1:
        return "Dominant"
    return _ECTOPIC if comes_early(group, beat.groups) else "Other"


def _own_group(beat: Beat) -> BeatGroup:
    """Returns the beat's group, with the QRS as it is in the beat, which the user may have set."""
    alone = BeatGroup(beat.group, "dominant", (beat.qrs_limits_ms[0],), beat.qrs_ms)
    return replace(beat.groups[beat.group - 1], qrs_ms=beat.qrs_ms) if beat.groups else alone


def _numbered(shapes: list[Shape]) -> list[Shape]:
    """Numbers the names that repeat. An ectopic shape keeps its number once it proves a PVC."""
    kinds = [_ECTOPIC if shape.name == _PVC else shape.name for shape in shapes]
    return [
        replace(shape, name=f"{shape.name} {kinds[: at + 1].count(kind)}")
        if kinds.count(kind) > 1
        else shape
        for at, (shape, kind) in enumerate(zip(shapes, kinds, strict=True))
    ]
