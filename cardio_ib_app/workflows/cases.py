"""Making a case from a recording, and summarising its result."""

from collections.abc import Sequence
from dataclasses import replace
from importlib import resources

from cardio_ib_app.analysis.summarise import summarise
from cardio_ib_app.analysis.summary import Summary
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.case.case import Case, CaseBeat
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.store.case_file import open_case
from cardio_ib_app.signals.preparation import ALL, AUTOMATIC, DOMINANT, Preparation
from cardio_ib_app.signals.recording import Beat, Recording
from cardio_ib_app.workflows.public_names import public_anatomy


def make_case(recording: Recording, anatomy: Anatomy, preparation: Preparation = AUTOMATIC) -> Case:
    """Matches the leads to the electrodes, and returns a case with the beat that is found.

    If all shapes are asked for, it has a beat of each, and the dominant one is selected.
    """
    from cardio_ib_app.analysis.faults.findings import find_checked_beat
    from cardio_ib_app.signals.printouts.snippets import as_printed

    recording = as_printed(recording)
    anatomy = public_anatomy(anatomy, recording)
    takes_all = preparation.beat.lower() == ALL
    if takes_all and (preparation.qrs_ms or preparation.baseline_ms):
        raise InputError(
            "Limits that are set by hand (--qrs, --baseline) are those of one beat, so they cannot "
            "serve all shapes. Leave them out, or choose one shape (--beat)."
        )
    beat = find_checked_beat(recording, anatomy, preparation)
    if not takes_all:
        return Case.from_beat(anatomy, recording, beat)
    beat = replace(beat, preparation=replace(preparation, beat=DOMINANT))
    return with_all_shapes(Case.from_beat(anatomy, recording, beat))


def with_all_shapes(case: Case) -> Case:
    """Adds a beat for each shape of the selected beat's recording that the case lacks.

    A shape that cannot be prepared is left out, and the selected beat gets a warning.
    """
    numbers = [group.number for group in case.beat.groups]
    for number in [number for number in numbers if case.index_of_shape(number) is None]:
        try:
            beat = beat_of_shape(case, number)
        except InputError as error:
            warnings = (*case.beat.warnings, f"Shape {number} was left out. {error}")
            case = case.replace_selected(beat=replace(case.beat, warnings=warnings))
        else:
            case = replace(case, beats=(*case.beats, CaseBeat(case.recording, beat)))
    return case


def beat_of_shape(case: Case, number: int) -> Beat:
    """Prepares another shape of the recording as the selected beat was, but finds its limits."""
    from cardio_ib_app.analysis.faults.findings import find_checked_beat

    shape = DOMINANT if number == 1 else str(number)
    preparation = replace(case.beat.preparation, beat=shape, qrs_ms=None, baseline_ms=None)
    return find_checked_beat(case.recording, case.anatomy, preparation)


def join_cases(cases: Sequence[Case]) -> Case:
    """Returns one case with the beats of all these, which are of one patient and one anatomy."""
    anatomy = cases[0].anatomy
    for case in cases[1:]:
        anatomy = public_anatomy(anatomy, case.recording)
    return Case(anatomy, beats=tuple(entry for case in cases for entry in case.beats))


def summarise_case(case: Case) -> Summary:
    """Returns the figures of the selected beat's latest reconstruction, or else of its truth.

    Parameters
    ----------
    case : Case
        A case that was reconstructed or simulated.

    Returns
    -------
    Summary
        Its attributes are the keys of summary.json, with the errors against any truth.

    Raises
    ------
    InputError
        If the beat has no result yet.

    Examples
    --------
    >>> import cardio_ib_app as cib
    >>> verdict = cib.summarise_case(cib.open_case("patient.cib")).trust.verdict
    """
    if case.result is None:
        raise InputError("The case has no result yet. Reconstruct it first.")
    summary = summarise(case.anatomy, case.beat, case.result, case.truth, case.measured)
    warnings = dict.fromkeys([*summary.warnings, *case.recording.warnings])
    return replace(summary, warnings=tuple(warnings))


def open_example() -> Case:
    with resources.as_file(resources.files("cardio_ib_app.resources") / "example.cib") as path:
        return open_case(path)
