"""The ECG formats, their suffixes, and how each one's files begin."""

import re
from pathlib import Path

from cardio_ib_app.files.tables import TABLE_SUFFIXES

SUFFIXES = {
    "text": TABLE_SUFFIXES,
    "WFDB": (".hea", ".dat"),
    "EDF": (".edf",),
    "BDF": (".bdf",),
    "MATLAB": (".mat",),
    "NumPy": (".npy", ".npz"),
    "DICOM": (".dcm", ".dicom"),
    "XML": (".xml",),
    "SCP-ECG": (".scp",),
}
FORMAT_OF_SUFFIX = {suffix: name for name, suffixes in SUFFIXES.items() for suffix in suffixes}

_SIGNATURES = {
    "EDF": rb"0[ \0]{7}[^\r\n]{176}[ \d\0]{8}[^\r\n]{60}[ \d\0]{4}",
    "BDF": rb"\xffBIOSEMI",
    "MATLAB": rb"MATLAB \d\.\d MAT-file",
    "NumPy": rb"\x93NUMPY|PK\x03\x04.{26}[^\0]{1,200}\.npy",
    "DICOM": rb".{128}DICM",
    "XML": rb"(\xef\xbb\xbf)?\s*<(\?xml|!DOCTYPE|!--|(?i:RestingECG|AnnotatedECG))"
    rb"|\xff\xfe<\0.\0.\0.\0|\xfe\xff\0<\0.\0.\0.",
    # The first pointer of section 0 is to itself, at byte 7.
    "SCP-ECG": rb".{8}\0\0.{12}\0\0..\0\0\x07\0\0\0",
    "PDF": rb"%PDF-",
    "ZIP or Excel": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
}


def format_by_content(path: Path) -> str | None:
    """Returns the format that a file begins as. Text, WFDB and MATLAB v4 give None."""
    with path.open("rb") as file:
        start = file.read(512)
    matches = (name for name, mark in _SIGNATURES.items() if re.match(mark, start, re.DOTALL))
    return next(matches, None)
