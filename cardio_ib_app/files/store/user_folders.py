"""The folders in which CardioIB keeps a user's cache, settings and unsaved work."""

import os
from pathlib import Path
from typing import Literal

import platformdirs

_USUAL_PLACES = {
    "cache": platformdirs.user_cache_path,
    "config": platformdirs.user_config_path,
    "state": platformdirs.user_state_path,
}


def user_folder(kind: Literal["cache", "config", "state"]) -> Path:
    """Returns the system's usual folder, unless `XDG_CACHE_HOME` or its like moves it.

    platformdirs ignores these variables on Windows, where tests and benchmarks need them too.
    """
    moved = Path(os.environ.get(f"XDG_{kind.upper()}_HOME", ""))
    if moved.is_absolute():
        return moved / "cardio-ib"
    return _USUAL_PLACES[kind]("cardio-ib", appauthor=False)
