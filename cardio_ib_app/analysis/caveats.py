"""The limits of twelve leads and of a template, which go wherever a result is shown."""

import numpy as np

from cardio_ib_app.analysis.results import Reconstruction, Truth
from cardio_ib_app.analysis.summary import NOT_ASSESSED, Fitted, Summary
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.signals.recording import Beat

_HIDING_SCAR = {
    "lbbb": "left bundle branch block",
    "ectopic": "an ectopic beat",
    "paced": "a paced beat",
    "biventricular": "a paced beat",
    "preexcited": "a pre-excited beat",
}
_HIDING_FROM_NETWORK = "an ectopic or paced beat, or left bundle branch block"
_LINEAR_SCAR = "Scar is not assessed: a linear inverse can neither show it nor rule it out."
NO_DURATIONS = (
    "No total activation, dyssynchrony or velocity: a linear inverse gives the order of "
    "activation, but narrows its times. Use the fit."
)


def gives_durations(result: Reconstruction | Truth) -> bool:
    """Returns whether a result's times span their true range. A linear inverse's span about 0.7."""
    return not isinstance(result, Reconstruction) or result.regularisation is None


def is_scar_given(fitted: Fitted | None) -> bool:
    return fitted is not None and bool({"no_scar", "scar_map"} & set(fitted.given))


def is_scar_unassessed(result: Reconstruction | Truth | None) -> bool:
    """Returns whether a method that looks for scar says that this ECG cannot tell."""
    if not isinstance(result, Reconstruction):
        return False
    if (fitted := result.fitted) is not None:
        return fitted.scar_chance is None and not is_scar_given(fitted)
    scar = result.fields.get("scar_probability")
    return scar is not None and bool(np.isnan(scar).all())


def why_not_assessed(summary: Summary) -> str | None:
    """Returns why a result says nothing of scar, or None if it does say something."""
    return _why_unassessed(summary) if summary.scar_status == NOT_ASSESSED else None


def _why_unassessed(result: Reconstruction | Summary) -> str:
    if result.regularisation is not None:
        return _LINEAR_SCAR
    fitted = result.fitted
    beat = _HIDING_SCAR.get(fitted.rhythm or "") if fitted else _HIDING_FROM_NETWORK
    if beat is None:
        return "Scar is not assessed: this result can neither show it nor rule it out."
    return f"Scar is not assessed: in {beat}, these leads can neither show it nor rule it out."


def anatomy_caveat(anatomy: Anatomy) -> str | None:
    """Returns which of the figures are not the patient's, or None if all of them are."""
    if anatomy.is_template:
        return "Lengths, volumes and velocities are the template's, not the patient's."
    if anatomy.torso_assumed and anatomy.given_transfer is None:
        return "The torso is a template's, so the heart's place in it is not the patient's."
    return None


def twelve_lead_caveats(anatomy: Anatomy, beat: Beat, result: Reconstruction) -> tuple[str, ...]:
    """Returns the sentences that apply to this result. A result from a vest seldom has any."""
    unassessed = _why_unassessed(result) if is_scar_unassessed(result) else None
    if beat.leads.unipolar:
        return (unassessed,) if unassessed else ()
    caveats = []
    if result.regularisation is not None:
        maps = "epicardial maps" if result.epicardial else "this method's maps"
        caveats.append(f"Twelve leads are too few for {maps}, which show only a trend.")
    if unassessed:
        caveats.append(f"Twelve leads say little of the heart. {unassessed}")
    elif is_scar_given(result.fitted):
        caveats.append("Twelve leads say little of the heart.")
    elif "scar_probability" in result.fields:
        place = " on a template" if anatomy.is_template else ""
        caveats.append(
            f"Twelve leads say little of the heart. Any scar is inferred{place}, and is not "
            "validated against imaging."
        )
    return tuple(caveats)


def result_warnings(anatomy: Anatomy, beat: Beat, result: Reconstruction) -> tuple[str, ...]:
    """Returns the caveats, which a saved result may lack, and then its other warnings."""
    withheld = [result.withheld.reason] if result.withheld else []
    if not gives_durations(result) and (result.withheld is None or result.withheld.has_whole_map):
        withheld.append(NO_DURATIONS)
    caveats = twelve_lead_caveats(anatomy, beat, result)
    return tuple(dict.fromkeys((*caveats, *withheld, *result.warnings)))
