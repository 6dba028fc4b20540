"""Whether to trust a result: from how usual its ECG is, and how well the result explains it."""

from cardio_ib_app.analysis.summary import Trust

UNUSUAL_PERCENTILE = 95.0
POOR_FIT_R = 0.7
"""Below this the result explains under half of the QRS's variance."""

_CHECK = (
    "The simulations may lack this kind of beat; or the leads, the rate or the geometry are wrong."
)
_CUT_SHORT = "The recording ends in the middle of the QRS, so most of the result is a guess."


def judge(percentile: float | None, ecg_correlation: float, cut_short: bool = False) -> Trust:
    """`percentile` is None for a method that learns nothing, whose good fit counts for nothing."""
    faults = []
    if percentile is not None and percentile > UNUSUAL_PERCENTILE:
        share = "all" if percentile == 100 else f"{percentile:.0f} %"
        faults.append(
            "This ECG is unlike those that the method learnt from: it is further from them than "
            f"{share} of the held-out simulated ECGs."
        )
    if not ecg_correlation >= POOR_FIT_R:
        faults.append("The result's own ECG explains less than half of the measured QRS.")

    if faults or cut_short:
        verdict, reason = "unreliable", _CUT_SHORT if cut_short else " ".join([*faults, _CHECK])
    elif percentile is None:
        verdict = "unchecked"
        reason = (
            "A linear method has no training ECGs to compare with, and fits any ECG closely. Its "
            "ECG correlation is no sign of accuracy."
        )
    else:
        verdict = "plausible"
        reason = (
            "This ECG is like those that the method learnt from, and the result explains its QRS. "
            "That does not prove the maps right."
        )
    return Trust(verdict, verdict == "unreliable", reason, percentile, ecg_correlation)
