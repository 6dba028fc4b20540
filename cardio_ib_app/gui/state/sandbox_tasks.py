"""The bodies of the sandbox's jobs, which run in worker threads."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.case.case import Case
from cardio_ib_app.core.progress import Progress, Update
from cardio_ib_app.render.display import Display, make_display

if TYPE_CHECKING:
    from cardio_ib_app.workflows.sandbox import Sandbox, Simulated


@dataclass(frozen=True, eq=False)
class SandboxResult:
    simulated: "Simulated"
    truth: Display
    methods: tuple[str, ...]
    """The methods that are on offer for these leads."""
    reconstruction: Display | None = None

    @property
    def case(self) -> Case:
        return (self.reconstruction or self.truth).case


def prepare(source: Anatomy | str, progress: Progress) -> "Sandbox":
    from cardio_ib_app.workflows.anatomy import template_anatomy
    from cardio_ib_app.workflows.sandbox import Sandbox

    anatomy = template_anatomy(source, progress=progress) if isinstance(source, str) else source
    return Sandbox(anatomy, progress)


def show_truth(sandbox: "Sandbox", simulated: "Simulated", progress: Progress) -> SandboxResult:
    case = sandbox.case(simulated)
    progress(Update("Preparing the views", 0.5))
    return SandboxResult(simulated, _display(case), sandbox.methods(case))


def reconstruct(sandbox: "Sandbox", simulated: "Simulated", progress: Progress) -> SandboxResult:
    """Reconstructs a beat, by the default method if the chosen one would have to train."""
    from cardio_ib_app.workflows.reconstruct import reconstruct_case

    result = show_truth(sandbox, simulated, progress)
    methods, chosen = result.methods, simulated.setup.method
    case = reconstruct_case(
        result.case, chosen if chosen in methods else methods[0], device="cpu", progress=progress
    )
    progress(Update("Preparing the views", 0.95))
    return replace(result, reconstruction=_display(case))


def _display(case: Case) -> Display:
    """Returns a display on the coarse heart, since every map is drawn anew at each edit."""
    display = make_display(case, case.result)
    return replace(display, still_heart=display.heart)
