"""A regularised method's L-curve, and its result anywhere along it."""

from typing import Any

from cardio_ib_app.analysis.results import Reconstruction
from cardio_ib_app.case.case import Case
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress, silent
from cardio_ib_app.inverse.linear.regularisation import LCurve
from cardio_ib_app.inverse.methods import find_method, methods_giving
from cardio_ib_app.inverse.methods.base import Gives, Regularised
from cardio_ib_app.workflows.reconstruct import apply_method, prepare_method


def l_curve(
    case: Case, method: str, order: int | None = None, progress: Progress = silent
) -> LCurve:
    chosen = _regularised(method, order)
    return chosen.l_curve(prepare_method(case, chosen, progress=progress), case.beat)


def with_strength(
    case: Case, method: str, strength: float | None, order: int | None, progress: Progress = silent
) -> Reconstruction:
    """Returns the result at this λ, or at the method's own choice if none is given."""
    chosen = _regularised(method, order)
    if strength is not None:
        prepared = prepare_method(case, chosen, progress=progress)
        chosen = chosen.at_strength(prepared, case.beat, strength)
    return apply_method(case, chosen, None, "cpu", progress).reconstructions[-1]


def _regularised(name: str, order: int | None) -> Regularised[Any]:
    if not isinstance(method := find_method(name, order=order), Regularised):
        raise InputError(
            f"{name} has no λ. Choose from {', '.join(methods_giving(Gives.L_CURVE))}."
        )
    return method
