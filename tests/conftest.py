import ctypes
import gc
import multiprocessing
import os
import platform
import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.remembering import FOLDER_VARIABLE
from tests.shortcuts import save_uncompressed, take_shortcuts

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
RELEASE_EXAMPLE = Path(__file__).resolve().parent / "fixtures" / "example-v1.cib"
QUICK_FOLDERS = ("analysis", "files", "signals")
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


def pytest_configure(config):
    """Makes the folder of remembered answers, which xdist's workers inherit."""
    if not hasattr(config, "workerinput"):
        folder = TemporaryDirectory(prefix="cardio-ib-answers-", ignore_cleanup_errors=True)
        os.environ[FOLDER_VARIABLE] = folder.name
        config.add_cleanup(folder.cleanup)


def pytest_sessionstart():
    """Keeps freed memory, or each large array would be faulted in anew, page by page."""
    if platform.libc_ver()[0] == "glibc":
        for option, size_mb in ((M_TRIM_THRESHOLD, 512), (M_MMAP_THRESHOLD, 32)):
            ctypes.CDLL(None).mallopt(option, size_mb * 2**20)


def pytest_collection_modifyitems(items):
    """Quick files last, so that neither worker waits long for the other."""
    items.sort(key=lambda item: item.path.parent.name in QUICK_FOLDERS)


def pytest_collection_finish():
    """Or every collection of garbage would walk through all the libraries."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def _own_user_folders(tmp_path_factory):
    """Fixtures that outlive a test are made before `_own_cache`, and must not use the user's."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        for kind in ("CONFIG", "STATE"):
            patch.setenv(f"XDG_{kind}_HOME", str(tmp_path_factory.mktemp(kind.lower())))
        yield


@pytest.fixture(scope="session", autouse=True)
def _shared_library_caches(tmp_path_factory):
    """Or each test's empty cache would have fonts listed and shaders compiled again."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("MPLCONFIGDIR", "MESA_SHADER_CACHE_DIR"):
            patch.setenv(name, str(tmp_path_factory.mktemp("library")))
        yield


@pytest.fixture(scope="session", autouse=True)
def _shortcuts():
    take_shortcuts()


@pytest.fixture(autouse=True)
def _quick_processes(request, monkeypatch):
    if sys.platform == "linux" and not request.node.get_closest_marker("spawns"):
        from tests.forking import preloaded

        monkeypatch.setattr(multiprocessing, "get_context", lambda _=None: preloaded)


@pytest.fixture(autouse=True)
def _quick_saves(request, monkeypatch):
    """Only the tests of files wait for a case to be compressed."""
    if request.path.parent.name != "files":
        save_uncompressed(monkeypatch.setattr)


@pytest.fixture(autouse=True)
def _own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(scope="session", autouse=True)
def _no_full_training():
    """Fails a test at once if it asks for a network that would take minutes to train."""
    from cardio_ib_app.workflows import resources

    train_model = resources.train_model

    def train_briefly(anatomy, leads, settings, *others):
        assert settings.is_short, "No model fits. Use svs, which needs no training."
        return train_model(anatomy, leads, settings, *others)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(resources, "train_model", train_briefly)
        yield


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the real recordings in ../shared/data are absent")
    return SHARED_DATA


@pytest.fixture(scope="session")
def standard():
    from cardio_ib_app.workflows.anatomy import template_anatomy

    return template_anatomy("standard")


@pytest.fixture(scope="session")
def example_case():
    from cardio_ib_app.workflows.cases import open_example

    return open_example()


@pytest.fixture(scope="session")
def release_case():
    """The example of 0.1.0, with a result by svs."""
    from cardio_ib_app.files.store.case_file import open_case

    return open_case(RELEASE_EXAMPLE)


@pytest.fixture(scope="session")
def release_anatomy(release_case):
    """The `standard` template of 0.1.0, whose heart is cut off below its valves."""
    return release_case.anatomy


@pytest.fixture(scope="session")
def release_model():
    """The file of the network that 0.1.0 shipped for the vest of its example."""
    return RELEASE_EXAMPLE.with_suffix(".safetensors")


@pytest.fixture(scope="session")
def real_anatomy(shared_data):
    """Reads a shared case's anatomy by name, once."""
    from cardio_ib_app.workflows.anatomy import read_anatomy

    @cache
    def read(name):
        folder = shared_data / "cases" / name
        return read_anatomy(folder / "heart.ply", folder / "torso.ply", folder / "electrodes.csv")

    return read


@pytest.fixture
def quick_trials(monkeypatch):
    """For a test of a study's tables: no worker processes, rougher training and small pictures."""
    from concurrent.futures import ThreadPoolExecutor

    monkeypatch.setattr(
        "cardio_ib_app.studies.runner.run.open_executor", lambda *_: ThreadPoolExecutor(1)
    )
    monkeypatch.setattr("cardio_ib_app.inverse.network.signatures._STEPS", 20)
    monkeypatch.setattr("cardio_ib_app.inverse.network.training._VALIDATION_NODES", 64)
    monkeypatch.setattr("cardio_ib_app.studies.reports.report._DPI", 30)


@pytest.fixture
def cluster(tmp_path_factory):
    from tests.cluster import loopback_cluster

    with loopback_cluster(tmp_path_factory.mktemp("workers")) as started:
        yield started
