"""DICOM waveforms."""

import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.privacy import Privacy
from cardio_ib_app.files.damage import explained
from cardio_ib_app.files.ecg.source import EcgSource, lead_names, voltage_channels
from cardio_ib_app.files.guard import read_guarded
from cardio_ib_app.files.limits import check_file_size
from cardio_ib_app.signals.lead_names import listed

MAX_DICOM_MB = 500

_LEAD_CODE = re.compile(r"(?:MDC 2:|SCPECG 5\.6\.3-9-)(\d+)")
_LEAD_OF_CODE = {
    **dict(enumerate(["I", "II", "V1", "V2", "V3", "V4", "V5", "V6", "V7"], 1)),
    **dict(enumerate(["V2R", "V3R", "V4R", "V5R", "V6R", "V7R", "X", "Y", "Z"], 10)),
    **dict(enumerate(["III", "aVR", "aVL", "aVF", "-aVR", "V8", "V9", "V8R", "V9R"], 61)),
}
"""DICOM's context group 3001. Its present scheme, MDC, kept the numbers of SCP-ECG."""
_BAD_STATUS = re.compile("DISCONNECTED|INVALID")


def open_dicom(path: Path, variable: str | None, privacy: Privacy) -> EcgSource:
    """Opens the multiplex group that `variable` names, or by default the rhythm."""
    import pydicom

    check_file_size(path, MAX_DICOM_MB, "DICOM files")
    # pydicom's warnings quote the values that it finds fault with.
    with warnings.catch_warnings(action="ignore"):
        with explained(f"{path.name} is cut short, damaged or not a DICOM file"):
            dataset = read_guarded(pydicom.dcmread, path, "pydicom")
        with explained(f"The waveforms of {privacy.public_name} are cut short or damaged"):
            return _waveform(dataset, variable, privacy)


def _waveform(dataset: Any, variable: str | None, privacy: Privacy) -> EcgSource:
    from pydicom.waveforms import multiplex_array

    name = privacy.public_name
    groups = list(dataset.get("WaveformSequence") or ())
    if not groups:
        raise InputError(
            f"{name} holds no waveform: it is an image or a report, or was cut short. Export the "
            "ECG as a DICOM waveform."
        )
    # Decoding every group finds a file that was cut short in any of them.
    decoded = [multiplex_array(dataset, index) for index in range(len(groups))]
    index = _choose_group(groups, variable, privacy)
    group, counts = groups[index], decoded[index]
    if dataset.original_encoding[1] is False:
        # pydicom takes a big-endian file's samples in this machine's order.
        counts = counts.view(counts.dtype.newbyteorder(">"))
    channels = list(group.ChannelDefinitionSequence)
    if len(channels) != counts.shape[1]:
        raise ValueError
    labels = privacy.labels([_label(channel) for channel in channels])
    units = [_code(one, "ChannelSensitivityUnitsSequence", "CodeValue") for one in channels]
    kept, mv_per_unit, dropped = voltage_channels(labels, units, name)

    def column(keyword: str, default: float) -> Array:
        return np.array([[float(channels[at].get(keyword) or default)] for at in kept])

    rate_hz = float(group.SamplingFrequency) if group.get("SamplingFrequency") else None
    starts_s = column("ChannelTimeSkew", 0) + column("ChannelOffset", 0)
    # One converter that takes the leads in turn skews them by less than a sample.
    if np.ptp(starts_s * (rate_hz or 0) + column("ChannelSampleSkew", 0)) > 1:
        raise InputError(
            f"The leads of {name} start at different times. Export leads that were recorded "
            "together."
        )
    gain = column("ChannelSensitivity", 1) * column("ChannelSensitivityCorrectionFactor", 1)
    baseline = column("ChannelBaseline", 0)
    padding = np.frombuffer(
        (group.get("WaveformPaddingValue") or b"")[: counts.itemsize], counts.dtype
    )
    statuses = [str(channels[channel].get("ChannelStatus")) for channel in kept]

    def read(first: int, last: int) -> Array:
        stretch = counts[first:last, kept].T
        return np.where(np.isin(stretch, padding[padding != 0]), np.nan, stretch * gain + baseline)

    return EcgSource(
        name=name,
        format_name="DICOM waveform",
        lead_count=len(kept),
        sample_count=len(counts),
        leads=lead_names([labels[channel] for channel in kept]),
        rate_hz=rate_hz,
        mv_per_unit=mv_per_unit,
        read=read,
        warnings=tuple(dropped),
        bad_rows=tuple(row for row, status in enumerate(statuses) if _BAD_STATUS.search(status)),
    )


def _choose_group(groups: list[Any], variable: str | None, privacy: Privacy) -> int:
    """Picks the named group, or the largest original one: the rhythm and not a median beat."""
    labels = privacy.labels([str(group.get("MultiplexGroupLabel") or "") for group in groups])
    if not all(labels) or len(set(labels)) < len(labels):
        labels = [f"{label} {number}".strip() for number, label in enumerate(labels, 1)]
    if variable in labels:
        return labels.index(variable)
    ranks = [
        (
            group.get("WaveformOriginality") != "DERIVED",
            group.NumberOfWaveformChannels * group.NumberOfWaveformSamples,
        )
        for group in groups
    ]
    if variable is None and ranks.count(max(ranks)) == 1:
        return ranks.index(max(ranks))
    raise InputError(
        f"{privacy.public_name} holds the waveforms {listed(labels)}. Choose one of them "
        "(--variable).",
        option="variable",
        choices=tuple(labels),
    )


def _label(channel: Any) -> str:
    """Returns a lead's name from its code, or else from text such as "Lead I (Einthoven)"."""
    scheme = _code(channel, "ChannelSourceSequence", "CodingSchemeDesignator")
    value = _code(channel, "ChannelSourceSequence", "CodeValue")
    code = _LEAD_CODE.fullmatch(f"{scheme} {value}")
    if code and int(code[1]) in _LEAD_OF_CODE:
        return _LEAD_OF_CODE[int(code[1])]
    meaning = _code(channel, "ChannelSourceSequence", "CodeMeaning")
    found = re.match(r"(?:Lead[ _]+|(?=aV[RLF],))([^\s,(]+)", meaning, re.IGNORECASE)
    return found[1] if found else str(channel.get("ChannelLabel") or meaning)


def _code(channel: Any, sequence: str, keyword: str) -> str:
    items = channel.get(sequence)
    return str(items[0].get(keyword) or "") if items else ""
