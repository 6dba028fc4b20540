"""The 12 standard leads of a vest, as a case of their own."""

from dataclasses import replace
from functools import lru_cache

from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from cardio_ib_app.anatomy.model import Anatomy, Electrodes
from cardio_ib_app.case.case import Case
from cardio_ib_app.render.ecg.twelve_leads import standard_places_mm
from cardio_ib_app.signals.lead_names import STANDARD_ELECTRODES, TWELVE_LEADS
from cardio_ib_app.signals.leads import match_leads, standard_leads
from cardio_ib_app.workflows.cases import make_case


def twelve_leads_of_vest(case: Case) -> Case | None:
    """Returns the case that the vest's electrodes nearest to the standard places would give.

    They keep their own positions, so that the 12 leads suffer no error of geometry that the vest
    does not. It is None if the case has no vest, or the places cannot be told.
    """
    anatomy, beat, recording = case.anatomy, case.beat, case.recording
    if not beat.leads.unipolar or len(beat.leads.names) < len(STANDARD_ELECTRODES):
        return None
    if anatomy.given_transfer is not None or (places_mm := standard_places_mm(anatomy)) is None:
        return None
    used = beat.leads.weights.argmax(axis=1)
    nearest = linear_sum_assignment(cdist(places_mm, anatomy.electrodes.positions_mm[used]))[1]
    rows = match_leads(recording, anatomy.electrodes).rows
    potentials_mv = recording.signals_mv[[rows[beat.leads.names[lead]] for lead in nearest]]
    anatomy = _with_standard_electrodes(anatomy, tuple(used[nearest].tolist()))
    signals_mv = standard_leads(anatomy.electrodes) @ potentials_mv
    twelve = replace(recording, leads=TWELVE_LEADS, signals_mv=signals_mv, bad_leads=())
    derived = make_case(twelve, anatomy).replace_selected(measured=case.measured)
    return derived.with_truth(case.truth, case.beat.zero_ms) if case.truth else derived


# A case's next recording then finds the torso solved and the method prepared.
@lru_cache(maxsize=1)
def _with_standard_electrodes(anatomy: Anatomy, chosen: tuple[int, ...]) -> Anatomy:
    positions_mm = anatomy.electrodes.positions_mm[list(chosen)]
    return replace(anatomy, electrodes=Electrodes(STANDARD_ELECTRODES, positions_mm), unmoved=None)
