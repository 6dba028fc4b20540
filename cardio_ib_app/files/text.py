"""The reading of text files, in the encodings in which programs and spreadsheets save them."""

import math
from pathlib import Path

import charset_normalizer

from cardio_ib_app.core.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]
"""In order of preference. Latin-1 fits any bytes, so a title in another script stops no table."""


def read_text(path: Path) -> str:
    """Returns the text of a file, with every line ended by a line feed alone."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} could not be read: {error.strerror}. Choose a file.") from error
    # The library ranks encodings by how much the text looks like prose, which a table does not:
    # it would read the UTF-8 name "Ü1" as "Ãœ1". So it is asked only which of them fit.
    fitting = charset_normalizer.from_bytes(
        content, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    text = str(min(fitting, key=lambda match: _ENCODINGS.index(match.encoding)))
    if "\0" in text:
        raise InputError(f"{path.name} is damaged, or is not text. Save it again as UTF-8 text.")
    return text.replace("\r\n", "\n").replace("\r", "\n")
