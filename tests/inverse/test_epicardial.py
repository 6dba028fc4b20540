import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import pyvista

from cardio_ib_app import (
    InputError,
    add_truth,
    open_case,
    read_recording,
    reconstruct,
    segment_centre_mm,
    simulate,
    summarise_case,
)
from cardio_ib_app.analysis.electrograms import downslope_ms
from cardio_ib_app.cli.app import main
from cardio_ib_app.inverse.linear.epicardial_distance import distance_map_ms, with_distance_map
from cardio_ib_app.inverse.linear.regularisation import Tikhonov
from cardio_ib_app.inverse.methods import find_method
from cardio_ib_app.workflows.reconstruct import reconstruct_case
from tests.shapes import sphere


def test_activation_is_the_steepest_fall_within_the_qrs(example_case):
    beat = replace(example_case.beat, qrs_onset_ms=20.0, qrs_end_ms=100.0)
    time_ms, true_ms = np.arange(200.0), np.array([35.3, 61.8])
    potentials_mv = -np.tanh((time_ms - true_ms[:, None]) / 4) - 5 * np.tanh(time_ms - 150)
    np.testing.assert_allclose(downslope_ms(potentials_mv, time_ms, beat), true_ms, atol=0.1)


def test_a_distance_map_recovers_a_wave_from_noisy_times():
    ball = sphere(40)
    true_ms = 40 * np.arccos(np.clip(ball.vertices_mm @ ball.vertices_mm[77] / 1600, -1, 1)) / 0.8
    noisy_ms = true_ms + np.random.default_rng(0).normal(0, 10, len(true_ms))
    fitted_ms = distance_map_ms(ball, noisy_ms)
    assert fitted_ms.argmin() == 77
    assert np.abs(fitted_ms - true_ms).mean() < 2


def test_first_order_tikhonov_minimises_the_differences_across_links():
    from scipy import sparse

    random = np.random.default_rng(0)
    matrix, ecg = random.normal(size=(6, 20)), random.normal(size=(6, 2))
    matrix -= matrix.mean(axis=1, keepdims=True)
    steps = np.diff(np.eye(20), axis=0)
    links = sparse.csr_array(np.eye(20, k=1) + np.eye(20, k=-1))
    direct = np.linalg.pinv(matrix.T @ matrix + 0.09 * steps.T @ steps, 1e-10) @ matrix.T @ ecg
    np.testing.assert_allclose(Tikhonov.of_gradient(matrix, links).solve(ecg, 0.3), direct, 1e-6)


@pytest.mark.parametrize("method", ["epicardial", "tikhonov"])
@pytest.mark.parametrize("choice", [{"order": 3}, {"strength": 0.0}, {"strength": np.nan}])
def test_an_impossible_choice_is_refused(method, choice):
    with pytest.raises(InputError, match=r"order 3|λ is"):
        find_method(method, **choice)


def test_a_simulated_wall_is_reconstructed_on_its_epicardium(standard):
    origin_mm, scar = segment_centre_mm(standard, 5), (*segment_centre_mm(standard, 7), 24)
    case = simulate(standard, origin_mm=origin_mm, scar=scar, scar_kind="resting", snr_db=40)
    summary = summarise_case(reconstruct_case(case, "epicardial"))
    assert summary.errors.at_r_healthy > 0.85
    assert summary.errors.origin_error_mm < 15
    assert summary.scar_found is summary.errors.dice is summary.errors.tmp_r is None


@pytest.mark.parametrize(
    ("name", "figure", "least"), [("tank-cage", "potential_r", 0.88), ("tank-sock", "at_r", 0.55)]
)
def test_measured_electrograms_are_matched(shared_data, real_anatomy, name, figure, least):
    folder = shared_data / "cases" / name
    case = reconstruct(read_recording(folder / "ecg.csv"), real_anatomy(name), method="epicardial")
    case = add_truth(case, folder / "truth.npz")
    assert getattr(summarise_case(case).errors, figure) >= least
    assert any(note.endswith("95 and 115.") for note in case.measured.notes) == (
        name == "tank-sock"
    )


def test_pacing_sites_are_found(shared_data, real_anatomy):
    folder, anatomy = shared_data / "cases" / "tank-paced", real_anatomy("tank-paced")
    errors = []
    for ecg in sorted(folder.glob("beats/*.csv")):
        case = reconstruct(read_recording(ecg), anatomy, method="epicardial")
        case = add_truth(case, folder / "pacing_sites.csv", folder / "activation_ms.csv")
        fitted = case.with_reconstruction(with_distance_map(anatomy, case.beat, case.result))
        both = summarise_case(case).errors, summarise_case(fitted).errors
        errors.append([(each.origin_error_mm, each.at_r) for each in both])
    miss_mm, at_r = np.median(errors, axis=0).T
    assert (miss_mm < 9).all()
    assert (at_r > 0.95).all()


def test_a_published_matrix_gives_the_textbook_solution(shared_data, tmp_path):
    folder = shared_data / "cases" / "own-matrix"
    ecg, matrix, heart = (next(folder.glob(f"*{word}*")) for word in ("qrs", "matrix", "myocard"))
    arguments = ["reconstruct", ecg, "--heart", heart, "--transfer", matrix, "--rate", 2000]
    arguments += ["--transfer-kind", "potentials", "--method", "epicardial", "--out", tmp_path]
    with pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in [*arguments, "--lambda", 0.02, "--order", 0]])
    assert stop.value.code == 0

    out = tmp_path / ecg.stem
    summary, case = json.loads((out / "summary.json").read_text()), open_case(out / "case.cib")
    assert summary["regularisation"] == {"strength": 0.02, "order": 0}
    assert summary["scar_fraction"] is summary["scar_found"] is None
    leads = case.beat.leads
    transfer = leads.referenced(leads.weights @ case.anatomy.given_transfer.matrix)
    normal = transfer.T @ transfer + 0.02**2 * np.eye(transfer.shape[1])
    direct_mv = np.linalg.solve(normal, transfer.T @ leads.referenced(case.beat.signals_mv))
    table = pd.read_csv(out / "epicardial.csv", index_col="time_ms")
    np.testing.assert_allclose(table.index + summary["qrs_onset_ms"], case.beat.time_ms)
    assert np.ptp(table.to_numpy().T - direct_mv, axis=0).max() < 1e-3 * np.ptp(direct_mv)
    maps = pyvista.read(out / "maps.vtp")
    np.testing.assert_array_equal(maps["activation_ms"], case.result.epicardial.activation_ms)
    assert np.isnan(maps["scar_probability"]).all()


def test_an_l_curve_with_no_corner_gets_the_smoothest_choice():
    gains = np.geomspace(1, 1e-5, 60)
    tikhonov = Tikhonov.factor(np.diag(gains), None)
    all_error, clean = gains[:, None] ** 0.3, gains[:, None] ** 2
    assert tikhonov.balanced_strength(all_error, (0.0019, 0.032)) == pytest.approx(0.032, rel=0.1)
    assert tikhonov.balanced_strength(clean, (0.0019, 0.032)) == pytest.approx(0.002, rel=0.1)
