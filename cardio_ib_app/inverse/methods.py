"""The table of reconstruction methods.

Each method is a module with a `Settings` dataclass, a slow `prepare(anatomy, leads, settings,
device, progress)` whose result is cached, and a quick `solve(prepared, anatomy, beat)`.
"""

from dataclasses import dataclass
from importlib import import_module
from types import ModuleType

from cardio_ib_app.core.errors import InputError


@dataclass(frozen=True)
class Method:
    label: str
    description: str
    module_name: str
    learned: bool
    """Whether `prepare` trains a model, which is then kept on disk."""

    @property
    def module(self) -> ModuleType:
        return import_module(f"cardio_ib_app.inverse.{self.module_name}")


METHODS = {
    "svs": Method(
        "Network (svs)",
        "An LSTM network with an information bottleneck, trained on beats simulated in this "
        "anatomy.",
        "svs",
        learned=True,
    ),
    "greensite": Method(
        "Greensite",
        "A classical regularised inverse. It needs no training, and gives a smoother map.",
        "greensite",
        learned=False,
    ),
}
DEFAULT_METHOD = "svs"


def find_method(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f"There is no method '{name}'. Choose from {', '.join(METHODS)}.")
    return METHODS[name]
