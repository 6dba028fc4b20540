import os
from pathlib import Path

import platformdirs
import pytest
from platformdirs import windows

from cardio_ib_app.files.store.cache import cache_path
from cardio_ib_app.files.store.recovery import recovery_folder


@pytest.fixture
def profile(monkeypatch, tmp_path):
    """The user's own folder, on a machine that platformdirs takes for Windows."""
    monkeypatch.setattr(platformdirs, "PlatformDirs", windows.Windows)
    monkeypatch.setattr(windows, "get_win_folder", lambda _: str(tmp_path / "AppData"))
    return tmp_path / "AppData"


@pytest.fixture(scope="module")
def places_of_a_lasting_fixture():
    return cache_path("models"), recovery_folder()


def test_the_tests_keep_out_of_the_users_folders_on_windows(profile):
    assert cache_path("models").is_relative_to(os.environ["XDG_CACHE_HOME"])
    assert recovery_folder() == Path(os.environ["XDG_STATE_HOME"], "cardio-ib", "recovery")


def test_lasting_fixtures_keep_out_of_the_users_folders(
    places_of_a_lasting_fixture, tmp_path_factory
):
    for place in places_of_a_lasting_fixture:
        assert place.is_relative_to(tmp_path_factory.getbasetemp())


def test_the_cache_is_in_the_systems_usual_place_unless_it_is_moved(profile, monkeypatch):
    monkeypatch.delenv("XDG_CACHE_HOME")
    assert cache_path("models").is_relative_to(profile / "cardio-ib")
