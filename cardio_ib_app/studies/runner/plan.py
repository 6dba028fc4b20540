"""What a user asks of a study."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.signals.leads import named_lead_set
from cardio_ib_app.simulation.scar import SCAR_KINDS
from cardio_ib_app.studies.runner.protocol import FULL, PAPER_RECIPE, Protocol, Size


@dataclass(frozen=True, eq=False)
class Plan:
    anatomies: tuple[Anatomy, ...]
    """The anatomies to study. Tuning, and seeds after the first, use only the first."""
    methods: tuple[str, ...] = ()
    """The methods to study. If it is empty, all that the study offers are used."""
    leads: str | None = None
    scar_kind: str = "resting"
    seeds: int = 1
    size: Size = FULL
    data: Path | None = None
    reading: dict[str, Any] = field(default_factory=dict)
    """A folder of real ECGs, and the options with which `read_recording` opens them."""
    rates_hz: dict[str, float] = field(default_factory=dict)
    """The sampling rates, by case name, of cases whose files state none."""
    part: str | None = None
    """The part of a cohort that is judged. The default is `check`."""

    def __post_init__(self) -> None:
        if self.scar_kind not in SCAR_KINDS:
            kinds = " or ".join(SCAR_KINDS)
            raise InputError(f"There is no kind of scar '{self.scar_kind}'. Choose {kinds}.")

    def protocols(self) -> list[Protocol]:
        recipe = replace(PAPER_RECIPE, resting_share=float(self.scar_kind == "resting"))
        return [
            Protocol(anatomy, named_lead_set(anatomy.electrodes, self.leads), self.size, recipe)
            for anatomy in self.anatomies
        ]

    def runs(self) -> list[tuple[Protocol, int]]:
        """Returns each anatomy's protocol, with each of its seeds."""
        protocols = self.protocols()
        return [(each, 0) for each in protocols] + [(protocols[0], n) for n in range(1, self.seeds)]

    def chosen(self, offered: tuple[str, ...]) -> list[str]:
        if unknown := [method for method in self.methods if method not in offered]:
            raise InputError(
                f"This study has no method '{unknown[0]}'. Choose from {', '.join(offered)}."
            )
        return [method for method in offered if method in (self.methods or offered)]
