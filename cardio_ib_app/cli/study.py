"""The `study` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cardio_ib_app.anatomy.model import TEMPLATES
from cardio_ib_app.cli import options
from cardio_ib_app.cli.console import shown_progress, tell
from cardio_ib_app.cli.groups import AnatomyFlags, ReadingFlags
from cardio_ib_app.core.device import check_device
from cardio_ib_app.core.errors import InputError

STUDIES = ("pathology", "geometry", "flatness", "specificity", "realism", "real")


def study(
    name: Annotated[str, Argument(metavar="|".join(STUDIES), help="Which study to run.")],
    out: options.OutFolder,
    body: AnatomyFlags,
    reading: ReadingFlags,
    methods: Annotated[
        list[str] | None, Option("--method", metavar="M", help="Only this one; may be repeated.")
    ] = None,
    leads: options.Leads = None,
    scar_kind: Annotated[
        str, Option(metavar="resting|healed", help="The paper's is resting.")
    ] = "resting",
    seeds: Annotated[
        int | None,
        Option(
            min=1, max=100, help="Trainings on the first anatomy; by default, three runs in all."
        ),
    ] = None,
    data: Annotated[
        Path | None,
        Option(metavar="DIR", help="For realism, a folder of ECGs; for real, of cases."),
    ] = None,
    case_rates: Annotated[
        list[str] | None,
        Option("--case-rate", metavar="CASE=HZ", help="For a case whose files state no rate."),
    ] = None,
    quick: Annotated[bool, Option("--quick", help="A trial size, of a few minutes.")] = False,
    scheduler: options.Scheduler = None,
    workers: options.Workers = None,
    device: options.Device = "auto",
) -> None:
    """Run a study, and write its report. Run it again to go on from where it stopped."""
    if name not in STUDIES:
        raise InputError(f"There is no study '{name}'. Choose from {', '.join(STUDIES)}.")
    if data and not name.startswith("real"):
        raise InputError(f"The {name} study uses no real ECGs. Leave --data out, or run real.")
    if not scheduler:
        check_device(device)
    from cardio_ib_app.studies.plan import Plan
    from cardio_ib_app.studies.protocol import FULL, QUICK
    from cardio_ib_app.studies.run import run_study

    every_template = name == "pathology" and not (body.anatomy or body.names_files or quick)
    # A claim is judged over runs, and each anatomy is one.
    seeds = seeds or (1 if every_template or quick else 3)
    with shown_progress() as progress:
        anatomies = tuple(
            each.read(progress)
            for each in (map(AnatomyFlags, TEMPLATES) if every_template else [body])
        )
        plan = Plan(
            anatomies,
            tuple(methods or ()),
            leads,
            scar_kind,
            seeds,
            QUICK if quick else FULL,
            data,
            reading.options(),
            dict(map(_case_rate, case_rates or ())),
        )
        run_study(name, plan, out, scheduler, workers, device, progress)
    tell(f"Written to {out / 'report.html'}")


def _case_rate(text: str) -> tuple[str, float]:
    name, _, rate = text.rpartition("=")
    try:
        return name, float(rate)
    except ValueError:
        raise InputError(f"--case-rate is '{text}'. Write it as in patient7=1000.") from None
