"""The one cache of what methods prepare for an anatomy, in memory and on disk."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.case.case import Case
from cardio_ib_app.core.device import on_device
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress
from cardio_ib_app.files.store.cache import digest
from cardio_ib_app.files.store.model_cache import candidates, find_model, keep_model
from cardio_ib_app.files.store.model_file import open_model
from cardio_ib_app.inverse.methods import METHODS
from cardio_ib_app.inverse.methods.base import AnyMethod, ForAnyLeads
from cardio_ib_app.inverse.network.model import Model, Subject, Training
from cardio_ib_app.inverse.novelty import ReferenceEcgs
from cardio_ib_app.synthesis.library import Library, LibrarySpec, simulate_library
from cardio_ib_app.synthesis.recipe import Recipe
from cardio_ib_app.workflows.train import leads_to_train, train_model

Value = TypeVar("Value")

_MOST_ANATOMIES = 2
_MOST_VALUES = 24
"""An anatomy keeps this many. Each set of leads and each order has factors of some 10 MB."""


@dataclass(eq=False)
class _Entry:
    values: dict[Hashable, Any] = field(default_factory=dict)
    unfiled_models: list[Model] = field(default_factory=list)
    """These have no file here: they could not be saved, or they came from another machine."""


class AnatomyCache:
    """What was last prepared for the anatomies that were last used. Any thread may use it."""

    def __init__(self) -> None:
        self._entries: dict[Anatomy, _Entry] = {}
        self._lock = Lock()

    def entry(self, anatomy: Anatomy) -> _Entry:
        return self._remembered(self._entries, anatomy, _Entry, _MOST_ANATOMIES)

    def value(self, anatomy: Anatomy, key: Hashable, make: Callable[[], Value]) -> Value:
        return self._remembered(self.entry(anatomy).values, key, make, _MOST_VALUES)

    def models(self, anatomy: Anatomy) -> list[Model]:
        """Returns the models in use, for workers that may not share this machine's files."""
        entry = self.entry(anatomy)
        values = (*entry.unfiled_models, *entry.values.copy().values())
        return [value for value in values if isinstance(value, Model)]

    def receive(self, copy: Anatomy, models: Sequence[Model] = ()) -> Anatomy:
        """Takes in what another process has sent, and returns the anatomy to use for it.

        That is an earlier copy if there is one, since what is prepared is found by identity.
        """
        wanted = digest(copy)
        anatomy = next((known for known in list(self._entries) if digest(known) == wanted), copy)
        if models:
            self.entry(anatomy).unfiled_models = list(models)
        return anatomy

    def _remembered(
        self, known: dict[Any, Value], key: Hashable, make: Callable[[], Value], most: int
    ) -> Value:
        # Making a value may take minutes, so the lock is not held meanwhile.
        with self._lock:
            is_known, value = key in known, known.get(key)
        made: Any = value if is_known else make()
        with self._lock:
            known[key] = kept = known.pop(key, made)
            for oldest in list(known)[:-most]:
                del known[oldest]
        return kept


CACHE = AnatomyCache()


class CaseResources:
    """The `Resources` with which a method prepares for a case, and the warnings that arise."""

    def __init__(
        self, case: Case, method: AnyMethod, model: Path | None = None, device: str = "cpu"
    ) -> None:
        self.anatomy, self.leads = case.anatomy, case.beat.leads
        self._method, self._device = method, device
        self._given = None if model is None else self._open_given(model)
        self.warnings = [] if self._given is None else self._given.warnings

    @property
    def must_train(self) -> bool:
        return self._method.needs_training and self._existing_model(self._method.name) is None

    def cached(self, key: Hashable, make: Callable[[], Value]) -> Value:
        names = () if isinstance(key, ForAnyLeads) else self.leads.names
        return CACHE.value(self.anatomy, (key, names), make)

    def on_device(self, work: Callable[[str], Value]) -> Value:
        return on_device(self._device, work, self._warn)

    def trained_model(self, network: str, progress: Progress) -> Model | None:
        model = self._existing_model(network)
        if model is None and METHODS[network].needs_training:
            model = self._train(network, progress)
        if model is not None and model is not self._given:
            self.warnings += model.warnings
        return model

    def training_beats(self, count: int, progress: Progress) -> tuple[Library, Recipe]:
        spec = LibrarySpec.for_training(self.anatomy, self.leads, Recipe(), count, seed=0)
        return self.on_device(lambda device: simulate_library(spec, device, progress)), spec.recipe

    def given_ecgs(self) -> ReferenceEcgs | None:
        return None if self._given is None else ReferenceEcgs.of_model(self._given)

    def _warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    @property
    def _subject(self) -> Subject:
        return self.cached(Subject, lambda: Subject.of(self.anatomy, self.leads))

    def _existing_model(self, network: str) -> Model | None:
        if self._given is not None:
            return self._given
        subject = self._subject
        for model in CACHE.entry(self.anatomy).unfiled_models:
            if model.method == network and model.subject.mismatch(subject) is None:
                return model
        # The files are part of the key, so a model that is added or deleted is noticed at once.
        key = network, *candidates(subject, network)
        return self.cached(key, lambda: find_model(subject, network))

    def _train(self, network: str, progress: Progress) -> Model:
        leads = leads_to_train(self.anatomy, self.leads)
        settings = Training(network)
        model = train_model(self.anatomy, leads, settings, self._device, progress, self._warn)
        try:
            keep_model(model)
        except InputError as error:
            self.warnings.append(f"The trained model could not be cached. {error}")
            CACHE.entry(self.anatomy).unfiled_models.append(model)
        return self._existing_model(network) or model

    def _open_given(self, path: Path) -> Model:
        model, wanted = open_model(path), self._method.network or self._method.name
        if model.method != wanted:
            raise InputError(
                f"{path.name} is a model for {model.method}, not {wanted}. Choose that method, or "
                "leave the model out."
            )
        if reason := model.subject.mismatch(self._subject):
            sequel = ", and one is trained" if self._method.needs_training else ""
            raise InputError(
                f"{path.name} cannot be used here: {reason}. Leave the model out{sequel}."
            )
        return model
