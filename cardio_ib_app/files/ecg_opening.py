"""Choosing the reader for an ECG file."""

from pathlib import Path

from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.ecg_dicom import open_dicom
from cardio_ib_app.files.ecg_edf import open_edf
from cardio_ib_app.files.ecg_formats import FORMAT_OF_SUFFIX, SUFFIXES, format_by_content
from cardio_ib_app.files.ecg_matrix import open_matlab, open_numpy
from cardio_ib_app.files.ecg_orientation import ORIENTATIONS
from cardio_ib_app.files.ecg_source import MIN_SAMPLES, EcgSource, check_lead_count
from cardio_ib_app.files.ecg_text import open_ecg_text
from cardio_ib_app.files.ecg_vendor import open_scp, open_xml
from cardio_ib_app.files.ecg_wfdb import open_wfdb

_UNSIGNED = ("text", "WFDB", "MATLAB")
"""Formats whose files may begin with anything."""


def open_ecg(path: Path, variable: str | None = None, orientation: str | None = None) -> EcgSource:
    """An option that the format has no use for is ignored, so that a batch can mix formats."""
    if orientation not in (None, *ORIENTATIONS):
        raise InputError(
            f"There is no orientation '{orientation}'. Choose {' or '.join(ORIENTATIONS)} "
            "(--orientation).",
            option="orientation",
            choices=ORIENTATIONS,
        )
    try:
        source = _open(_wfdb_header(path) or path, variable, orientation)
    except OSError as error:
        raise InputError(
            f"{path} could not be read: {error.strerror}. Check the file and its permissions."
        ) from error
    check_lead_count(source.lead_count, source.name)
    if source.sample_count < MIN_SAMPLES:
        raise InputError(
            f"{source.name} has {source.lead_count:,} leads of {source.sample_count:,} samples, "
            "too few to hold a beat. Export a longer stretch. If those leads are samples, say "
            "how the table lies (--orientation)."
        )
    return source


def _open(path: Path, variable: str | None, orientation: str | None) -> EcgSource:
    match format_name := _format(path):
        case "text":
            return open_ecg_text(path, orientation)
        case "WFDB":
            return open_wfdb(path)
        case "EDF" | "BDF":
            return open_edf(path, format_name)
        case "MATLAB":
            return open_matlab(path, variable, orientation)
        case "NumPy":
            return open_numpy(path, variable, orientation)
        case "DICOM":
            return open_dicom(path, variable)
        case "XML":
            return open_xml(path)
        case _:
            return open_scp(path)


def _wfdb_header(path: Path) -> Path | None:
    """The header of the record that `path` names, or whose signal file it is."""
    suffix = path.suffix.lower()
    if suffix == ".mat" and path.with_suffix(".hea").is_file():
        # A MATLAB file that only shares a record's name is not part of it.
        with path.with_suffix(".hea").open("rb") as file:
            return path.with_suffix(".hea") if path.name.encode() in file.read(1 << 20) else None
    if suffix == ".dat":
        header = path.with_suffix(".hea")
    else:
        header = path if suffix in FORMAT_OF_SUFFIX else Path(f"{path}.hea")
    return header if header.suffix == ".hea" and header.is_file() else None


def _format(path: Path) -> str:
    if not path.exists():
        raise InputError(f"{path} does not exist. Check its name and folder.")
    if not path.is_file():
        raise InputError(f"{path} is a folder or a device. Choose an ECG file.")
    if not path.stat().st_size:
        raise InputError(f"{path.name} is empty. Export it again.")
    suffix = path.suffix.lower()
    claimed, found = FORMAT_OF_SUFFIX.get(suffix), format_by_content(path)
    if found is not None and found not in SUFFIXES:
        raise InputError(f"{path.name} is a {found} file. Export the ECG's samples, as CSV or EDF.")
    if found and claimed not in (found, None):
        raise InputError(
            f"{path.name} holds {found} data, which is not what {suffix} stands for. Rename it to "
            f"end in {' or '.join(SUFFIXES[found])}."
        )
    if found:
        return found
    if suffix == ".dat":
        raise InputError(
            f"{path.name} has no WFDB header, {path.stem}.hea, beside it. Put the header in the "
            "same folder, or rename the file to end in .txt if it is a text table."
        )
    if claimed is None:
        raise InputError(
            f"{path.name} is not in an ECG format that can be read. Give a file that ends in "
            f"{', '.join(FORMAT_OF_SUFFIX)}."
        )
    if claimed not in (*_UNSIGNED, "XML"):
        raise InputError(
            f"{path.name} does not begin as {claimed} files do: it is cut short, or in another "
            "format. Export it again, or give it the right suffix."
        )
    return claimed
