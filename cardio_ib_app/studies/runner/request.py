"""A study as the command and the window ask for it, before anything slow has been read."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from cardio_ib_app.anatomy.model import TEMPLATES, Anatomy
from cardio_ib_app.core.device import check_device
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress, Update, WarningUpdate
from cardio_ib_app.core.workers import run_in_process
from cardio_ib_app.studies.runner.catalogue import STUDIES

AnatomySource = Anatomy | str | Callable[[Progress], Anatomy]
"""This is an open anatomy, a template's name, or a function that reads one."""

_DIED = (
    "The study stopped, perhaps for lack of memory or of OpenGL. What was finished is kept: run it "
    "again into the same folder, with fewer workers."
)


@dataclass(frozen=True, eq=False)
class StudyRequest:
    name: str
    out: Path
    anatomy: AnatomySource | None = None
    """The default is every template for a full pathology study, and otherwise the first."""
    methods: tuple[str, ...] = ()
    leads: str | None = None
    scar_kind: str = "resting"
    seeds: int | None = None
    quick: bool = False
    data: Path | None = None
    reading: dict[str, Any] = field(default_factory=dict)
    case_rates: tuple[str, ...] = ()
    """Each is written as in "patient7=1000"."""
    scheduler: str | None = None
    workers: int | None = None
    overwrite: bool = False
    part: str | None = None

    def __post_init__(self) -> None:
        if self.name not in STUDIES:
            raise InputError(f"There is no study '{self.name}'. Choose from {', '.join(STUDIES)}.")
        if self.data and not STUDIES[self.name].data:
            raise InputError(
                f"The {self.name} study uses no real ECGs. Give none (--data), or run real."
            )
        if self.part and self.name != "real":
            raise InputError(
                f"The {self.name} study has no cohort. Name no part (--part), or run real."
            )
        if self.anatomy and STUDIES[self.name].generates_bodies:
            raise InputError(
                f"The {self.name} study generates its own bodies. Leave the anatomy out."
            )
        for text in self.case_rates:
            _case_rate(text)


def run_request(request: StudyRequest, device: str, progress: Progress) -> None:
    if not request.scheduler:
        check_device(device)
    from cardio_ib_app.studies.runner.plan import Plan
    from cardio_ib_app.studies.runner.protocol import FULL, QUICK
    from cardio_ib_app.studies.runner.run import run_study

    every_template = request.name == "pathology" and not (request.anatomy or request.quick)
    sources = TEMPLATES if every_template else [request.anatomy or TEMPLATES[0]]
    takes_anatomy = not STUDIES[request.name].generates_bodies
    plan = Plan(
        tuple(_anatomy(source, progress) for source in sources if takes_anatomy),
        request.methods,
        request.leads,
        request.scar_kind,
        # A claim is judged over runs, and each anatomy is one.
        request.seeds or (1 if every_template or request.quick else 3),
        QUICK if request.quick else FULL,
        request.data,
        request.reading,
        dict(map(_case_rate, request.case_rates)),
        request.part,
    )
    run_study(
        request.name,
        plan,
        request.out,
        request.scheduler,
        request.workers,
        device,
        progress,
        request.overwrite,
    )


def run_request_in_process(request: StudyRequest, device: str, progress: Progress) -> None:
    """Runs the study in a process, since a window's threads may not render."""

    def without_count(update: Update) -> None:
        # A stage that kept changing its name would never have a pace, or a time left.
        stage = update.stage.partition(":")[0]
        progress(update if isinstance(update, WarningUpdate) else replace(update, stage=stage))

    work = partial(run_request, request, device)
    run_in_process(work, without_count, "Starting the study", _DIED)


def _anatomy(source: AnatomySource, progress: Progress) -> Anatomy:
    from cardio_ib_app.workflows.anatomy import template_anatomy

    if isinstance(source, str):
        return template_anatomy(source, progress=progress)
    return source if isinstance(source, Anatomy) else source(progress)


def _case_rate(text: str) -> tuple[str, float]:
    name, _, rate = text.rpartition("=")
    try:
        return name.strip(), float(rate)
    except ValueError:
        raise InputError(
            f"A case's rate (--case-rate) is '{text}'. Write it as in patient7=1000."
        ) from None
