"""EDF and BDF. edfio is handed a tidied header and only the data records that are wanted."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.privacy import Privacy
from cardio_ib_app.files.damage import explained
from cardio_ib_app.files.ecg.source import (
    EcgSource,
    check_lead_count,
    interpolation_warnings,
    lead_names,
    left_out_warnings,
    upsampled,
    voltage_channels,
)
from cardio_ib_app.signals.lead_names import TWELVE_LEADS, lead_key

_HEADER_BYTES, _VARIANT, _RECORD_COUNT = slice(184, 192), slice(192, 197), slice(236, 244)
_DURATION, _SIGNAL_COUNT = slice(244, 252), slice(252, 256)
_ONSET = re.compile(rb"([+-]\d+(?:\.\d*)?)\x14\x14")
_STANDARD_KEYS = frozenset(map(lead_key, TWELVE_LEADS))


@dataclass(frozen=True)
class _Records:
    path: Path
    header: bytes
    is_bdf: bool
    bytes_each: int

    def raw(self, first: int, last: int) -> bytes:
        with self.path.open("rb") as file:
            file.seek(len(self.header) + first * self.bytes_each)
            return file.read((last - first) * self.bytes_each)

    def parsed(self, first: int, last: int) -> Any:
        import edfio

        header = bytearray(self.header)
        header[_RECORD_COUNT] = b"%-8d" % (last - first)
        reader = edfio.read_bdf if self.is_bdf else edfio.read_edf
        return reader(bytes(header) + self.raw(first, last), header_encoding="latin-1")


def open_edf(path: Path, format_name: str, privacy: Privacy) -> EcgSource:
    """Opens a file whose `format_name` is "EDF" or "BDF"."""
    name = privacy.public_name
    with explained(f"The {format_name} header of {name} is cut short or damaged"):
        records = _open_records(path, format_name == "BDF")
        count, warnings = _count_records(records, name)
        edf = records.parsed(0, 0)
        if not edf.signals:
            raise InputError(f"{name} holds only annotations. Choose the file with the signals.")
        _refuse_gaps(records, count, edf.data_record_duration, name)
        labels = privacy.labels([_label(signal) for signal in edf.signals])
        kept, mv_per_unit, dropped = _choose_channels(edf.signals, labels, name)
    check_lead_count(len(kept), name)
    signals = [edf.signals[channel] for channel in kept]
    per_record = max(signal.samples_per_data_record for signal in signals)
    rate_hz = round(per_record / edf.data_record_duration, 9)
    slower = [labels[at] for at in kept if edf.signals[at].samples_per_data_record < per_record]
    warnings += interpolation_warnings(slower, name, rate_hz)

    def read(first: int, last: int) -> Array:
        # One record more lets a slower lead be interpolated up to the last sample.
        start, stop = first // per_record, min(-(-last // per_record) + bool(slower), count)
        wanted = slice(first - start * per_record, last - start * per_record)
        with explained(f"The signals of {name} are cut short or damaged"):
            stretch = records.parsed(start, stop).signals
            size = (stop - start) * per_record
            return np.array([upsampled(stretch[channel].data, size)[wanted] for channel in kept])

    return EcgSource(
        name=name,
        format_name=format_name,
        lead_count=len(kept),
        sample_count=count * per_record,
        leads=lead_names([labels[channel] for channel in kept]),
        rate_hz=rate_hz,
        mv_per_unit=mv_per_unit,
        read=read,
        warnings=(*warnings, *dropped),
    )


def _label(signal: Any) -> str:
    """Returns a signal's label. The standard allows only ASCII, but devices write UTF-8 too."""
    label: str = signal.label.strip()
    with suppress(UnicodeError):
        return label.encode("latin-1").decode()
    return label


def _open_records(path: Path, is_bdf: bool) -> _Records:
    """Reads the header, and corrects what edfio would refuse.

    Devices pad with NUL, write decimal commas and 32767.0, and miscount the header's bytes.
    """
    with path.open("rb") as file:
        header = bytearray(file.read(256).replace(b"\0", b" "))
        count = int(header[_SIGNAL_COUNT])
        header += file.read(256 * max(count, 0)).replace(b"\0", b" ")
    if count < 1 or len(header) < 256 * (count + 1):
        raise EOFError
    header[_HEADER_BYTES] = b"%-8d" % len(header)
    physical, digital, sizes = (
        slice(256 + start * count, 256 + stop * count)
        for start, stop in ((104, 120), (120, 136), (216, 224))
    )
    for field in (_DURATION, physical, digital):
        header[field] = header[field].replace(b",", b".")
    for start in range(digital.start, digital.stop, 8):
        header[start : start + 8] = header[start : start + 8].split(b".")[0].ljust(8)
    samples = [int(header[start : start + 8]) for start in range(sizes.start, sizes.stop, 8)]
    if min(samples) < 0:
        raise ValueError
    return _Records(path, bytes(header), is_bdf, sum(samples) * (3 if is_bdf else 2))


def _count_records(records: _Records, name: str) -> tuple[int, list[str]]:
    stated = int(records.header[_RECORD_COUNT].strip() or -1)
    held, spare = divmod(records.path.stat().st_size - len(records.header), records.bytes_each)
    if held < max(stated, 1):
        raise InputError(
            f"{name} is cut short: it holds {held:,} of {max(stated, 1):,} data records. Copy or "
            "export it again."
        )
    if stated > 0:
        extra = f"{name} holds {held:,} data records. The {stated:,} that it announces were read."
        return stated, [extra] if held > stated else []
    # A recorder that was not stopped leaves the count at -1.
    return held, [f"{name} ends in part of a data record, which was left out."] if spare else []


def _refuse_gaps(records: _Records, count: int, duration_s: float, name: str) -> None:
    """Refuses a recording with gaps. Many that are marked as discontinuous have none."""
    if not 0 < duration_s < np.inf:
        raise ValueError
    if not records.header[_VARIANT].endswith(b"+D"):
        return
    first, last = (float(_ONSET.findall(records.raw(at, at + 1))[0]) for at in (0, count - 1))
    gap_s = last - first - (count - 1) * duration_s
    if abs(gap_s) > 1e-3:
        raise InputError(
            f"{name} is a discontinuous recording, with {gap_s:g} s of gaps. Export one "
            "continuous part of it."
        )


def _choose_channels(
    signals: Any, labels: list[str], name: str
) -> tuple[list[int], Array | None, list[str]]:
    """Picks the calibrated voltages at the ECG's rate, and leads named as ECG at any rate."""
    # A micro sign in UTF-8 reads as two letters in Latin-1.
    units = [s.physical_dimension.replace("Â", "").replace("Î¼", "u") for s in signals]
    volts, mv_per_unit, warnings = voltage_channels(labels, units, name)
    usable = [channel for channel in volts if _is_calibrated(signals[channel])]
    if not usable:
        raise InputError(f"No signal in {name} has a valid range of values. Export it again.")
    sizes = {channel: signals[channel].samples_per_data_record for channel in usable}
    named = [channel for channel in usable if _names_ecg(labels[channel])]
    tally = Counter(sizes[channel] for channel in named or usable)
    usual = max(tally, key=lambda size: (tally[size], size))
    kept = [channel for channel in usable if sizes[channel] == usual or channel in named]
    for before, after, reason in (
        (volts, usable, "uncalibrated"),
        (usable, kept, "at another rate"),
    ):
        stay = [place for place, channel in enumerate(before) if channel in after]
        warnings += left_out_warnings([labels[channel] for channel in before], stay, name, reason)
    return kept, None if mv_per_unit is None else mv_per_unit[np.isin(volts, kept)], warnings


def _is_calibrated(signal: Any) -> bool:
    """Returns whether a signal has a range. Without one, edfio gives counts as if volts."""
    try:
        spans = signal.physical_max - signal.physical_min, signal.digital_max - signal.digital_min
    except ValueError:
        return False
    return bool(all(spans) and np.isfinite(spans[0]) and signal.samples_per_data_record)


def _names_ecg(label: str) -> bool:
    return lead_key(label) in _STANDARD_KEYS or bool(re.search("e[ck]g", label.lower()))
