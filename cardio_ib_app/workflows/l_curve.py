"""A regularised method's L-curve, and its result anywhere along it."""

from cardio_ib_app.analysis.results import Reconstruction
from cardio_ib_app.case.case import Case
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress, silent
from cardio_ib_app.inverse.linear.regularisation import REGULARISED, LCurve
from cardio_ib_app.inverse.methods import find_method
from cardio_ib_app.workflows.reconstruct import prepared_for, reconstruct_case


def l_curve(
    case: Case, method: str, order: int | None = None, progress: Progress = silent
) -> LCurve:
    if method not in REGULARISED:
        raise InputError(f"{method} has no λ. Choose from {', '.join(REGULARISED)}.")
    prepared, _ = prepared_for(case, method, None, "cpu", progress, order=order)
    return find_method(method).module.l_curve(prepared, case.beat)


def with_strength(
    case: Case, method: str, strength: float | None, order: int | None, progress: Progress = silent
) -> Reconstruction:
    """With no λ, the method chooses. Greensite's λ is its strongest course's; the rest follow."""
    choices = {"strength": strength, "order": order}
    if method == "greensite":
        automatic = l_curve(case, method, order, progress).automatic
        choices = {"factor": strength and strength / automatic}
    return reconstruct_case(case, method, None, "cpu", progress, **choices).reconstructions[-1]
