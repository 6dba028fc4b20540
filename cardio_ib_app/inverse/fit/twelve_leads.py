"""The standard leads that other leads imply, so that the reader can read a vest too."""

import numpy as np

from cardio_ib_app.anatomy.body.assumed import standard_electrodes
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.forward.torso_model import torso_model
from cardio_ib_app.signals.lead_names import INDEPENDENT_LEADS
from cardio_ib_app.signals.leads import default_lead_sets
from cardio_ib_app.signals.recording import LeadSet
from cardio_ib_app.simulation.tissue import is_adult

_NOISE = 0.01
_MOST_MISSED = 0.2
"""Leads that leave more than this share of any standard lead's power unknown cannot be read."""


def to_standard_leads(anatomy: Anatomy, leads: LeadSet, sources: Array) -> Array | None:
    """Returns the matrix from these leads to I, II and V1 to V6, or None if there is no good one.

    It is the best linear estimate for random weights on `sources`, which are nodes × patterns.
    """
    if not is_adult(anatomy):
        return None
    if leads.names == INDEPENDENT_LEADS:
        return np.eye(len(INDEPENDENT_LEADS))
    torso, electrodes = torso_model(anatomy), anatomy.electrodes
    if "12-lead" not in default_lead_sets(electrodes):
        if anatomy.given_transfer is not None:
            return None
        centre_mm = anatomy.grid.positions_mm.mean(axis=0)
        try:
            electrodes = standard_electrodes(anatomy.torso, anatomy.body_axes, centre_mm)
        except InputError:
            return None
    standard = default_lead_sets(electrodes)["12-lead"]
    wanted = torso.transfer(standard, None, electrodes.positions_mm).matrix() @ sources
    given = (torso.transfer(leads).matrix() @ sources).astype(float)
    gram = given @ given.T
    gram += _NOISE**2 * np.trace(gram) * np.eye(len(gram))
    matrix = np.linalg.solve(gram, given @ wanted.T).T
    missed = np.max(np.sum((wanted - matrix @ given) ** 2, axis=1) / np.sum(wanted**2, axis=1))
    return matrix if missed < _MOST_MISSED else None
