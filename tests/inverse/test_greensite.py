import numpy as np
import pytest
from scipy import sparse

from cardio_ib_app import reconstruct, simulate, summarise_case
from cardio_ib_app.anatomy.heart.links import isotropic_links
from cardio_ib_app.anatomy.heart.segments import segment_centre_mm
from cardio_ib_app.inverse.linear.greensite import TimeCourses
from cardio_ib_app.inverse.linear.regularisation import Tikhonov
from tests.shapes import slab


@pytest.fixture
def problem():
    """A transfer matrix that is blind to a constant, the Laplacian, and an ECG."""
    random, links = np.random.default_rng(0), isotropic_links(slab((4, 4, 3), 1.0)).astype(float)
    matrix = random.normal(size=(12, 48)) * np.geomspace(1, 0.01, 12)[:, None]
    matrix -= matrix.mean(axis=1, keepdims=True)
    laplacian = (sparse.diags_array(links.sum(axis=1)) - links).toarray()
    return matrix, laplacian, Tikhonov.factor(matrix, links), matrix @ random.normal(size=(48, 30))


def direct(matrix, laplacian, ecg, strength):
    stacked = np.vstack([matrix, strength * laplacian])
    return np.linalg.lstsq(stacked, np.vstack([ecg, np.zeros((48, ecg.shape[1]))]))[0]


def test_tikhonov_solves_its_least_squares_problem(problem):
    matrix, laplacian, tikhonov, ecg = problem
    np.testing.assert_allclose(
        tikhonov.solve(ecg, 0.3), direct(matrix, laplacian, ecg, 0.3), atol=1e-8
    )


def test_the_chosen_strength_leaves_the_misfit_asked_for(problem):
    matrix, _, tikhonov, ecg = problem
    misfit = 0.1 * np.linalg.norm(ecg[:, 0])
    found = tikhonov.solve(ecg[:, :1], tikhonov.strength_for(ecg[:, 0], misfit))
    assert np.linalg.norm(matrix @ found - ecg[:, :1]) == pytest.approx(misfit, rel=0.01)


def test_with_one_strength_it_is_tikhonov_on_the_truncated_ecg(problem, monkeypatch):
    matrix, laplacian, tikhonov, ecg = problem
    monkeypatch.setattr(Tikhonov, "strength_for", lambda *_: 0.3)
    maps, sizes, courses = np.linalg.svd(ecg, full_matrices=False)
    truncated = maps * np.where(sizes > 0.1 * sizes[0], sizes, 0) @ courses
    assert np.linalg.matrix_rank(truncated) < 12
    found = TimeCourses(tikhonov, ecg, model_error=0.0, weakest_course=0.1).inverted(1.0)
    np.testing.assert_allclose(found, direct(matrix, laplacian, truncated, 0.3), atol=1e-8)


def test_it_finds_the_side_from_which_a_beat_is_paced(standard):
    simulated = simulate(standard, origin_mm=segment_centre_mm(standard, 12), snr_db=40)
    segments = summarise_case(reconstruct(simulated.recording, method="greensite")).segments
    assert segments["12"].activation_ms + 30 < segments["rv"].activation_ms


def test_cross_validation_picks_the_least_of_its_directly_computed_score(problem):
    matrix, _, _, ecg = problem
    noisy = ecg + np.random.default_rng(1).normal(0, 0.3, ecg.shape)

    def score(strength):
        gram = matrix @ matrix.T
        left = np.eye(12) - gram @ np.linalg.inv(gram + strength**2 * np.eye(12))
        return np.sum((left @ noisy) ** 2) / np.trace(left) ** 2

    best = min(np.geomspace(1e-3, 10, 400), key=score)
    assert Tikhonov.factor(matrix, None).gcv_strength(noisy) == pytest.approx(best, rel=0.1)


def test_the_l_curves_corner_is_near_the_best_strength():
    random, gains = np.random.default_rng(0), np.geomspace(1, 1e-5, 40)
    truth = gains[:, None] ** 0.5 * random.normal(size=(40, 20))
    ecg = gains[:, None] * truth + random.normal(0, 1e-3, truth.shape)
    tikhonov = Tikhonov.factor(np.diag(gains), None)

    def error(strength):
        return np.linalg.norm(tikhonov.solve(ecg, strength) - truth)

    assert error(tikhonov.corner_strength(ecg)) < 4 * min(map(error, gains)) < error(1e-5) / 10


def test_an_error_of_the_model_in_a_clean_ecg_does_not_blow_the_solution_up():
    random, gains = np.random.default_rng(0), np.geomspace(1, 1e-5, 40)
    truth = random.normal(size=(40, 20)) * gains[:, None] ** 0.5
    wrong = np.diag(gains) + random.normal(size=(40, 40)) * 0.03 * gains[:, None] ** 0.6
    ecg = wrong @ truth + random.normal(0, 1e-4, truth.shape)
    tikhonov = Tikhonov.factor(np.diag(gains), None)
    found = tikhonov.solve(ecg, tikhonov.corner_strength(ecg))
    assert np.linalg.norm(found - truth) < np.linalg.norm(truth)
