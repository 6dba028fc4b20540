"""Whether to trust a result: from the recording's faults, and how well the result explains it."""

from cardio_ib_app.analysis.metrics import ecg_fit, ends_within_qrs
from cardio_ib_app.analysis.results import Reconstruction
from cardio_ib_app.analysis.summary import Trust
from cardio_ib_app.signals.recording import Beat, Fault

UNUSUAL_PERCENTILE = 95.0
_POOR_R = 0.7
"""Below this the result explains under half of the QRS's variance."""
_POOR_FITTED_R = 0.85
"""More is asked of a beat that was adjusted to this very ECG. Sound ones lie well above this."""

_CAUSES = (
    "The training may lack this kind of beat; or the leads, the rate or the geometry are wrong."
)
_CUT_SHORT = Fault(
    "cut_qrs",
    "The recording ends in the middle of the QRS, so most of the result is a guess. Use a longer "
    "stretch, which holds the whole QRS.",
)
_PROVISIONAL = "This is a first answer from the fit, given before the method had finished."
_LINEAR = (
    "A linear method has no training ECGs to compare with, and fits any ECG closely. Its ECG "
    "correlation is no sign of accuracy."
)
_PLAUSIBLE = (
    "This ECG is like those that the method learnt from, and the result explains its QRS. That "
    "does not prove the maps right."
)
_PLAUSIBLE_FIT = (
    "No fault was found in the recording, and the result explains its QRS. That does not prove "
    "the maps right."
)


def judge_trust(result: Reconstruction, beat: Beat, ecg_r: float | None = None) -> Trust:
    """Returns the verdict. `ecg_r` is the correlation from `ecg_fit`, if the caller has it."""
    percentile, is_fitted = result.novelty_percentile, result.fitted is not None
    if ecg_r is None:
        ecg_r = ecg_fit(beat, result.reprojected_mv)[0]
    if result.provisional:
        return Trust("unchecked", False, _PROVISIONAL, percentile, ecg_r)
    if fault := _CUT_SHORT if ends_within_qrs(beat) else beat.fault:
        return Trust("unreliable", True, fault.reason, percentile, ecg_r, fault.cause)
    if result.unfamiliar:
        reason = " ".join(result.unfamiliar)
        return Trust("unreliable", True, reason, percentile, ecg_r, "unfamiliar_anatomy")

    doubts = []
    # The fit learns from no ECGs, so an unusual one that it explains is only an unusual patient.
    if not is_fitted and percentile is not None and percentile > UNUSUAL_PERCENTILE:
        share = "all" if percentile == 100 else f"{percentile:.0f} %"
        doubts.append(
            "This ECG is unlike those that the method learnt from: it is more unusual than "
            f"{share} of the held-out ECGs."
        )
    if not ecg_r >= (_POOR_FITTED_R if is_fitted else _POOR_R):
        doubts.append("The result's own ECG matches the measured QRS poorly.")
    if doubts:
        verdict, reason = "unreliable", " ".join([*doubts, _CAUSES])
    elif is_fitted:
        verdict, reason = "plausible", _PLAUSIBLE_FIT
    elif percentile is None:
        verdict, reason = "unchecked", _LINEAR
    else:
        verdict, reason = "plausible", _PLAUSIBLE
    return Trust(verdict, bool(doubts), reason, percentile, ecg_r)
