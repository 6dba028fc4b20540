"""Making a case from a recording, and summarising its result."""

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
    """Matches the leads to the electrodes, and returns a case with the beat that is found."""
    from cardio_ib_app.analysis.faults.findings import find_checked_beat

    anatomy = public_anatomy(anatomy, recording)
    return Case.from_beat(anatomy, recording, find_checked_beat(recording, anatomy, preparation))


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
