"""Messages as the window says them."""

import logging
import re

from cardio_ib_app.case.case import Case
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.render.flags import FLAG, name_controls

_CONTROLS_OF_OPEN_CASE = {
    "--beat": "under Beats and leads",
    "--window": "under Beats and leads",
    "--lead-names": "Edit → Read the ECG with other options",
    "--labels": "as the heart is opened",
}
_CONTROLS_OF_NEW_CASE = {
    "--labels": "under Labels, in File → New case from files",
    "--leave-out": "under More, in File → New case from files",
    "--transfer": "under Transfer matrix",
}


def without_flags(note: str) -> str:
    """Returns a note on an open case with the window's controls in place of its flags."""
    return name_controls(note, _CONTROLS_OF_OPEN_CASE)


def cause_of(error: InputError) -> str:
    """Returns a message without its sentences on flags, for a dialog that asks in their place."""
    return " ".join(part for part in re.split(r"(?<=\.) ", str(error)) if not FLAG.search(part))


def explain(error: Exception) -> str:
    if isinstance(error, InputError):
        return name_controls(str(error), _CONTROLS_OF_NEW_CASE)
    logging.getLogger(__name__).error("A job failed", exc_info=error)
    return (
        f"That failed through a fault in CardioIB ({type(error).__name__}: {error}). "
        "The open case is unchanged."
    )


def loses_results(case: Case, revised: Case | None = None) -> bool:
    """Returns whether a revision drops a reconstruction. One of the anatomy drops them all."""
    kept = () if revised is None else [entry.beat for entry in revised.beats]
    return any(entry.reconstructions for entry in case.beats if entry.beat not in kept)


def lost_results_warning(case: Case, revised: Case | None = None) -> str:
    lost = "the results so far" if revised is None else "this beat's results"
    return f"Applying starts a new case, without {lost}." if loses_results(case, revised) else ""
