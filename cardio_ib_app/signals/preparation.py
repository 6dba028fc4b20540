"""What the user may decide about how a recording becomes a beat."""

from dataclasses import dataclass

DOMINANT = "dominant"
ECTOPIC = "ectopic"
ALL = "all"

STEP_SWITCHES = {
    "baseline": "remove_baseline",
    "mains": "remove_mains",
    "spikes": "remove_spikes",
    "calibration": "ignore_calibration",
    "bad-leads": "find_bad_leads",
    "median": "combine_beats",
}
"""Each name that `--skip` takes maps to the field of `Preparation` that it switches off."""


@dataclass(frozen=True, kw_only=True)
class Preparation:
    """The choices by which a recording becomes one beat. The defaults do it all automatically.

    Parameters
    ----------
    window_ms : (start, end), optional
        The stretch that is searched for beats, on the recording's clock.
    beat : str
        The shape of beat to take: "dominant", "ectopic", or a group's number from "1". With "all",
        the case gets a beat of each shape, and the dominant one is selected.
    remove_baseline : bool
        Whether to subtract each lead's offset and wander.
    remove_mains : bool
        Whether to subtract hum at 50 or 60 Hz, and its harmonics.
    remove_spikes : bool
        Whether to bridge pacing spikes and subtract their tails.
    ignore_calibration : bool
        Whether to ignore square calibration pulses.
    find_bad_leads : bool
        Whether to leave out leads that are marked bad, flat, saturated, noisy or outlying.
    combine_beats : bool
        Whether to take the median of the group, and not its most typical member.
    left_out : tuple of str
        The names of leads that are not to be used.
    qrs_ms, baseline_ms : (start, end), optional
        Limits that replace those found, on the recording's clock. The QRS limits are those that a
        cardiologist would mark.

    Examples
    --------
    >>> import cardio_ib_app as cib
    >>> pvc = cib.Preparation(beat="ectopic", left_out=("V3",))
    >>> recording = cib.read_recording("ecg.hea")
    >>> case = cib.reconstruct(recording, cib.template_anatomy(), preparation=pvc)
    """

    window_ms: tuple[float, float] | None = None
    beat: str = DOMINANT
    remove_baseline: bool = True
    remove_mains: bool = True
    remove_spikes: bool = True
    ignore_calibration: bool = True
    find_bad_leads: bool = True
    combine_beats: bool = True
    left_out: tuple[str, ...] = ()
    qrs_ms: tuple[float, float] | None = None
    baseline_ms: tuple[float, float] | None = None


AUTOMATIC = Preparation()
