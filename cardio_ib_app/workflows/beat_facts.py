"""Giving each of a patient's beats the rhythm and the pacing sites that are known of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from cardio_ib_app.case.case import Case
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.heart_model.stimulation import site_nodes
from cardio_ib_app.inverse.known_facts import NOTHING_KNOWN, KnownFacts
from cardio_ib_app.signals.lead_names import listed
from cardio_ib_app.signals.recording import Beat
from cardio_ib_app.simulation.rhythm_names import CONDUCTED_RHYTHMS

BeatName = tuple[int, int | None]
"""An ECG's place among those given, from 0, and the number of one of its shapes or else None."""
Sites = tuple[tuple[float, float, float], ...]

_SYNTAX = "(--pacing-site {0}=X,Y,Z and --rhythm {0}=NAME). In Python, give a dict with {1} as keys"
_BY_FILE = _SYNTAX.format("ECG", "recordings")
_BY_SHAPE = _SYNTAX.format("ECG:2", "pairs such as (recording, 2)")


@dataclass(frozen=True)
class BeatFacts:
    """The facts that name their beat. They replace any that were given for every ECG."""

    rhythms: Mapping[BeatName, str] = field(default_factory=dict)
    sites_mm: Mapping[BeatName, Sites] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in (*self.rhythms, *self.sites_mm):
            self._with_named(NOTHING_KNOWN, name)

    def __bool__(self) -> bool:
        return bool(self.rhythms or self.sites_mm)

    def of_beats(self, case: Case, place: int, general: KnownFacts | None) -> list[KnownFacts]:
        """Returns what is known of each beat of a case that holds the ECG at `place` alone."""
        beats, name = [entry.beat for entry in case.beats], case.recording.name
        groups = [beat.group for beat in beats]
        for at, group in (*self.rhythms, *self.sites_mm):
            if at == place and group not in (None, *groups):
                raise InputError(
                    f"A fact is given for shape {group} of {name}, which is not among those "
                    f"reconstructed: {_described(beats)}. Name one of those, or take every shape "
                    "(--beat all)."
                )
        of_file = self._with_named(general or NOTHING_KNOWN, (place, None))
        of_heart = of_file.of_heart
        meant = None if of_file == of_heart else _beat_meant(beats, of_file, name)
        known = [
            self._with_named(of_file if beat is meant else of_heart, (place, beat.group))
            for beat in beats
        ]
        # A site that is off the muscle is refused now, and not after other beats were fitted.
        site_nodes(case.anatomy, [site_mm for facts in known for site_mm in facts.pacing_sites_mm])
        return known

    def _with_named(self, facts: KnownFacts, name: BeatName) -> KnownFacts:
        return replace(
            facts,
            rhythm=self.rhythms.get(name, facts.rhythm),
            pacing_sites_mm=self.sites_mm.get(name, facts.pacing_sites_mm),
        )


def check_facts_name_their_ecg(general: KnownFacts | None, ecg_count: int) -> None:
    """Refuses a rhythm or a site that could be that of any of one patient's ECGs."""
    if ecg_count > 1 and general is not None and (general.rhythm or general.pacing_sites_mm):
        fact = "pacing site" if general.pacing_sites_mm else "rhythm"
        raise InputError(
            f"The {fact} could be that of any of the patient's {ecg_count} ECGs. Name its ECG "
            f"{_BY_FILE}."
        )


def _beat_meant(beats: Sequence[Beat], facts: KnownFacts, name: str) -> Beat:
    """A conducted rhythm is the dominant beat's, and pacing is that of the beat with a spike."""
    if len(beats) == 1 or (facts.rhythm in CONDUCTED_RHYTHMS and not facts.pacing_sites_mm):
        return beats[0]
    paced = [beat for beat in beats if beat.is_paced]
    if len(paced) == 1 and facts.rhythm not in ("ectopic", "preexcited"):
        return paced[0]
    fact = "pacing site" if facts.pacing_sites_mm else "rhythm"
    raise InputError(
        f"The {fact} could be that of any shape of beat in {name}: {_described(beats)}. Name its "
        f"shape {_BY_SHAPE}."
    )


def _described(beats: Sequence[Beat]) -> str:
    return listed(
        [f"{beat.group} (QRS {beat.qrs_end_ms - beat.qrs_onset_ms:.0f} ms)" for beat in beats]
    )
