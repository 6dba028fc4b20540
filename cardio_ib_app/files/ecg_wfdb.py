"""WFDB records: a .hea header beside its signal files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.ecg_source import MV_PER_UNIT, EcgSource


def open_wfdb(header_path: Path) -> EcgSource:
    import wfdb

    name = header_path.name
    # An absolute path, so that wfdb cannot take it for a web address.
    record = str(header_path.absolute().with_suffix(""))
    with _explained(f"{name} is not a WFDB header that can be read"):
        header = wfdb.rdheader(record)
        listed = header.n_sig if isinstance(header, wfdb.MultiRecord) else len(header.fmt or ())
    if not listed or listed != header.n_sig:
        raise InputError(
            f"{name} announces {header.n_sig} signals but describes {listed}. Copy it again."
        )

    damaged = f"The signals of {name} are cut short, or are not as that header describes them"
    with _explained(damaged):
        # Records in segments, and those with no stated length, describe themselves once read.
        opening = wfdb.rdrecord(record, sampto=1 if header.sig_len else None)
    sample_count = header.sig_len or opening.sig_len
    scales = [MV_PER_UNIT.get((unit or "").lower()) for unit in opening.units]
    leads = [lead or str(number) for number, lead in enumerate(opening.sig_name, 1)]
    has_volts = any(scales)
    kept = [channel for channel, scale in enumerate(scales) if scale or not has_volts]

    def read(first: int, last: int) -> Array:
        with _explained(damaged):
            stretch = wfdb.rdrecord(record, first, last if header.sig_len else None, kept)
        return stretch.p_signal[: last - first].T

    return EcgSource(
        name=name,
        lead_count=len(kept),
        sample_count=sample_count,
        leads=tuple(leads[channel] for channel in kept) if any(opening.sig_name) else None,
        rate_hz=float(header.fs),
        mv_per_unit=np.array([scales[channel] for channel in kept]) if has_volts else None,
        read=read,
        warnings=tuple(
            f"{lead} in {name} is in {unit}, not volts, and was left out."
            for channel, (lead, unit) in enumerate(zip(leads, opening.units, strict=True))
            if channel not in kept
        ),
    )


@contextmanager
def _explained(problem: str) -> Iterator[None]:
    """wfdb's errors are of many types, plain `Exception` among them, and name no file."""
    try:
        yield
    except FileNotFoundError as error:
        raise InputError(
            f"{Path(error.filename or 'A signal file').name} is missing. Keep a WFDB record's "
            "header and signal files in one folder, under the names that the header gives."
        ) from error
    except Exception as error:
        raise InputError(f"{problem}. Copy the record again.") from error
