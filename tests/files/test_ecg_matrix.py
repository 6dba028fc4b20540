import struct

import numpy as np
import pytest
from scipy.io import savemat

from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.ecg.preview import preview_recording
from cardio_ib_app.files.ecg.recordings import read_recording
from cardio_ib_app.workflows.describe import describe
from tests.files.ecg_samples import LEADS, SIGNALS_MV, microvolts, write_matlab_v73

DENSE_MV = microvolts(200, 90) / 1000
NOISE = np.random.default_rng(0).normal(0, 300, (40, 60))
TIME_S = np.arange(1500) / 500


@pytest.fixture
def read(tmp_path):
    def read_variables(variables, **options):
        savemat(tmp_path / "ecg.mat", variables)
        return read_recording(tmp_path / "ecg.mat", **options)

    return read_variables


LAYOUTS = {
    "a rate beside it": {"x": SIGNALS_MV, "sampling_rate": 500},
    "in a struct": {"fs": 500, "ECG": {"age": 50, "data": SIGNALS_MV.T}},
    "a time vector": {"x": SIGNALS_MV, "time_s": TIME_S},
    "a time column": {"x": np.vstack([TIME_S, SIGNALS_MV]).T},
    "beside a mesh": {"x": SIGNALS_MV, "fs": 500, "heart": {"node": NOISE, "face": NOISE}},
    "a unit in its name": {"ecg_uv": SIGNALS_MV * 1000, "fs": 500},
    "a variable for each lead": {**dict(zip(LEADS, SIGNALS_MV, strict=True)), "fs": 500},
    "potvals on its side": {"run": {"potvals": SIGNALS_MV.T, "samplefrequency": 500}},
}


@pytest.mark.parametrize("variables", LAYOUTS.values(), ids=list(LAYOUTS))
def test_the_ecg_is_found_however_the_variables_are_laid_out(read, variables):
    recording = read(variables)
    assert recording.rate_hz == 500
    np.testing.assert_allclose(recording.signals_mv, SIGNALS_MV)


@pytest.mark.parametrize("kind", [b"string", b"datetime"])
def test_a_matlab_object_beside_the_ecg_is_passed_over(tmp_path, kind):
    def element(tag, content):
        return struct.pack("<II", tag, len(content)) + content + bytes(-len(content) % 8)

    def matrix(array_class, *parts):
        return element(14, element(6, struct.pack("<II", array_class, 0)) + b"".join(parts))

    shape, numbers = struct.pack("<2i", 6, 1), struct.pack("<6I", 0xDD000000, 2, 1, 1, 1, 1)
    handle = matrix(13, element(5, shape), element(1, b""), element(6, numbers))
    savemat(path := tmp_path / "ecg.mat", {"x": SIGNALS_MV, "fs": 500})
    with path.open("ab") as file:
        file.write(matrix(17, *(element(1, text) for text in (b"note", b"MCOS", kind)), handle))
    np.testing.assert_allclose(read_recording(path).signals_mv, SIGNALS_MV)


def test_version_7_3_reads_as_version_5(tmp_path):
    path = tmp_path / "ecg.mat"
    write_matlab_v73(path, {"ecg": SIGNALS_MV, "fs": 500})
    np.testing.assert_allclose(read_recording(path).signals_mv, SIGNALS_MV)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match="cut short"):
        read_recording(path)


@pytest.mark.parametrize("matrix", [DENSE_MV, DENSE_MV.T], ids=["rows", "columns"])
def test_more_leads_than_samples_are_told_by_smoothness(read, matrix):
    recording = read({"x": matrix}, rate_hz=1000)
    np.testing.assert_allclose(recording.signals_mv, DENSE_MV)
    assert "Its 200" in recording.warnings[0]


def test_too_many_leads_are_not_taken_for_samples(read):
    with pytest.raises(InputError, match="at most 1,024 leads"):
        read({"x": microvolts(1500, 200) / 1000}, rate_hz=1000)


def test_every_open_question_is_asked_in_turn_and_previewed_at_once(read, tmp_path):
    variables = {"raw": NOISE, "other": NOISE[:35]}
    answers = {
        "variable": {"variable": "raw"},
        "orientation": {"orientation": "leads-in-columns"},
        "rate": {"rate_hz": 500},
        "unit": {"unit": "uV"},
    }
    options = {}
    for asked, (option, answer) in enumerate(answers.items()):
        with pytest.raises(InputError, match=f"--{option}") as caught:
            read(variables, **options)
        assert caught.value.option == option
        preview = preview_recording(tmp_path / "ecg.mat", **options)
        assert [question.option for question in preview.unsettled] == list(answers)[asked:]
        assert preview.unsettled[0].choices == caught.value.choices
        options |= answer
    np.testing.assert_allclose(read(variables, **options).signals_mv, NOISE.T / 1000)


def test_a_potvals_struct_gives_its_bad_leads_and_marks(read):
    fids = np.array(
        [(16, 11), (2, 101), (4, np.array([150, 151, 152, 151])), (16, 400)],
        dtype=[("type", "O"), ("value", "O")],
    )
    struct = {"potvals": SIGNALS_MV, "samplefrequency": 500, "leadinfo": [0, 1, 0, 3], "fids": fids}
    recording = read({"any": struct, "other": NOISE}, leads=LEADS)
    assert recording.bad_leads == ("II", "V2")
    assert (recording.qrs_ms, recording.baseline_ms) == ((200, 300), (20, 28))
    assert read({"any": struct}, window_ms=(1000, 2000)).qrs_ms is None


@pytest.mark.parametrize("kind", ["cells", "structs"])
def test_one_of_several_potvals_structs_can_be_chosen(read, kind):
    runs = [(SIGNALS_MV / 2, 250), (SIGNALS_MV, 500)]
    names = ("potvals", "samplefrequency")
    if kind == "cells":
        ts = np.array([dict(zip(names, run, strict=True)) for run in runs])
    else:
        ts = np.array(runs, dtype=[(name, "O") for name in names])
    with pytest.raises(InputError) as caught:
        read({"ts": ts})
    assert caught.value.choices == ("ts{1}.potvals", "ts{2}.potvals")
    recording = read({"ts": ts}, variable="ts{2}")
    assert recording.rate_hz == 500
    np.testing.assert_allclose(recording.signals_mv, SIGNALS_MV)


def test_missing_values_are_reported_and_a_file_of_them_is_refused(read):
    holed = SIGNALS_MV.copy()
    holed[1, 7], holed[2, 9] = np.nan, np.inf
    assert read({"x": holed}, rate_hz=500).warnings == ("ecg.mat has missing values in 2 and 3.",)
    with pytest.raises(InputError, match="Every value"):
        read({"x": holed * np.nan}, rate_hz=500)


def test_a_npy_file_is_read_but_no_pickle(tmp_path):
    np.save(tmp_path / "ecg.npy", SIGNALS_MV.T)
    np.testing.assert_allclose(
        read_recording(tmp_path / "ecg.npy", rate_hz=500).signals_mv, SIGNALS_MV
    )
    np.save(tmp_path / "dict.npy", {"ecg": SIGNALS_MV})
    np.savez(tmp_path / "dict.npz", ecg={"ecg": SIGNALS_MV})
    for name in ("dict.npy", "dict.npz"):
        with pytest.raises(InputError, match="Python objects"):
            read_recording(tmp_path / name, rate_hz=500)


def test_odd_values_beside_the_ecg_are_ignored_or_refused_without_a_traceback(tmp_path):
    names = ["fs", "unit", "leads", "time", "leadinfo", "badleads", "fids", "numleads", "id"]
    odd = ["", "text", np.nan, -1, 1e300, 1j, [], [1, 2, 3, 4], np.ones((2, 2)), TIME_S[::-1]]
    odd += [{"type": "q", "value": []}, {"type": [2, 4], "value": 3}, np.array([1, "a"], object)]
    random = np.random.default_rng(0)
    for _ in range(80):
        fields = {name: odd[random.integers(len(odd))] for name in names}
        savemat(tmp_path / "ecg.mat", {"ts": {"potvals": SIGNALS_MV, **fields}})
        try:
            recording = read_recording(tmp_path / "ecg.mat", rate_hz=500)
        except InputError:
            continue
        np.testing.assert_allclose(recording.signals_mv, SIGNALS_MV)


@pytest.mark.long
def test_a_damaged_uncompressed_file_does_not_crash_scipy(tmp_path):
    path = tmp_path / "ecg.mat"
    savemat(path, {"ts": {"fs": 500, "unit": "mV", "potvals": SIGNALS_MV[:, :10]}, "x": 1})
    original, refused = path.read_bytes(), 0
    for at in range(124, 520):
        path.write_bytes(original[:at] + bytes([original[at] ^ 0x28]) + original[at + 1 :])
        try:
            read_recording(path)
        except InputError:
            refused += 1
    assert refused > 100


@pytest.mark.parametrize(
    ("name", "shape", "largest_mv"),
    [
        ("own-matrix/subject1____LV_1a_1_qrs.mat", (114, 310), 2.14017),
        ("tank-sock/original/cool1-atdr-run1.mat", (512, 608), 20.555),
    ],
)
def test_published_cases_need_only_their_rate(shared_data, name, shape, largest_mv):
    signals_mv = read_recording(shared_data / "cases" / name, rate_hz=1000).signals_mv
    assert (signals_mv.shape, signals_mv.max()) == (shape, pytest.approx(largest_mv))


def test_info_describes_a_matlab_file_that_holds_only_a_mesh(shared_data):
    facts = describe(shared_data / "cases" / "own-matrix" / "subject1_myocardium_registered.mat")
    assert facts["vertices"] == 350


def test_a_published_pfeifer_file_gives_its_marks(shared_data):
    recording = read_recording(shared_data / "formats" / "mat_v5" / "Run0066-b1-cs.mat")
    assert (recording.qrs_ms, recording.baseline_ms) == ((120, 216), (0, 4))
    assert recording.bad_leads == ("140", "156", "158")
