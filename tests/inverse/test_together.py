"""Fitting a patient's beats together."""

from dataclasses import replace

import numpy as np
import pytest

import cardio_ib_app as cib
from cardio_ib_app.analysis.summary import Fitted
from cardio_ib_app.anatomy.heart.segments import segment_centre_mm
from cardio_ib_app.forward.misplacement import POSE_SIZE
from cardio_ib_app.heart_model.blocks.geometry import Geometry
from cardio_ib_app.heart_model.blocks.scar import KnownScar
from cardio_ib_app.heart_model.rhythms import RHYTHMS
from cardio_ib_app.inverse.fit import solving
from cardio_ib_app.inverse.fit.joint import JointObjective
from cardio_ib_app.inverse.fit.objective import Objective
from cardio_ib_app.inverse.fit.patient import ScarFinding
from cardio_ib_app.inverse.fit.starts import matched_to_qrs, with_foci
from cardio_ib_app.inverse.fit.together import LoneFit, PatientBeat, shared_patient
from cardio_ib_app.inverse.known_facts import NOTHING_KNOWN
from cardio_ib_app.inverse.methods.fit import Fit
from cardio_ib_app.simulation.scar import Scar
from cardio_ib_app.workflows.cases import make_case
from cardio_ib_app.workflows.reconstruct import prepare_method


@pytest.fixture(scope="module")
def paced(standard):
    """Twelve leads of a paced beat, and a site 15 mm from its own, as another heart might have."""
    nodes_mm, site_mm = standard.grid.positions_mm, segment_centre_mm(standard, 11)
    case = cib.simulate(standard, origin_mm=site_mm, leads="12-lead", device="cpu")
    beside_mm = site_mm - 15 * standard.coordinates.long_axis
    return case.recording, nodes_mm[standard.grid.nearest_node(beside_mm)]


def start(anatomy, recording, site_mm=None, left_out=(), scar=None):
    """Returns a beat as it is before any search, from this site or else conducted."""
    case = make_case(recording, anatomy, cib.Preparation(left_out=left_out))
    setup = prepare_method(case, Fit()).setup
    objective = Objective(setup, setup.usual_fields, case.beat, NOTHING_KNOWN)
    if site_mm is None:
        best = matched_to_qrs(objective, objective.usual_parameters(RHYTHMS["sinus"]))
    else:
        best = with_foci(objective, RHYTHMS["ectopic"], site_mm[None], np.zeros(1), pinned=1)
    scar = scar or ScarFinding(None, np.full(anatomy.grid.node_count, np.nan))
    given, fitted = PatientBeat(setup, case.beat), Fitted(0, 0, None, None)
    return objective, LoneFit(given, best.rhythm, best.parameters, scar, fitted)


def test_a_beat_is_drawn_to_the_known_site_of_one_like_it(standard, paced, monkeypatch):
    monkeypatch.setattr(solving, "with_uncertainty", lambda result, _: result)
    (unknown, site_mm), known = paced, replace(paced[0])
    facts = {"rhythm": {unknown: "paced", known: "paced"}, "no_scar": True}
    updates = []
    case = cib.reconstruct(
        [unknown, known],
        standard,
        pacing_sites_mm={known: site_mm},
        **facts,
        progress=updates.append,
    )
    alone = [update.provisional for update in updates if update.provisional][-1].result.fitted
    found, given = (case.select(index).result.fitted for index in range(2))
    before_mm, after_mm = (np.linalg.norm(one.sites_mm[0] - site_mm) for one in (alone, found))
    assert after_mm < before_mm - 1
    assert (found.sites_given, given.sites_given) == ((False,), (True,))
    assert (alone.beats_shared, found.beats_shared, given.beats_shared) == (1, 2, 2)
    assert found.heart_turn_deg == pytest.approx(given.heart_turn_deg)
    assert (np.diff([update.fraction for update in updates]) > -1e-9).all()


def test_the_joint_cost_counts_a_shared_prior_once_and_has_its_gradient(standard, paced):
    objectives, fits = zip(start(standard, *paced), start(standard, paced[0]), strict=True)
    geometry = fits[0].parameters[Geometry]
    moved = geometry.at(geometry.mean + geometry.change_of(np.full(len(geometry.mean), 0.3)))
    beats = [fit.parameters.with_blocks(moved) for fit in fits]

    def sharing(_, block):
        return range(len(block.mean)) if block.name == "geometry" else None

    joint = JointObjective(objectives, beats, sharing)
    here = joint.start()
    own_costs = sum(one.cost for one in here.candidates)
    assert here.cost == pytest.approx(own_costs - 0.3**2 * len(geometry.mean) / 2)
    downhill = joint.quadratic(here)[1]
    assert len(downhill) == sum(len(beat.z_scores) for beat in beats) - len(geometry.mean)
    step = 0.02 * downhill / np.linalg.norm(downhill)
    ahead, behind = joint.after_step(here, step), joint.after_step(here, -step)
    assert (behind.cost - ahead.cost) / 2 == pytest.approx(step @ downhill, rel=0.1)
    first, second = (one.parameters[Geometry].values for one in ahead.candidates)
    assert first == pytest.approx(second)


def test_other_leads_share_the_pose_and_other_rhythms_no_velocity(standard, paced):
    nodes = standard.coordinates.segment == 7
    infarct = ScarFinding(0.9, 0.9 * nodes, block=KnownScar(scar=Scar(nodes), blocks_waves=False))
    fits = [
        start(standard, *paced, scar=ScarFinding(0.1, 0.0 * nodes))[1],
        start(standard, *paced, left_out=("V3",))[1],
        start(standard, paced[0], scar=infarct)[1],
    ]
    patients = shared_patient(fits)
    first, fewer, conducted = ({one.name: one for one in it.blocks} for it in patients)
    assert len(fewer["geometry"].values) < len(first["geometry"].values)
    assert fewer["geometry"].values[:POSE_SIZE] == pytest.approx(
        first["geometry"].values[:POSE_SIZE]
    )
    assert conducted["geometry"].values == pytest.approx(first["geometry"].values)
    assert fewer["speed"].values == pytest.approx(first["speed"].values)
    assert 0 < first["speed"].sd < RHYTHMS["ectopic"].speed_sd
    assert list(conducted) == ["geometry"]
    assert [patient.scar.chance for patient in patients] == [0.9] * 3, "the conducted beat's"

    unassessed = replace(fits[2], scar=fits[1].scar)
    assert shared_patient([unassessed, fits[0]])[0].scar.chance == 0.1
