import numpy as np
import pytest

from cardio_ib_app.forward.conductor import Boundary, Conductor, Pose
from tests.shapes import moved, sphere

RADIUS_MM = 100.0
ELECTRODES_MM = sphere(RADIUS_MM, 2).vertices_mm @ Pose((20, 10, 5)).moved(np.eye(3), np.zeros(3))
MOMENTS = np.vstack([np.eye(3), [[0.6, -0.48, 0.64]]])


def dipole_mv(conductor, place_mm, moment, pose=None):
    """Of 1 µA·mm, against the electrodes' mean."""
    poles_mm = np.array([place_mm + moment / 2, place_mm - moment / 2])
    potentials_mv = conductor.lead_field(ELECTRODES_MM, poles_mm, pose) @ [1, -1]
    return potentials_mv - potentials_mv.mean()


def relative_error(found, wanted):
    wanted = wanted - wanted.mean()
    return np.linalg.norm(found - wanted) / np.linalg.norm(wanted)


@pytest.mark.parametrize("place_mm", [(0, 0, 0), (30, 10, -20), (0, 65, 0)])
def test_a_dipole_in_a_sphere_has_its_analytic_potential(place_mm):
    conductor = Conductor([Boundary(sphere(RADIUS_MM, 4), 0.2)])
    span = ELECTRODES_MM - place_mm
    gap = np.linalg.norm(span, axis=1, keepdims=True)
    normal = ELECTRODES_MM / RADIUS_MM
    bend = RADIUS_MM * (gap + np.sum(normal * span, axis=1, keepdims=True))
    field = (2 * span / gap**3 + (normal + span / gap) / bend) / (4 * np.pi * 0.2)
    errors = [
        relative_error(dipole_mv(conductor, np.array(place_mm), moment), field @ moment)
        for moment in MOMENTS
    ]
    print(f"largest error {max(errors):.2%}")
    assert max(errors) < 0.03


@pytest.mark.long
def test_nested_shells_match_openmeeg():
    """Blood within muscle, within a poor conductor, with sources in the blood and the muscle."""
    import openmeeg

    shells = [sphere(35, 2), sphere(75), sphere(RADIUS_MM)]
    sigmas = [0.6, 0.2, 0.1]
    # OpenMEEG winds its triangles inward.
    geometry = openmeeg.make_nested_geometry(
        [(shell.vertices_mm, shell.faces[:, ::-1].copy()) for shell in shells], sigmas
    )
    dipoles = np.array([[*mm, *moment] for mm in [(10, 5, 12), (0, 48, 0)] for moment in MOMENTS])
    # A rule of the first order is much quicker than its default, and exact enough.
    head = openmeeg.HeadMat(geometry, openmeeg.Integrator(1, 0, 0.005))
    head.invert()
    sources = openmeeg.DipSourceMat(geometry, openmeeg.Matrix(np.asfortranarray(dipoles)), "")
    sensors = openmeeg.Sensors(openmeeg.Matrix(np.asfortranarray(ELECTRODES_MM)), geometry)
    wanted = openmeeg.GainEEG(head, sources, openmeeg.Head2EEGMat(geometry, sensors)).array()

    blood, muscle, skin = map(Boundary, shells, -np.diff([*sigmas, 0]))
    conductor = Conductor([skin, muscle], [blood])
    errors = [
        relative_error(dipole_mv(conductor, dipole[:3], dipole[3:]), wanted_mv)
        for dipole, wanted_mv in zip(dipoles, wanted.T, strict=True)
    ]
    print(f"largest error {max(errors):.2%}")
    assert max(errors) < 0.03


def test_a_change_of_pose_is_close_to_solving_again():
    skin, blood = Boundary(sphere(RADIUS_MM), 0.2), sphere(22, 2, (20, 0, 0))
    place_mm, moment = np.array([20.0, 30, 0]), MOMENTS[3]
    pose = Pose((0, 0, 20), (8, -6, 5))
    turn = (pose.moved(np.eye(3), np.zeros(3)) - pose.shift_mm).T
    new_place_mm = place_mm + pose.shift_mm
    new_blood = moved(blood, turn, new_place_mm - turn @ place_mm)
    wanted_mv = dipole_mv(
        Conductor([skin], [Boundary(new_blood, 0.4)]), new_place_mm, turn @ moment
    )

    conductor = Conductor([skin], [Boundary(blood, 0.4)])
    assert relative_error(dipole_mv(conductor, place_mm, moment, pose), wanted_mv) < 0.02
    assert relative_error(dipole_mv(conductor, place_mm, moment), wanted_mv) > 0.2
