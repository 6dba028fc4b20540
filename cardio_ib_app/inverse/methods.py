"""The table of reconstruction methods.

Each method is a module with a `Settings` dataclass, a slow `prepare(anatomy, leads, settings,
device, progress)` whose result is cached, and a quick `solve(prepared, anatomy, beat)`.
`estimate(prepared, anatomy, beat, time_ms)` is `solve` without the re-projected ECG, for studies.
One that learns from simulated beats also has `novelty(prepared, beat)`, for the trust check.
`fit` has `refine(prepared, beat, answer, progress)` in place of `solve`.
"""

from dataclasses import dataclass
from importlib import import_module
from types import ModuleType

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.errors import InputError


@dataclass(frozen=True)
class Method:
    label: str
    description: str
    module_name: str
    network: str | None = None
    """The network that it is, or starts from. That is trained once, and kept on disk."""
    simulates: bool = False
    """Whether `prepare` has a use for a GPU though it trains nothing."""

    @property
    def learned(self) -> bool:
        """Whether it is itself a network."""
        return self.module_name == "network.svs"

    @property
    def module(self) -> ModuleType:
        return import_module(f"cardio_ib_app.inverse.{self.module_name}")


def _network(name: str, label: str, description: str) -> Method:
    return Method(label, description, "network.svs", network=name)


DEFAULT_NETWORK = "svs"
METHODS = {
    "fit": Method(
        "Fitted simulation",
        "Starts from the network's answer, and adjusts a simulated beat until its ECG matches the "
        "measured one. It takes about ten seconds, and does best on real recordings.",
        "fit",
        network=DEFAULT_NETWORK,
    ),
    "svs": _network(
        "svs",
        "Network (svs)",
        "An LSTM network with an information bottleneck, trained on beats simulated in this "
        "anatomy.",
    ),
    "svs-deterministic": _network(
        "svs-deterministic",
        "svs, deterministic",
        "The same network with no bottleneck. It gives no uncertainty.",
    ),
    "svs-l": _network(
        "svs-l", "svs-L", "A network that reads the ECG through its LSTM's last hidden code alone."
    ),
    "svs-l-deterministic": _network(
        "svs-l-deterministic",
        "svs-L, deterministic",
        "svs-L with no bottleneck. It gives no uncertainty.",
    ),
    "greensite": Method(
        "Greensite",
        "A classical regularised inverse. It needs no training, and gives a smoother map.",
        "linear.greensite",
    ),
    "tikhonov": Method(
        "Tikhonov", "The plainest regularised inverse, with λ from the L-curve.", "linear.tikhonov"
    ),
    "nearest": Method(
        "Nearest simulation",
        "The mean of the simulated beats whose ECGs are most like this one. Simulating them takes "
        "about half a minute.",
        "nearest",
        simulates=True,
    ),
    "epicardial": Method(
        "Epicardial potentials",
        "Tikhonov's inverse for the potentials on the heart's surface, as clinical systems use. "
        "It gives no TMP and no scar.",
        "linear.epicardial",
    ),
}
DEFAULT_METHOD = "fit"


def find_method(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f"There is no method '{name}'. Choose from {', '.join(METHODS)}.")
    return METHODS[name]


def default_method(anatomy: Anatomy) -> str:
    """The one that does best on real recordings, of those that this anatomy allows."""
    given = anatomy.given_transfer
    return "epicardial" if given and given.kind == "potentials" else DEFAULT_METHOD
