"""Small files that unpack to gigabytes, and the reader process that stops them."""

import multiprocessing
import os
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from scipy.io import savemat

from cardio_ib_app import InputError
from cardio_ib_app.files.anatomy.meshes import read_maps
from cardio_ib_app.files.matlab import read_matlab
from cardio_ib_app.files.numpy_files import read_numpy
from cardio_ib_app.workflows.describe import describe

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def honest(tmp_path):
    np.savez_compressed(tmp_path / "honest.npz", values=np.arange(5))
    return tmp_path / "honest.npz"


@pytest.mark.parametrize("suffix", [".cib", ".mat", ".vtp"])
def test_a_small_file_that_expands_to_gigabytes_is_refused(suffix, shared_data, honest):
    path = shared_data / "faults" / "damaged" / f"expands{suffix}"
    with pytest.raises(InputError, match=rf"expands\{suffix} is \d\.\d MB, but expands"):
        describe(path)
    assert read_numpy(honest)["values"].sum() == 10


def test_a_map_on_an_expanding_mesh_is_refused(shared_data):
    with pytest.raises(InputError, match="but expands"):
        read_maps(shared_data / "faults" / "damaged" / "expands.vtp")


def test_an_npz_that_expands_is_refused(tmp_path):
    header = {"descr": "|u1", "fortran_order": False, "shape": (800 * 10**6,)}
    with (
        zipfile.ZipFile(tmp_path / "a.npz", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("a.npy", "w") as member,
    ):
        np.lib.format.write_array_header_1_0(member, header)
        for _ in range(30):
            member.write(bytes(10**7))
    with pytest.raises(InputError, match="but expands"):
        read_numpy(tmp_path / "a.npz")


def test_a_sparse_matrix_that_would_expand_is_passed_over(tmp_path):
    savemat(tmp_path / "a.mat", {"A": sparse.csc_array(([1.0], ([0], [0])), (200_000, 1000))})
    assert read_matlab(tmp_path / "a.mat") == {"A": None}


def test_a_modest_file_opens_however_well_it_compresses(tmp_path):
    savemat(tmp_path / "a.mat", {"ecg": np.ones((12, 500_000))}, do_compression=True)
    values = read_matlab(tmp_path / "a.mat")["ecg"]
    assert values.nbytes > 500 * (tmp_path / "a.mat").stat().st_size
    assert values.sum() == 6_000_000
    assert values.flags.writeable


def test_a_reader_that_dies_is_a_refusal_and_the_next_file_opens(honest):
    from cardio_ib_app.files.damage import explained
    from cardio_ib_app.files.guard import read_guarded

    with pytest.raises(InputError, match="is damaged"), explained("It is damaged"):
        read_guarded(sys.exit, honest, "sys")
    assert read_numpy(honest)["values"].sum() == 10


def test_threads_that_read_at_once_each_get_their_own_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number in range(12):
        np.savez(f"{number}.npz", number=number)
    with ThreadPoolExecutor(2) as pool:
        found = pool.map(read_numpy, [Path(f"{number}.npz") for number in range(12)])
    assert [int(one["number"]) for one in found] == list(range(12))


@pytest.mark.spawns
def test_a_daemon_such_as_a_dask_worker_reads_files(honest):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(read_numpy, [honest])["values"].sum() == 10


def test_a_script_with_no_main_guard_runs_once(honest, tmp_path):
    (tmp_path / "script.py").write_text(
        "from pathlib import Path\n"
        "from cardio_ib_app.files.numpy_files import read_numpy\n"
        "print('started')\n"
        "print(read_numpy(Path('honest.npz'))['values'].sum())\n"
    )
    done = subprocess.run(
        [sys.executable, "-X", "dev", "script.py"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    assert (done.stdout.split(), done.stderr) == (["started", "10"], "")
