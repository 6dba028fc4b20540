"""A pacing plan as a one-page report.

VTK and matplotlib take seconds to import, so they are imported only by the process that draws.
"""

from functools import partial
from pathlib import Path

from cardio_ib_app.analysis.pacing_plan import PacingPlan
from cardio_ib_app.case.case import Case
from cardio_ib_app.case.view import View
from cardio_ib_app.core.progress import Progress, silent
from cardio_ib_app.core.workers import run_in_process
from cardio_ib_app.files.atomic import replacing
from cardio_ib_app.workflows.export import NO_OPENGL
from cardio_ib_app.workflows.export_options import Options

_REPORT = Options(report=True)


def export_pacing_report(
    case: Case, plan: PacingPlan, path: Path, progress: Progress = silent
) -> None:
    """Replaces the PDF at `path`. It draws in a process of its own, so any thread may call it."""
    _REPORT.kind(path)
    with replacing(path) as scratch:
        work = partial(write_pacing_report, case, plan, scratch)
        died = f"{path.name} was not written: {NO_OPENGL}"
        run_in_process(work, progress, "Starting the export", died)


def write_pacing_report(
    case: Case, plan: PacingPlan, path: Path, progress: Progress = silent
) -> None:
    """Draws the report in this thread, which must not run beside a window's views."""
    from cardio_ib_app.render.display import make_display
    from cardio_ib_app.render.page.writers import write_figure
    from cardio_ib_app.render.standard_views import pacing_views

    composition = pacing_views(make_display(case, case.fit), plan, case.view or View())
    sheet = _REPORT.sheet(path, len(composition.panels))
    write_figure(composition, sheet, 0.0, path, progress)
