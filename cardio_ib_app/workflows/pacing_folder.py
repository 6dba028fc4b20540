"""A pacing plan as a folder of files."""

from pathlib import Path

from cardio_ib_app.analysis.pacing_plan import PacingPlan
from cardio_ib_app.case.case import Case
from cardio_ib_app.files.export.outputs import Output
from cardio_ib_app.files.export.pacing import write_plan_facts, write_plan_maps
from cardio_ib_app.files.store.cache import digest
from cardio_ib_app.workflows.pacing_report import write_pacing_report
from cardio_ib_app.workflows.result_folders import source_of

_MAPS, _REPORT, _FACTS = _FILES = "pacing.vtp", "pacing.pdf", "pacing.json"


def pacing_output(case: Case, folder: Path, request: object, overwrite: bool) -> Output:
    """Returns the place for a plan's files, and fails now if they would replace another's."""
    output = Output.of_folder(folder, _FILES, digest("pace", source_of(case), request), overwrite)
    output.check()
    return output


def write_pacing(case: Case, plan: PacingPlan, output: Output) -> None:
    with output.writing() as staged:
        write_plan_facts(plan, staged / _FACTS)
        write_plan_maps(case.anatomy, plan, staged / _MAPS)
        write_pacing_report(case, plan, staged / _REPORT)
