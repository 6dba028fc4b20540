import numpy as np
import pytest

from cardio_ib_app import InputError, template_anatomy
from cardio_ib_app.anatomy.heart.segments import segment_centre_mm
from cardio_ib_app.benchmarks.finitewave import Problem, finitewave_python, run_finitewave
from cardio_ib_app.heart_model.monodomain import Monodomain
from cardio_ib_app.heart_model.stimulation import described_beat
from cardio_ib_app.simulation.monodomain.calibration import diffusivity, recovery_rate
from cardio_ib_app.simulation.monodomain.cpu_stepper import CpuStepper
from cardio_ib_app.simulation.monodomain.diffusion import make_medium
from cardio_ib_app.simulation.monodomain.medium import NEVER_MS, Medium, NodeValues
from cardio_ib_app.simulation.tissue import Conduction, fibre_directions
from tests.shapes import crossing_ms, slab

X, Y, DIAGONAL = np.array([[1, 0, 0], [0, 1, 0], [0.5**0.5, 0.5**0.5, 0]])
OTHER_DIAGONAL = DIAGONAL * [1, -1, 1]


def planar_speed_m_per_s(conduction, spacing_mm, fibre, direction):
    """Timed through the middle of a sheet, before its edges can bend the front."""
    side = round(360 / spacing_mm)
    grid = slab((side, side, 1), spacing_mm)
    offsets_mm = grid.positions_mm - grid.positions_mm.mean(axis=0)
    along_mm = offsets_mm @ direction
    ones = np.ones(grid.node_count)
    medium = make_medium(grid, np.tile(fibre, (grid.node_count, 1)), conduction)
    frames_ms = np.arange(0, 130 / conduction.across_m_per_s, 2)
    beat = NodeValues(np.where(along_mm < -70, 0, NEVER_MS), ones, ones)
    arrival_ms = crossing_ms(CpuStepper(medium).run([beat], frames_ms)[0], frames_ms)
    middle = np.linalg.norm(offsets_mm, axis=1) < 25
    return 1 / np.polyfit(along_mm[middle], arrival_ms[middle], 1)[0]


@pytest.mark.parametrize(
    ("conduction", "spacing_mm"),
    [(Conduction(), 4.5), (Conduction(1.0, 0.3), 4.5), (Conduction(0.6, 0.2), 2.5)],
)
@pytest.mark.parametrize(
    ("fibre", "direction", "tolerance"),
    [(X, X, 0.05), (X, Y, 0.05), (DIAGONAL, DIAGONAL, 0.1), (DIAGONAL, OTHER_DIAGONAL, 0.1)],
)
def test_a_planar_wave_runs_at_the_requested_velocity(
    conduction, spacing_mm, fibre, direction, tolerance
):
    wanted = conduction.along_m_per_s if fibre @ direction > 0.5 else conduction.across_m_per_s
    found = planar_speed_m_per_s(conduction, spacing_mm, fibre, direction)
    assert found == pytest.approx(wanted, rel=tolerance)


def test_a_wave_at_45_degrees_to_the_fibres_follows_the_ellipse():
    conduction = Conduction()
    wanted = np.hypot(conduction.along_m_per_s, conduction.across_m_per_s) / 2**0.5
    assert planar_speed_m_per_s(conduction, 4.5, X, DIAGONAL) == pytest.approx(wanted, rel=0.1)


def test_a_velocity_too_slow_for_the_grid_is_refused(standard):
    with pytest.raises(InputError, match=r"too slow for a grid of 4\.3 mm"):
        Monodomain(standard, Conduction(0.6, 0.15))


@pytest.mark.parametrize("step_ms", [5.0, 0.0, -1.0, float("nan")])
def test_an_unstable_step_is_refused(standard, step_ms):
    with pytest.raises(InputError, match="unstable"):
        Monodomain(standard, step_ms=step_ms)
    with pytest.raises(InputError, match="unstable"):
        Medium(Monodomain(standard).medium.links, step_ms)


@pytest.mark.parametrize("velocities", [(0.3, 0.26), (0.7, 0.7), (3.0, 0.3), (3.0, 3.0)])
def test_u_stays_within_an_action_potential_at_any_allowed_velocity(standard, velocities):
    plan = described_beat(standard, "paced", [segment_centre_mm(standard, 12)])
    u = Monodomain(standard, Conduction(*velocities)).run([plan], np.arange(0.0, 400, 10))
    assert 0 <= u.min() <= u.max() <= 1.01
    assert np.mean(u.max(axis=1) > 0.9) > 0.99


@pytest.mark.parametrize("duration_ms", [220, 300])
def test_an_action_potential_lasts_as_long_as_requested(duration_ms):
    grid = slab((2, 2, 2), 4.0)
    medium = make_medium(grid, np.tile(X, (8, 1)), Conduction())
    beat = NodeValues(np.zeros(8), np.ones(8), recovery_rate(np.full(8, duration_ms)))
    u = CpuStepper(medium).run([beat], np.arange(0.0, 500, 2))[0, :, 0]
    assert 2 * np.count_nonzero(u > 0.5) == pytest.approx(duration_ms, rel=0.04)


def test_fibres_turn_from_a_right_handed_helix_inside_to_a_left_handed_one_outside(standard):
    place, fibres = standard.coordinates, fibre_directions(standard, 60)
    free_wall = np.isin(place.segment, [7, 10, 11, 12])
    round_wall = np.cross(place.long_axis, place.outward)
    helix_deg = np.degrees(np.arctan2(fibres @ place.long_axis, np.sum(fibres * round_wall, 1)))
    assert 35 < np.median(helix_deg[free_wall & (place.depth < 0.2)]) < 60
    assert -60 < np.median(helix_deg[free_wall & (place.depth > 0.8)]) < -35
    np.testing.assert_allclose(np.sum(fibres * place.outward, axis=1), 0, atol=1e-5)


@pytest.mark.long
def test_activation_matches_finitewave_on_a_slab(monkeypatch):
    try:
        finitewave_python()
    except InputError:
        pytest.skip("finitewave's environment, which scripts/test makes, is absent")
    # Its threads would spin while they wait for a core.
    monkeypatch.setattr("cardio_ib_app.benchmarks.finitewave.core_count", lambda: 1)
    grid, conduction = slab((70, 36, 6), 1.5), Conduction()
    fibres = np.tile(X, (grid.node_count, 1))
    medium = make_medium(grid, fibres, conduction)
    diffusivities = tuple(diffusivity(speed, 1.5, medium.step_ms) for speed in (0.7, 0.36))
    corner = np.linalg.norm(grid.positions_mm, axis=1) < 12
    problem = Problem(grid, fibres, diffusivities, medium.step_ms, 260.0, corner[None])
    frames_ms = np.arange(0.0, 260, 2)
    ours_ms = crossing_ms(CpuStepper(medium).run(problem.beats(), frames_ms)[0], frames_ms)
    theirs_ms = run_finitewave(problem).activation_ms
    assert theirs_ms.max() > 150
    # The two stimuli differ in shape, so each clock starts as its wave leaves the corner.
    gaps_mm = np.linalg.norm(grid.positions_mm, axis=1)
    lag_ms = (ours_ms - theirs_ms)[(gaps_mm > 18) & (gaps_mm < 21)].mean()
    error = np.abs(ours_ms - theirs_ms - lag_ms)[gaps_mm > 18].max() / theirs_ms.max()
    print(f"lag {lag_ms:.1f} ms, largest error {error:.2%}")
    assert abs(lag_ms) < 3
    assert error < 0.02


@pytest.mark.parametrize("segment", [None, 12, 18])
@pytest.mark.long
def test_total_activation_is_that_of_a_fine_grid(standard, segment):
    def total_ms(anatomy):
        site_mm = segment and segment_centre_mm(standard, segment)
        rhythm = (
            described_beat(anatomy, "paced", [site_mm])
            if segment
            else described_beat(anatomy, "sinus")
        )
        frames_ms = np.arange(0.0, 260, 2)
        arrival_ms = crossing_ms(Monodomain(anatomy).run([rhythm], frames_ms)[0], frames_ms)
        assert np.isfinite(arrival_ms).all()
        return np.ptp(arrival_ms)

    fine = template_anatomy("standard", spacing_mm=1.5)
    assert total_ms(standard) == pytest.approx(total_ms(fine), rel=0.1)
