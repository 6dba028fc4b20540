"""What the user may decide about how a recording becomes a beat."""

from dataclasses import dataclass

DOMINANT = "dominant"
ECTOPIC = "ectopic"

STEP_SWITCHES = {
    "baseline": "remove_baseline",
    "mains": "remove_mains",
    "spikes": "remove_spikes",
    "calibration": "ignore_calibration",
    "bad-leads": "find_bad_leads",
    "median": "combine_beats",
}
"""The names that `--skip` takes, and the fields of `Preparation` that they switch off."""


@dataclass(frozen=True, kw_only=True)
class Preparation:
    """The defaults do everything automatically. Times are on the recording's clock."""

    window_ms: tuple[float, float] | None = None
    """The stretch that is searched for beats."""
    beat: str = DOMINANT
    """Which shape of beat is taken: "dominant", "ectopic", or a group's number from 1."""
    remove_baseline: bool = True
    remove_mains: bool = True
    remove_spikes: bool = True
    ignore_calibration: bool = True
    find_bad_leads: bool = True
    combine_beats: bool = True
    """Take the median of the group, not its most typical member."""
    left_out: tuple[str, ...] = ()
    """Leads that the user has switched off."""
    qrs_ms: tuple[float, float] | None = None
    baseline_ms: tuple[float, float] | None = None
    """Limits that replace those found, on the clock of `Beat.time_ms`."""


AUTOMATIC = Preparation()
