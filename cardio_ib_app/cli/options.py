"""The flags that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from cardio_ib_app.inverse.methods import METHODS


def in_panel(panel: str, metavar: str, text: str) -> object:
    return Option(metavar=metavar, help=text, rich_help_panel=panel, show_default=False)


Method = Annotated[
    str | None,
    Option(
        "--method",
        metavar="M",
        help=f"One of {', '.join(METHODS)}. The default is fit, or its network.",
    ),
]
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
