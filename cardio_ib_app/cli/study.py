"""The `study` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cardio_ib_app.cli import options
from cardio_ib_app.cli.console import shown_progress, tell
from cardio_ib_app.cli.groups import AnatomyFlags, ReadingFlags
from cardio_ib_app.studies.catalogue import STUDIES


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
    from cardio_ib_app.studies.request import StudyRequest, run_request

    request = StudyRequest(
        name,
        out,
        body.read if body.anatomy or body.names_files else None,
        tuple(methods or ()),
        leads,
        scar_kind,
        seeds,
        quick,
        data,
        reading.options(),
        tuple(case_rates or ()),
        scheduler,
        workers,
    )
    with shown_progress() as progress:
        run_request(request, device, progress)
    tell(f"Written to {out / 'report.html'}")
