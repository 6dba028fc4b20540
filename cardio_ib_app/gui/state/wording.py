"""Messages as the window says them."""

import logging
import re

from cardio_ib_app.case.case import Case
from cardio_ib_app.core.errors import InputError


def without_flags(text: str) -> str:
    """Removes the command-line flags from a message, since the window has controls instead."""
    text = text.replace("with --window", "under Beats and leads")
    text = text.replace(" To replace it, give --overwrite.", "")
    return re.sub(r" \(--[^)]*\)", "", text)


def explain(error: Exception) -> str:
    if isinstance(error, InputError):
        return without_flags(str(error))
    logging.getLogger(__name__).error("A job failed", exc_info=error)
    return (
        f"That failed through a fault in CardioIB ({type(error).__name__}: {error}). "
        "The open case is unchanged."
    )


def lost_results_warning(case: Case) -> str:
    if not case.reconstructions:
        return ""
    return "Applying starts a new case, without the results so far. Run the method again after it."
