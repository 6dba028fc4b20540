"""The flags that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from cardio_ib_app.anatomy.model import TEMPLATES
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress
from cardio_ib_app.inverse.methods import METHODS

if TYPE_CHECKING:
    from cardio_ib_app.anatomy.model import Anatomy


def _anatomy_option(flag: str, metavar: str, text: str) -> object:
    return Option(flag, metavar=metavar, help=text, rich_help_panel="Anatomy", show_default=False)


Template = Annotated[
    str | None,
    _anatomy_option("--anatomy", "|".join(TEMPLATES), "A built-in anatomy; standard by default."),
]
Heart = Annotated[
    list[Path] | None,
    _anatomy_option("--heart", "FILE", "A closed wall or an epicardium. Repeat it for pieces."),
]
Torso = Annotated[Path | None, _anatomy_option("--torso", "FILE", "The body's surface.")]
Electrodes = Annotated[
    Path | None, _anatomy_option("--electrodes", "FILE", "A table of name, x, y and z.")
]
Lungs = Annotated[list[Path] | None, _anatomy_option("--lung", "FILE", "A lung; may be repeated.")]
MeshUnit = Annotated[
    str | None, _anatomy_option("--mesh-unit", "mm|cm|m", "By default, from the heart's size.")
]
Rate = Annotated[
    float | None, Option("--rate", metavar="HZ", help="The sampling rate, if the file has none.")
]
Unit = Annotated[
    str | None, Option("--unit", metavar="V|mV|uV", help="The signals' unit, if the file has none.")
]
Method = Annotated[str, Option("--method", metavar="|".join(METHODS), help="How to reconstruct.")]
Device = Annotated[
    str, Option("--device", metavar="auto|cpu|cuda", help="Where to simulate and train.")
]
Model = Annotated[Path | None, Option("--model", metavar="FILE", help="A model from `train`.")]
Leads = Annotated[
    str | None, Option("--leads", metavar="vest|12-lead", help="By default the vest, if any.")
]
Scheduler = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
]
Workers = Annotated[
    int | None,
    Option("--workers", min=1, help="Processes on this machine; by default one a core, up to 8."),
]
Seed = Annotated[int, Option("--seed", min=0, help="Fixes all randomness.")]
OutFolder = Annotated[Path, Option("--out", metavar="DIR", help="The folder to write into.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]


def chosen_anatomy(
    template: str | None,
    heart: list[Path] | None,
    torso: Path | None,
    electrodes: Path | None,
    lungs: list[Path] | None,
    mesh_unit: str | None,
    progress: Progress,
    spacing_mm: float | None = None,
) -> "Anatomy":
    from cardio_ib_app.workflows.anatomy import read_anatomy, template_anatomy

    if not (heart or torso or electrodes or lungs):
        return template_anatomy(
            (template or "standard").lower(), spacing_mm=spacing_mm, progress=progress
        )
    if template:
        raise InputError("Both --anatomy and files of your own are given. Give one or the other.")
    if not (heart and torso and electrodes):
        given = {"--heart": heart, "--torso": torso, "--electrodes": electrodes}
        missing = " and ".join(flag for flag, value in given.items() if not value)
        raise InputError(
            f"An anatomy of your own needs a heart, a torso and electrodes. Add {missing}."
        )
    return read_anatomy(
        heart,
        torso,
        electrodes,
        mesh_unit,
        lungs=lungs or (),
        spacing_mm=spacing_mm,
        progress=progress,
    )
