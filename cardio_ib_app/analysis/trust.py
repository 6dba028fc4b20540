"""Whether to trust a result: from how usual its ECG is, and how well the result explains it."""

from cardio_ib_app.analysis.metrics import ecg_fit, ends_within_qrs
from cardio_ib_app.analysis.results import Reconstruction
from cardio_ib_app.analysis.summary import Trust
from cardio_ib_app.signals.recording import Beat

UNUSUAL_PERCENTILE = 95.0
_POOR_R = 0.7
"""Below this the result explains under half of the QRS's variance."""
_POOR_FITTED_R = 0.9
"""More is asked of a beat that was adjusted to this very ECG."""

_CAUSES = (
    "The simulations may lack this kind of beat; or the leads, the rate or the geometry are wrong."
)
_CUT_SHORT = "The recording ends in the middle of the QRS, so most of the result is a guess."
_PROVISIONAL = "This is a first answer from the fit, given before the method had finished."
_LINEAR = (
    "A linear method has no training ECGs to compare with, and fits any ECG closely. Its ECG "
    "correlation is no sign of accuracy."
)
_PLAUSIBLE = (
    "This ECG is like those that the method learnt from, and the result explains its QRS. That "
    "does not prove the maps right."
)


def judge_trust(result: Reconstruction, beat: Beat, ecg_r: float | None = None) -> Trust:
    """Returns the verdict. `ecg_r` is the correlation from `ecg_fit`, if the caller has it."""
    percentile = result.novelty_percentile
    if ecg_r is None:
        ecg_r = ecg_fit(beat, result.reprojected_mv)[0]
    faults = []
    if percentile is not None and percentile > UNUSUAL_PERCENTILE:
        share = "all" if percentile == 100 else f"{percentile:.0f} %"
        faults.append(
            "This ECG is unlike those that the method learnt from: it is further from them than "
            f"{share} of the held-out simulated ECGs."
        )
    if not ecg_r >= (_POOR_FITTED_R if result.fitted else _POOR_R):
        faults.append("The result's own ECG matches the measured QRS poorly.")

    if result.provisional:
        verdict, reason = "unchecked", _PROVISIONAL
    elif ends_within_qrs(beat):
        verdict, reason = "unreliable", _CUT_SHORT
    elif faults:
        verdict, reason = "unreliable", " ".join([*faults, _CAUSES])
    elif percentile is None:
        verdict, reason = "unchecked", _LINEAR
    else:
        verdict, reason = "plausible", _PLAUSIBLE
    return Trust(verdict, verdict == "unreliable", reason, percentile, ecg_r)
