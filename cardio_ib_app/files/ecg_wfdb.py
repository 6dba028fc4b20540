"""WFDB records: a .hea header beside its signal files."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.ecg_formats import format_by_content
from cardio_ib_app.files.ecg_privacy import Patient, stated_identifiers
from cardio_ib_app.files.ecg_source import (
    EcgSource,
    check_file_size,
    check_lead_count,
    explained,
    interpolation_warnings,
    lead_names,
    stretched,
    voltage_channels,
)

_SIGNAL_COUNT = re.compile(rb"^[ \t]*[\w/-]+[ \t]+(\d{1,9})\b", re.MULTILINE)
_MISREAD = {
    # wfdb drops all that is not ASCII, which leaves V.
    rb"(?m)^[^#\s]+[ \t]+\d\S*[ \t]+\S+/[\x80-\xff]+V": "a micro sign in a unit. Write uV",
    # wfdb ends the number at the exponent, and takes the rest for other fields.
    rb"\A(?:\s*#.*\n)*\s*\S+[ \t]+\d+[ \t]+[\d.]+e": "a rate with an exponent. Write it in full",
    rb"(?m)^[^#\s]+[ \t]+\d\S*[ \t]+-?[\d.]+E": "a number with a capital E. Write it in full",
}
_MAX_HEADER_MB = 5
_MAX_UNMEASURED_MB = 100
"""wfdb reads a record whose header gives no length only as a whole."""


def open_wfdb(header_path: Path) -> EcgSource:
    import wfdb

    check_file_size(header_path, _MAX_HEADER_MB, "WFDB header")
    content = header_path.read_bytes()
    # wfdb takes seconds over a header of thousands of signals, so their count is looked at first.
    if announced := _SIGNAL_COUNT.search(content):
        check_lead_count(int(announced[1]), header_path.name)
    # An absolute path, so that wfdb cannot take it for a web address.
    record = str(header_path.absolute().with_suffix(""))
    with explained(f"{header_path.name} is not a WFDB header that can be read"):
        header = wfdb.rdheader(record)
    patient = Patient(header_path, stated_identifiers(header.comments or ()))
    name = patient.file_name
    for pattern, fault in _MISREAD.items():
        if re.search(pattern, content):
            raise InputError(f"{name} has {fault}.")
    if not isinstance(header, wfdb.MultiRecord):
        _check_signal_files(header, header_path, name)

    with _reading_signals(name):
        # Records in segments, and those with no stated length, describe themselves once read.
        # Smoothing would average a signal's several samples in a frame into one.
        opening = wfdb.rdrecord(record, sampto=1 if header.sig_len else None, smooth_frames=False)
        units = opening.units
        if isinstance(header, wfdb.MultiRecord) and header.layout == "variable":
            # Only the layout knows of the signals that start later.
            layout = wfdb.rdheader(str(Path(record).with_name(header.seg_name[0])))
            units = [own or listed for own, listed in zip(units, layout.units, strict=True)]
        if header.sig_len:
            # A record that was cut short is refused even if only its start is wanted.
            wfdb.rdrecord(record, header.sig_len - 1, smooth_frames=False)
    labels = [label or "" for label in opening.sig_name]
    kept, mv_per_unit, warnings = voltage_channels(labels, units, name)
    frames = header.sig_len or opening.sig_len
    each = max(opening.samps_per_frame[channel] for channel in kept)
    rate_hz = round(float(header.fs) * each, 9)
    slower = [labels[channel] for channel in kept if opening.samps_per_frame[channel] < each]
    warnings += interpolation_warnings(slower, name, rate_hz)

    def read(first: int, last: int) -> Array:
        with _reading_signals(name):
            if header.sig_len:
                # One frame more lets a slower lead be interpolated up to the last sample.
                start, stop = first // each, min(-(-last // each) + bool(slower), frames)
                signals = wfdb.rdrecord(record, start, stop, kept, smooth_frames=False).e_p_signal
            else:
                start, stop, signals = 0, frames, [opening.e_p_signal[channel] for channel in kept]
            wanted = slice(first - start * each, last - start * each)
            return np.array([stretched(one, (stop - start) * each)[wanted] for one in signals])

    source = EcgSource(
        name=name,
        format_name="WFDB",
        lead_count=len(kept),
        sample_count=frames * each,
        leads=lead_names([labels[channel] for channel in kept]),
        rate_hz=rate_hz,
        mv_per_unit=mv_per_unit,
        read=read,
        warnings=tuple(warnings),
    )
    return patient.removed_from(source)


def _check_signal_files(header: Any, header_path: Path, name: str) -> None:
    described = len(header.fmt or ())
    if not described or described != header.n_sig:
        raise InputError(
            f"{name} announces {header.n_sig} signals but describes {described}. Copy it again."
        )
    for file_name, offset in dict(zip(header.file_name, header.byte_offset, strict=True)).items():
        path = header_path.parent / file_name
        if not path.is_file():
            continue
        # A header may point past another format's own header to the samples in it.
        if (found := format_by_content(path)) and (offset or 0) < 128:
            raise InputError(
                f"The signal file of {name} holds {found} data, not the samples that the header "
                "describes. Copy the record again."
            )
        if not header.sig_len:
            check_file_size(path, _MAX_UNMEASURED_MB, "with no length in their header, WFDB")


@contextmanager
def _reading_signals(name: str) -> Iterator[None]:
    with explained(f"The record {name} is cut short, or is not as its header describes it"):
        try:
            yield
        except FileNotFoundError as error:
            missing = Path(error.filename or "")
            shown = missing.name if missing.stem == Path(name).stem else f"A signal file of {name}"
            raise InputError(
                f"{shown} is missing. Keep a WFDB record's header and signal files in one "
                "folder, under the names that the header gives."
            ) from None
