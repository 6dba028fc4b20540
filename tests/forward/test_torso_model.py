import numpy as np
import pytest
from scipy.spatial import KDTree

from cardio_ib_app import InputError, read_anatomy
from cardio_ib_app.anatomy.heart.segments import segment_centre_mm
from cardio_ib_app.forward.noise import with_noise
from cardio_ib_app.forward.torso_model import Conductivities, torso_model
from cardio_ib_app.signals.leads import named_lead_set
from cardio_ib_app.simulation.scar import Scar, patch_nodes


@pytest.fixture(scope="module")
def transfer(standard):
    return torso_model(standard).transfer(named_lead_set(standard.electrodes, "12-lead"))


def scar_of(anatomy, kind):
    return Scar(patch_nodes(anatomy, segment_centre_mm(anatomy, 7), 22), kind)


def test_a_uniform_tmp_gives_no_ecg(standard, transfer):
    assert np.abs(transfer.ecg_mv(np.full((standard.grid.node_count, 1), 100.0))).max() < 1e-4


def test_resting_scar_shifts_the_st_segment_and_healed_scar_does_not(standard, transfer):
    healed, resting = scar_of(standard, "healed"), scar_of(standard, "resting")
    plateau_mv = np.where(healed.nodes, -85.0, 15.0)[:, None]
    assert np.abs(transfer.ecg_mv(plateau_mv, healed)).max() < 1e-4
    assert np.abs(transfer.ecg_mv(plateau_mv, resting)).max() > 0.1


@pytest.mark.parametrize("kind", ["healed", "resting"])
def test_the_matrix_gives_the_same_ecg_as_the_fields(standard, transfer, kind):
    scar = scar_of(standard, kind)
    tmp_mv = np.random.default_rng(0).uniform(-85, 15, (standard.grid.node_count, 3))
    np.testing.assert_allclose(
        transfer.matrix(scar) @ tmp_mv, transfer.ecg_mv(tmp_mv, scar), atol=1e-4
    )


@pytest.mark.parametrize("lungs", [(), ("left_lung.ply", "right_lung.ply")])
def test_another_groups_tmp_gives_their_qrs(shared_data, lungs):
    folder = shared_data / "cases" / "ecgsim-male"
    files = (folder / name for name in ("heart.ply", "torso.ply", "electrodes.csv"))
    anatomy = read_anatomy(*files, lungs=[folder / name for name in lungs])
    reference = np.load(folder / "reference.npz")
    tmp_mv = reference["tmp_mv"][:, :120]
    leads = named_lead_set(anatomy.electrodes, "vest")
    theirs_mv = leads.referenced(reference["transfer"] @ tmp_mv / 100)
    nearest = KDTree(anatomy.heart.vertices_mm).query(anatomy.grid.positions_mm)[1]
    ours_mv = torso_model(anatomy).transfer(leads).ecg_mv(tmp_mv[nearest])
    r = np.corrcoef(ours_mv.ravel(), theirs_mv.ravel())[0, 1]
    print(f"QRS r {r:.3f}, size {ours_mv.std() / theirs_mv.std():.2f}")
    assert r >= 0.93
    assert 0.7 < ours_mv.std() / theirs_mv.std() < 1.3


@pytest.mark.parametrize("snr_db", [10, 40])
def test_noise_has_the_requested_ratio(snr_db):
    ecg_mv = np.sin(np.arange(20_000.0)).reshape(20, -1)
    noise_mv = with_noise(ecg_mv, snr_db, seed=0) - ecg_mv
    assert 20 * np.log10(ecg_mv.std() / noise_mv.std()) == pytest.approx(snr_db, abs=0.2)


def test_a_conductivity_of_zero_is_refused():
    with pytest.raises(InputError, match="above 0"):
        Conductivities(torso=0)
