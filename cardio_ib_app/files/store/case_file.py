"""Saving a case as one HDF5 file, and opening it again."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from cardio_ib_app.core.errors import InputError, require_file
from cardio_ib_app.files.atomic import replacing
from cardio_ib_app.files.damage import explained
from cardio_ib_app.files.guard import read_guarded
from cardio_ib_app.files.store.case_hdf5 import case_bytes, read_stored_case

if TYPE_CHECKING:
    from cardio_ib_app.case.case import Case

CASE_SUFFIX = ".cib"


def save_case(case: "Case", path: str | Path) -> None:
    """Saves a case, with all its beats and their results, as one file.

    Parameters
    ----------
    case : Case
        The case. What an ECG's header says of the patient is not saved.
    path : path
        The file, usually named .cib. An earlier file is replaced only once the new one is whole.

    Raises
    ------
    InputError
        If the file cannot be written.

    Examples
    --------
    >>> import cardio_ib_app as cib
    >>> cib.save_case(cib.reconstruct(cib.read_recording("ecg.hea")), "patient.cib")
    """
    from cardio_ib_app.files.store.case_schema import encode_case

    content = case_bytes(*encode_case(case))
    with replacing(Path(path)) as scratch:
        scratch.write_bytes(content)


def open_case(path: str | Path) -> "Case":
    """Opens a case that this or an earlier version of CardioIB saved.

    Parameters
    ----------
    path : path
        The .cib file.

    Returns
    -------
    Case
        The case, with the beat selected that was selected when it was saved.

    Raises
    ------
    InputError
        If the file is missing or damaged, or a newer CardioIB saved it in a later format.

    Examples
    --------
    >>> import cardio_ib_app as cib
    >>> activation_ms = cib.open_case("patient.cib").result.fields["activation_ms"]
    """
    path = Path(path)
    require_file(path)
    problem = f"{path.name} is damaged, or is not a CardioIB case"
    with explained(problem, f"Open a {CASE_SUFFIX} file that CardioIB saved", str(path)):
        stored = read_guarded(read_stored_case, path, "h5py")
        # This takes most of a second to import, which a refusal need not wait for.
        from cardio_ib_app.files.store.case_schema import decode_case

        case = decode_case(stored)
        if not stored.has_checksum:
            _check_rate(case, path.name)
    return case


def _check_rate(case: "Case", name: str) -> None:
    """Refuses a case whose recording's rate differs from that of the beat that was cut from it."""
    steps_ms = np.diff(case.beat.time_ms)
    if not np.allclose(steps_ms * case.recording.rate_hz, 1000, rtol=1e-6, atol=0):
        raise InputError(
            f"{name} is damaged: its recording's rate is {case.recording.rate_hz:g} Hz, but its "
            f"beat's samples are {np.median(steps_ms):g} ms apart. Open another copy, or "
            "reconstruct the case again."
        )
