"""What a user knows of a beat before it is fitted. This imports nothing slow."""

from dataclasses import dataclass

from cardio_ib_app.core.errors import InputError
from cardio_ib_app.simulation.rhythm_names import RHYTHM_LABELS, checked_rhythm

MOST_PACING_SITES = 4


@dataclass(frozen=True, kw_only=True)
class KnownFacts:
    """Each fact pins its block of parameters, so that the fit does not search for it."""

    rhythm: str | None = None
    """With pacing sites, a conducted rhythm is the one with which the paced wave fuses."""
    pacing_sites_mm: tuple[tuple[float, float, float], ...] = ()
    no_scar: bool = False
    scar_nodes: frozenset[int] | None = None
    """These nodes are a healed scar, and there is no other."""

    def __post_init__(self) -> None:
        if self.rhythm is not None:
            object.__setattr__(self, "rhythm", checked_rhythm(self.rhythm))
        if self.no_scar and self.scar_nodes is not None:
            raise InputError(
                "A scar map is given, but the heart is also said to have no scar (--no-scar). Give "
                "only one of these."
            )
        count = len(self.pacing_sites_mm)
        most = {"ectopic": 1, "preexcited": 1}.get(self.rhythm or "", MOST_PACING_SITES)
        if count > most:
            whose = RHYTHM_LABELS[self.rhythm].lower() if most == 1 and self.rhythm else "the fit"
            raise InputError(f"{count} pacing sites are given, but {whose} takes at most {most}.")

    @property
    def of_heart(self) -> "KnownFacts":
        """The facts that hold for the patient's other beats too."""
        return KnownFacts(no_scar=self.no_scar, scar_nodes=self.scar_nodes)

    @property
    def given(self) -> tuple[str, ...]:
        """The names of the facts that are known, as a summary lists them."""
        facts = {
            "rhythm": self.rhythm is not None,
            "pacing_sites": bool(self.pacing_sites_mm),
            "no_scar": self.no_scar,
            "scar_map": self.scar_nodes is not None,
        }
        return tuple(name for name, is_known in facts.items() if is_known)


NOTHING_KNOWN = KnownFacts()
