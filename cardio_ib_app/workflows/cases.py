"""Starting a case, and summing it up."""

from dataclasses import replace
from importlib import resources

from cardio_ib_app.analysis.summarise import summarise
from cardio_ib_app.analysis.summary import Summary
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.case.case import Case
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.store.case_file import open_case
from cardio_ib_app.signals.preparation import AUTOMATIC, Preparation
from cardio_ib_app.signals.recording import Recording
from cardio_ib_app.workflows.public_names import public_anatomy


def make_case(recording: Recording, anatomy: Anatomy, preparation: Preparation = AUTOMATIC) -> Case:
    """Matches the leads to the electrodes and finds the beat."""
    from cardio_ib_app.signals.beats import find_beat

    anatomy = public_anatomy(anatomy, recording)
    return Case(anatomy, recording, find_beat(recording, anatomy.electrodes, preparation))


def summarise_case(case: Case) -> Summary:
    """The figures of the latest reconstruction, or of the truth if there is none."""
    if case.result is None:
        raise InputError("The case has no result yet. Reconstruct it first.")
    summary = summarise(case.anatomy, case.beat, case.result, case.truth, case.measured)
    warnings = dict.fromkeys([*summary.warnings, *case.recording.warnings])
    return replace(summary, warnings=tuple(warnings))


def open_example() -> Case:
    with resources.as_file(resources.files("cardio_ib_app.resources") / "example.cib") as path:
        return open_case(path)
