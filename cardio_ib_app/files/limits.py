"""The check on a file's size that precedes its reader."""

from pathlib import Path

from cardio_ib_app.core.errors import InputError, require_file

_ECG_ADVICE = "Export a shorter stretch, or convert it to EDF or WFDB"


def check_file_size(path: Path, limit_mb: float, kind: str, advice: str = _ECG_ADVICE) -> None:
    """Refuses a file that is missing, empty or too large. `kind` is a plural, such as "meshes"."""
    require_file(path)
    size_mb = path.stat().st_size / 1e6
    if not size_mb:
        raise InputError(f"{path.name} is empty. Export it again.")
    if size_mb > limit_mb:
        raise InputError(
            f"{path.name} is {size_mb:,.0f} MB, and {kind} are read up to {limit_mb:,} MB. "
            f"{advice}."
        )
