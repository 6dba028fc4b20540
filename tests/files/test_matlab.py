import struct

import h5py
import numpy as np
import pytest
from scipy import sparse
from scipy.io import savemat

from cardio_ib_app import InputError, read_recording
from cardio_ib_app.files.anatomy.transfer import read_transfer
from cardio_ib_app.files.matlab import read_matlab
from tests.files.ecg_samples import SIGNALS_MV, SIGNALS_UV, write_matlab_v73

MATRIX = np.arange(60.0).reshape(5, 12) / 4


@pytest.fixture
def v73(tmp_path):
    write_matlab_v73(tmp_path / "a.mat", {"A": MATRIX})
    return tmp_path / "a.mat"


@pytest.mark.parametrize("way", ["link", "storage", "virtual"])
def test_values_that_lie_in_another_file_are_refused(v73, way):
    other = str(v73.with_name("other"))
    with h5py.File(other, "w") as file:
        file["B"] = MATRIX
    with h5py.File(v73, "r+") as file:
        if way == "link":
            file["s/B"] = h5py.ExternalLink(other, "B")
        elif way == "storage":
            file.create_dataset("s/B", (8,), "u1", external=other)
        else:
            layout = h5py.VirtualLayout(MATRIX.shape, float)
            layout[:] = h5py.VirtualSource(f"{other}-lost", "B", MATRIX.shape)
            file.create_virtual_dataset("s/B", layout)
    with pytest.raises(InputError, match="in another file"):
        read_matlab(v73)


def test_a_v73_structs_fields_count_towards_the_limit(v73):
    with h5py.File(v73, "r+") as file:
        file.create_dataset("s/B", (16_000, 16_000), "u1", chunks=True)
    with pytest.raises(InputError, match="256,000,060 values"):
        read_matlab(v73)


def test_an_objects_handle_is_not_read_as_numbers(v73):
    with h5py.File(v73, "r+") as file:
        file["when"] = np.array([[0xDD000000, 2, 1, 1, 1, 1]], "u4")
        file["when"].attrs.update(MATLAB_class=np.bytes_("datetime"), MATLAB_object_decode=3)
    variables = read_matlab(v73)
    assert variables["when"] is None
    np.testing.assert_array_equal(variables["A"], MATRIX)


def test_a_sparse_matrix_is_checked_before_it_is_filled_in(v73):
    matrix = sparse.csc_array(MATRIX)
    with h5py.File(v73, "r+") as file:
        group = file.create_group("transfer")
        group.attrs.update(MATLAB_class=np.bytes_("double"), MATLAB_sparse=5)
        group.update(data=matrix.data, ir=matrix.indices, jc=matrix.indptr)
    np.testing.assert_array_equal(read_transfer(v73, (12,), "tmp")[0].matrix, MATRIX)
    with h5py.File(v73, "r+") as file:
        file["transfer/ir"][0] = 5
    with pytest.raises(InputError, match="damaged"):
        read_matlab(v73)


def test_a_sparse_field_too_large_to_fill_in_is_passed_over(tmp_path):
    stiffness = sparse.csc_array(([1.0], ([0], [0])), shape=(10**9, 1000))
    savemat(tmp_path / "a.mat", {"model": {"K": stiffness, "A": MATRIX}})
    np.testing.assert_array_equal(read_transfer(tmp_path / "a.mat", (12,), "tmp")[0].matrix, MATRIX)


SHAPE = struct.pack("<2i", *MATRIX.shape)
TEXT = "5 12\n" + "".join(" ".join(map(str, row)) + "\n" for row in MATRIX.tolist())
ECGSIM = {
    "text": TEXT.encode(),
    "single": SHAPE + MATRIX.astype("<f4").tobytes(),
    "double": SHAPE + MATRIX.astype("<f8").tobytes(),
    "marked": b";;mbfmat" + bytes(8) + SHAPE + MATRIX.astype("<f8").tobytes(),
}


@pytest.mark.parametrize("content", ECGSIM.values(), ids=list(ECGSIM))
def test_ecgsims_own_mat_files_are_read(content, tmp_path):
    path = tmp_path / "ventricles2Thorax.mat"
    for remark in (b"", b"a remark\n"):
        path.write_bytes(content + remark)
        np.testing.assert_array_equal(read_transfer(path, (12,), "tmp")[0].matrix, MATRIX)
    path.write_bytes(content[:-20])
    with pytest.raises(InputError, match="cut short"):
        read_matlab(path)


def test_ecgsims_text_matrix_is_also_a_table(tmp_path):
    (tmp_path / "a.txt").write_text(TEXT)
    np.testing.assert_array_equal(read_transfer(tmp_path / "a.txt", (12,), "tmp")[0].matrix, MATRIX)


def test_a_v4_file_is_not_taken_for_ecgsims(tmp_path):
    values = np.ones((30, 10), np.float32)
    savemat(tmp_path / "a.mat", {"A": values}, format="4")
    np.testing.assert_array_equal(read_matlab(tmp_path / "a.mat")["A"], values)


def test_map3ds_um_is_microvolts_and_an_empty_name_loses_no_other(tmp_path):
    leads = np.array(["I", "", "V1", "V2"], object)
    series = {"potvals": SIGNALS_UV, "unit": "um", "fs": 500, "leads": leads}
    savemat(tmp_path / "a.mat", {"ts": series})
    recording = read_recording(tmp_path / "a.mat")
    np.testing.assert_allclose(recording.signals_mv, SIGNALS_MV)
    assert recording.leads == ("I", "2", "V1", "V2")
