"""Reconstructing a case, preparing the method first where that has not been done."""

from dataclasses import replace
from pathlib import Path
from threading import Lock
from typing import Any
from weakref import WeakKeyDictionary

from cardio_ib_app.analysis.caveats import result_warnings
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.case.case import Case
from cardio_ib_app.core.device import check_device, choose_device
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress, Update, portion, silent
from cardio_ib_app.files.store.model_cache import find_model, keep_model
from cardio_ib_app.files.store.model_file import open_model
from cardio_ib_app.inverse.linear.regularisation import REGULARISED
from cardio_ib_app.inverse.methods import METHODS, default_method, find_method
from cardio_ib_app.inverse.network.model import Model, Subject, Training
from cardio_ib_app.signals.preparation import AUTOMATIC, Preparation
from cardio_ib_app.signals.recording import Recording
from cardio_ib_app.workflows.anatomy import template_anatomy
from cardio_ib_app.workflows.cases import make_case
from cardio_ib_app.workflows.train import leads_to_train, train_model

Prepared = dict[tuple[str, Any, tuple[str, ...]], Any]
"""What each method has prepared, by its name, its settings and the leads."""

_MOST_FACTORED = 12
"""For one anatomy. Each set of leads and each order has its own, of some 10 MB."""
_MOST_ANATOMIES = 2

_prepared: WeakKeyDictionary[Anatomy, Prepared] = WeakKeyDictionary()
_reordering = Lock()


def reconstruct(
    recording: Recording,
    anatomy: Anatomy | None = None,
    *,
    method: str | None = None,
    model: str | Path | None = None,
    preparation: Preparation = AUTOMATIC,
    strength: float | None = None,
    order: int | None = None,
    device: str = "auto",
    progress: Progress = silent,
) -> Case:
    """The recording's beat, reconstructed on the anatomy (the `standard` one if none is given).

    The default method is "fit". `strength` (λ) and `order` overrule a regularised method's choices.
    """
    case = make_case(recording, anatomy or template_anatomy(), preparation)
    path = Path(model) if model else None
    return reconstruct_case(case, method, path, device, progress, strength=strength, order=order)


def reconstruct_case(
    case: Case,
    method: str | None = None,
    model: Path | None = None,
    device: str = "auto",
    progress: Progress = silent,
    **choices: Any,
) -> Case:
    """`choices` are fields of the method's settings; those that are None keep their defaults."""
    method = method or default_method(case.anatomy)
    chosen = find_method(method)
    check_device(device)
    settings_for(method, **choices)

    def with_cases(update: Update) -> None:
        shown = update.provisional and case.with_reconstruction(
            replace(update.provisional, method=method)
        )
        progress(replace(update, provisional=shown))

    report = silent if progress is silent else with_cases
    trains = model is None and needs_training(case, method)
    if trains and report is not silent:
        heart, _ = prepared_for(case, "fit", None, device, portion(report, 0, 0.02))
        first = METHODS["fit"].module.first_answer(heart, case.beat, portion(report, 0.02, 0.06))
        report(Update("Finding a first answer", 0.06, provisional=first))

    solving, refines = chosen.network or method, chosen.network not in (None, method)
    split = (0.9 if trains else 0.05) if refines else 1.0
    preparing = portion(report, 0.06 * trains, split)
    prepared, warnings = prepared_for(case, solving, model, device, preparing, **choices)
    report(Update("Reconstructing", split))
    found = METHODS[solving].module.solve(prepared, case.anatomy, case.beat)
    if refines:
        heart, _ = prepared_for(case, method, None, device, portion(report, split, split))
        found = chosen.module.refine(heart, case.beat, found, portion(report, split, 1))
    own = result_warnings(case.anatomy, case.beat, found)
    return case.with_reconstruction(replace(found, warnings=(*own, *warnings)))


def prepared_for(
    case: Case, method: str, model: Path | None, device: str, progress: Progress, **choices: Any
) -> tuple[Any, list[str]]:
    """What the method solves this case with, and any warnings from making it."""
    warnings: list[str] = []
    settings = settings_for(method, **choices)
    if model is not None:
        given = _given_model(model, case, method)
        return given, given.warnings
    if method in REGULARISED:
        return replace(_factored(case, method, settings, progress), settings=settings), warnings
    known = _known(case.anatomy)
    key = method, settings, case.beat.leads.names
    if key not in known:
        known[key] = _prepare(case, method, settings, device, progress, warnings)
    prepared = known[key]
    return prepared, warnings + (prepared.warnings if isinstance(prepared, Model) else [])


def settings_for(method: str, **choices: Any) -> Any:
    chosen = find_method(method)
    settings = chosen.module.Settings(method) if chosen.learned else chosen.module.Settings()
    made = {name: value for name, value in choices.items() if value is not None}
    if not set(made) <= set(vars(settings)):
        raise InputError(
            f"{method} has no λ or order to set. Leave them out, or choose epicardial or tikhonov."
        )
    return replace(settings, **made)


def needs_training(case: Case, method: str) -> bool:
    network = find_method(method).network
    return network is not None and _trained(case, Training(network)) is None


def models_for(anatomy: Anatomy) -> Prepared:
    # A copy, since another thread may be adding to it.
    known = _prepared.get(anatomy, {}).copy()
    return {key: it for key, it in known.items() if isinstance(it, Model)}


def offer_models(anatomy: Anatomy, models: Prepared) -> None:
    """From another process, whose cache this one may not share."""
    _prepared[anatomy] = models | _prepared.get(anatomy, {})


def forget_models() -> None:
    """For when the cache has changed. Each is read again when it is next needed."""
    with _reordering:
        for anatomy, known in list(_prepared.items()):
            # A new dictionary, since a running job may hold the old one.
            kept = {key: it for key, it in known.copy().items() if not isinstance(it, Model)}
            _prepared[anatomy] = kept


def _known(anatomy: Anatomy) -> Prepared:
    """What `fit` prepares refers to its anatomy, so a weak key alone would never let go of it."""
    with _reordering:
        known = _prepared[anatomy] = _prepared.pop(anatomy, {})
        for earlier in list(_prepared)[:-_MOST_ANATOMIES]:
            _prepared[earlier] = models_for(earlier)
    return known


def _factored(case: Case, method: str, settings: Any, progress: Progress) -> Any:
    """Of the settings only the order changes the factors, so a new λ costs no new ones."""
    anatomy, leads = case.anatomy, case.beat.leads
    known = _known(anatomy)
    key = method, getattr(settings, "order", None), leads.names
    # Taken out and put back, so that the least recently used come first.
    known[key] = factored = known.pop(key, None) or METHODS[method].module.prepare(
        anatomy, leads, settings, "cpu", progress
    )
    for oldest in [key for key in list(known) if key[0] in REGULARISED][:-_MOST_FACTORED]:
        known.pop(oldest, None)
    return factored


def _prepare(
    case: Case, method: str, settings: Any, device: str, progress: Progress, warnings: list[str]
) -> Any:
    anatomy, leads, chosen = case.anatomy, case.beat.leads, find_method(method)
    if not chosen.learned:
        device = choose_device(device) if chosen.simulates else "cpu"
        return chosen.module.prepare(anatomy, leads, settings, device, progress)
    model = _trained(case, settings)
    if model is None:
        model = train_model(anatomy, leads_to_train(anatomy, leads), settings, device, progress)
        try:
            keep_model(model)
        except InputError as error:
            warnings.append(f"The trained model could not be cached. {error}")
    return model


def _trained(case: Case, settings: Training) -> Model | None:
    """A model in memory serves other leads too, if only a few of its own are missing."""
    wanted = Subject.of(case.anatomy, case.beat.leads)
    for model in models_for(case.anatomy).values():
        if model.method == settings.network and model.subject.mismatch(wanted) is None:
            return model
    return find_model(wanted, settings)


def _given_model(path: Path, case: Case, method: str) -> Model:
    model = open_model(path)
    if model.method != method:
        raise InputError(
            f"{path.name} is a model for {model.method}, not {method}. Choose that method, or "
            "leave the model out."
        )
    if reason := model.subject.mismatch(Subject.of(case.anatomy, case.beat.leads)):
        raise InputError(
            f"{path.name} cannot be used here: {reason}. Leave the model out, and one is trained."
        )
    return model
