"""Pacing the heart of a case: a pace map of a PVC, or a plan to resynchronise a conducted beat."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cardio_ib_app.analysis.caveats import anatomy_caveat
from cardio_ib_app.analysis.pacing_plan import (
    PREDICTION,
    PacingLead,
    PacingPlan,
    Point,
    SiteSearch,
    added_delay_ms,
)
from cardio_ib_app.analysis.summarise import summarise
from cardio_ib_app.analysis.summary import NOT_ASSESSED
from cardio_ib_app.anatomy.heart.regions import Region, node_regions, region_site_mm
from cardio_ib_app.case.case import Case
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress, Update, portion, silent
from cardio_ib_app.pacing.patient_heart import NARROW_RHYTHMS, PatientHeart
from cardio_ib_app.pacing.search import search_sites
from cardio_ib_app.workflows.reconstruct import reconstruct_case

_CIRCULAR = (
    "The heart was fitted to this very beat, so the match shows which sites the ECG can tell "
    "apart. It is no second opinion on the origin."
)
_SCAR_UNSEEN = (
    "This ECG cannot show scar, so a site may lie in scar that the model lacks. Give the fit a "
    "scar map if you have one."
)
_USUAL_VELOCITIES = (
    "A narrow QRS does not show how fast muscle alone conducts, so paced waves have the usual "
    "velocities."
)
_READ_AS_ECTOPIC = (
    "The fit reads this beat as ectopic, and the leads fuse with it. If it is a bundle branch "
    "block, give the fit that rhythm. To find a focus, ask for a pace map."
)
_NO_VEINS = "The model has no coronary veins, so a lead may be unable to reach a site."


def pace(
    case: Case,
    sites: Sequence[Sequence[float]] = (),
    *,
    search: bool = False,
    pace_map: bool | None = None,
    progress: Progress = silent,
) -> PacingPlan:
    """Predicts what pacing would do in the heart that was fitted to the case's selected beat.

    These are a model's predictions, and have never been checked against outcomes.

    Parameters
    ----------
    case : Case
        The patient. If the beat has no result from the fit, it is fitted first.
    sites : list of array_like
        Each lead's x, y and z in mm, and optionally its delay in ms from the onset of the heart's
        own QRS. With no site, one is searched for.
    search : bool
        Whether to search for one more site, which is then the last of the plan's leads.
    pace_map : bool, optional
        Whether the leads drive the heart alone and are compared with the measured beat, or fuse
        with that beat to resynchronise it. The default is a pace map for an ectopic beat that is
        not the recording's commonest, or whose rhythm was given.
    progress : callable
        It is called with each `Update`, and cancels the work by raising any exception.

    Returns
    -------
    PacingPlan
        The beat `before` and `after`, the `leads`, any `search`, and the `warnings`.

    Raises
    ------
    InputError
        If a site is off the muscle or in scar, or if the case cannot be fitted.

    Examples
    --------
    >>> plan = cib.pace(cib.open_case("lbbb.cib"), search=True)
    >>> plan.before.dyssynchrony.lvtat_ms - plan.after.dyssynchrony.lvtat_ms
    """
    leads = [_lead(site) for site in sites]
    pacer = Pacer(case, portion(progress, 0, 0.5))
    is_pace_map = pacer.is_surely_ectopic if pace_map is None else pace_map
    if leads and not search:
        return pacer.plan(leads, is_pace_map)
    delay_ms = added_delay_ms(leads)
    found = pacer.search(leads, is_pace_map, delay_ms, portion(progress, 0.5, 1))
    best = PacingLead(found.sites[0].site_mm, delay_ms)
    return pacer.plan([*leads, best], is_pace_map).with_search(found)


def _lead(site: Sequence[float]) -> PacingLead:
    try:
        x, y, z, *delay_ms = np.asarray_chkfinite(site, float).tolist()
        return PacingLead((x, y, z), *delay_ms)
    except (TypeError, ValueError):
        raise InputError("Give each site as x, y and z in mm, and then any delay in ms.") from None


def with_fit(case: Case, progress: Progress = silent) -> Case:
    """Returns the case with a heart to pace, which is fitted now if the beat has none."""
    return case if case.fit else reconstruct_case(case, "fit", progress=progress)


class Pacer:
    """The fitted heart of a case's selected beat, which answers each change of leads at once."""

    def __init__(self, case: Case, progress: Progress = silent) -> None:
        case = with_fit(case, portion(progress, 0, 0.9))
        result = case.fit
        assert result is not None
        assert result.heart is not None
        progress(Update("Preparing the heart", 0.9))
        self.case, self.result = case, result
        self._summary = summarise(case.anatomy, case.beat, result, None)
        found = result.fitted
        assert found is not None
        self._heart = PatientHeart(case.anatomy, case.beat, result.heart, found)
        # A recording's only shape may be a left block, which looks like a focus in the RV.
        is_told = "rhythm" in found.given
        self.is_surely_ectopic = found.rhythm == "ectopic" and (case.beat.group > 1 or is_told)

    def plan(self, leads: Sequence[PacingLead], is_pace_map: bool) -> PacingPlan:
        """Returns the plan of these leads. With none, the beat after is the one before."""
        leads, before = self._heart.placed(leads), self._heart.before
        after = self._heart.predict(leads, is_pace_map)
        # The fit's own figures are the same, and have their intervals.
        before = replace(before, dyssynchrony=self._summary.dyssynchrony or before.dyssynchrony)
        return PacingPlan(is_pace_map, leads, before, after, None, self._warnings(is_pace_map))

    def search(
        self,
        leads: Sequence[PacingLead],
        is_pace_map: bool,
        delay_ms: float,
        progress: Progress = silent,
    ) -> SiteSearch:
        """Ranks the places for one lead more than these, which has this delay."""
        return search_sites(self._heart, self._heart.placed(leads), is_pace_map, delay_ms, progress)

    @property
    def rv_apex_mm(self) -> Point | None:
        """The usual site of a right ventricular lead, if this heart has one."""
        anatomy = self.case.anatomy
        if Region.RV_APEX.value not in node_regions(anatomy):
            return None
        x, y, z = region_site_mm(anatomy, Region.RV_APEX).tolist()
        return x, y, z

    def _warnings(self, is_pace_map: bool) -> tuple[str, ...]:
        summary, trust = self._summary, self._summary.trust
        sentences = (
            PREDICTION,
            f"The fit is unreliable. {trust.reason}" if trust and trust.flagged else None,
            _READ_AS_ECTOPIC if summary.rhythm == "ectopic" and not is_pace_map else None,
            _CIRCULAR if is_pace_map else _NO_VEINS,
            _SCAR_UNSEEN if summary.scar_status == NOT_ASSESSED and not is_pace_map else None,
            _USUAL_VELOCITIES if summary.rhythm in NARROW_RHYTHMS else None,
            anatomy_caveat(self.case.anatomy),
            *self.case.anatomy.notes,
        )
        return tuple(filter(None, sentences))
