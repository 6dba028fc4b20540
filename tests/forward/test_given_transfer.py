from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

from cardio_ib_app import InputError, read_anatomy, reconstruct
from cardio_ib_app.anatomy.model import GivenTransfer
from cardio_ib_app.case.view import View
from cardio_ib_app.files.anatomy.meshes import write_surface
from cardio_ib_app.files.anatomy.transfer import read_transfer, save_transfer
from cardio_ib_app.forward.conductor import Pose
from cardio_ib_app.forward.torso_model import torso_model
from cardio_ib_app.inverse.network.model import Subject
from cardio_ib_app.render.composition import compose
from cardio_ib_app.render.display import make_display
from cardio_ib_app.render.page.layout import open_page
from cardio_ib_app.signals.leads import named_lead_set
from cardio_ib_app.simulation.scar import Scar
from cardio_ib_app.workflows.anatomy_transfer import write_transfer
from cardio_ib_app.workflows.export_options import Options

MATRIX = np.random.default_rng(0).normal(size=(7, 20)).astype(np.float32)
NAMES = tuple("ABCDEFG")


def error(found, true):
    return np.linalg.norm(found - true) / np.linalg.norm(true)


@pytest.mark.parametrize(("lead_name", "suffix"), [("vest", ".npz"), ("12-lead", ".mat")])
def test_our_matrix_read_back_gives_the_same_ecgs(example_case, lead_name, suffix, tmp_path):
    ours, tmp_mv = example_case.anatomy, example_case.truth.fields["tmp_mv"]
    write_surface(ours.heart, {}, tmp_path / "heart.vtp")
    write_transfer(ours, tmp_path / f"H{suffix}", leads=lead_name)
    given = read_anatomy(tmp_path / "heart.vtp", transfer=tmp_path / f"H{suffix}")
    assert ["healed scar is approximate" in note for note in given.notes] == [True]
    np.testing.assert_allclose(given.grid.positions_mm, ours.grid.positions_mm, atol=1e-3)

    leads, own_leads = (named_lead_set(it.electrodes, lead_name) for it in (given, ours))
    assert leads.names == own_leads.names
    found = torso_model(given).transfer(leads, Pose(shift_mm=(9, 9, 9)))
    true = torso_model(ours).transfer(own_leads)
    assert error(found.ecg_mv(tmp_mv), true.ecg_mv(tmp_mv)) < 0.03
    scar = Scar(ours.coordinates.segment == 7, "healed")
    assert error(found.ecg_mv(tmp_mv, scar), true.ecg_mv(tmp_mv, scar)) < 0.03

    halved = replace(given.given_transfer, matrix=given.given_transfer.matrix / 2)
    subject = Subject.of(given, leads)
    assert subject.mismatch(Subject.of(given, leads)) is None
    assert "matrix" in subject.mismatch(Subject.of(replace(given, given_transfer=halved), leads))
    assert "matrix" in Subject.of(ours, own_leads).mismatch(subject)

    if lead_name == "12-lead":
        case = reconstruct(example_case.recording, given, method="greensite")
        display = make_display(case, case.result)
        assert display.body is None
        with open_page(compose(display, View()), Options(dpi=72).sheet(Path("a.png"), 4)) as page:
            assert page.picture(display.mid_qrs_ms)[..., :3].std() > 0


def test_ecgsim_matrix_gives_its_own_ecg(shared_data):
    folder = shared_data / "cases" / "ecgsim-male"
    anatomy = read_anatomy(
        folder / "original" / "ventricle.tri",
        electrodes=folder / "electrodes.csv",
        transfer=folder / "reference.npz",
        transfer_kind="tmp",
    )
    assert anatomy.given_transfer.leads == anatomy.electrodes.names
    assert any("by 0.01" in note for note in anatomy.notes)
    leads = named_lead_set(anatomy.electrodes, None)
    tmp_mv = 100 * np.tanh(anatomy.grid.positions_mm / 40)
    true_mv = np.load(folder / "reference.npz")["transfer"] @ anatomy.to_vertices @ tmp_mv / 100
    found_mv = torso_model(anatomy).transfer(leads).ecg_mv(tmp_mv)
    assert error(found_mv, leads.referenced(leads.weights @ true_mv)) < 1e-3


def test_a_matrix_for_potentials_serves_only_the_epicardial_method(shared_data):
    folder = shared_data / "cases" / "own-matrix"
    anatomy = read_anatomy(
        folder / "subject1_myocardium_registered.mat",
        transfer=folder / "subject1_forward_matrix.mat",
        transfer_kind="potentials",
    )
    assert anatomy.given_transfer.matrix.shape == (114, 350)
    assert not anatomy.electrodes.have_positions
    with pytest.raises(InputError, match="only the `epicardial` method"):
        torso_model(anatomy)


@pytest.mark.parametrize("suffix", [".npz", ".mat", ".csv"])
def test_our_export_names_its_kind_and_leads(suffix, tmp_path):
    save_transfer(GivenTransfer("tmp", MATRIX, NAMES), tmp_path / f"H{suffix}")
    transfer, is_named = read_transfer(tmp_path / f"H{suffix}", (20,))
    assert (transfer.kind, transfer.leads, is_named) == ("tmp", NAMES, True)
    np.testing.assert_allclose(transfer.matrix, MATRIX, rtol=1e-6)


@pytest.mark.parametrize("name", ["H.npy", "H.txt", "H.mat"])
@pytest.mark.parametrize("matrix", [MATRIX, MATRIX.T], ids=["leads first", "vertices first"])
def test_a_plain_matrix_is_read_either_way_round_once_declared(name, matrix, tmp_path):
    save = {"H.npy": np.save, "H.txt": np.savetxt, "H.mat": lambda at, it: savemat(at, {"M": it})}
    save[name](tmp_path / name, matrix)
    with pytest.raises(InputError, match="--transfer-kind") as caught:
        read_transfer(tmp_path / name, (20,))
    assert (caught.value.option, caught.value.choices) == ("transfer-kind", ("tmp", "potentials"))
    transfer, is_named = read_transfer(tmp_path / name, (20,), "potentials")
    assert (transfer.leads[0], is_named) == ("1", False)
    np.testing.assert_array_equal(transfer.matrix, MATRIX)
    with pytest.raises(InputError, match="the heart has 21 vertices"):
        read_transfer(tmp_path / name, (21,), "tmp")


def test_a_matrix_with_a_nan_is_refused(tmp_path):
    np.save(tmp_path / "H.npy", np.where(MATRIX > 1, np.nan, MATRIX))
    with pytest.raises(InputError, match=r"H\.npy has values that are not numbers"):
        read_transfer(tmp_path / "H.npy", (20,), "tmp")


@pytest.mark.parametrize("suffix", [".npz", ".csv"])
def test_a_mutated_export_is_whole_or_refused(suffix, tmp_path):
    random, path = np.random.default_rng(0), tmp_path / f"H{suffix}"
    save_transfer(GivenTransfer("tmp", MATRIX, NAMES), path)
    data = path.read_bytes()
    for start in random.integers(len(data), size=100):
        path.write_bytes(data[:start] + data[start + random.choice([1, 30, len(data)]) :])
        try:
            transfer, _ = read_transfer(path, (20,))
        except InputError:
            continue
        assert transfer.matrix.shape == MATRIX.shape
