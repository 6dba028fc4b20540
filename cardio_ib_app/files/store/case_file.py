"""A case as one HDF5 file."""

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
    from cardio_ib_app.files.store.archive import take_apart

    content = case_bytes(*take_apart(case))
    with replacing(Path(path)) as scratch:
        scratch.write_bytes(content)


def open_case(path: str | Path) -> "Case":
    path = Path(path)
    require_file(path)
    problem = f"{path.name} is damaged, or is not a CardioIB case"
    with explained(problem, f"Open a {CASE_SUFFIX} file that CardioIB saved", str(path)):
        stored = read_guarded(read_stored_case, path, "h5py")
        # These take most of a second to import, which a refusal need not wait for.
        from cardio_ib_app.case.case import Case
        from cardio_ib_app.files.store.archive import put_together

        case = put_together(Case, stored.document, stored.arrays)
        if not stored.has_checksum:
            _check_rate(case, path.name)
    return case


def _check_rate(case: "Case", name: str) -> None:
    """The beat is cut from the recording's samples, so its times state the rate a second time."""
    steps_ms = np.diff(case.beat.time_ms)
    if not np.allclose(steps_ms * case.recording.rate_hz, 1000, rtol=1e-6, atol=0):
        raise InputError(
            f"{name} is damaged: its recording's rate is {case.recording.rate_hz:g} Hz, but its "
            f"beat's samples are {np.median(steps_ms):g} ms apart. Open another copy, or "
            "reconstruct the case again."
        )
