"""The table of reconstruction methods. Importing it loads none of their numerics."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from cardio_ib_app.core.errors import InputError
from cardio_ib_app.inverse.methods import fit, general, linear, nearest, network
from cardio_ib_app.inverse.methods.base import AnyMethod, Gives

if TYPE_CHECKING:
    from cardio_ib_app.anatomy.model import Anatomy

_TABLE: tuple[AnyMethod, ...] = (
    fit.Fit(),
    general.GeneralOrOwnNetwork(),
    network.DeterministicNetwork(),
    network.LastCodeNetwork(),
    network.DeterministicLastCodeNetwork(),
    linear.Greensite(),
    linear.Tikhonov(),
    nearest.Nearest(),
    linear.Epicardial(),
)
METHODS = {method.name: method for method in _TABLE}
"""Each method has its default settings here. The first that suits an anatomy is its default."""

DEFAULT_METHOD = _TABLE[0].name
NETWORKS = tuple(method.name for method in _TABLE if method.network == method.name)
"""`train` can make a model of each of these."""
DEFAULT_NETWORK = NETWORKS[0]

_SETTING_WORDS = {
    "strength": "λ or order",
    "order": "λ or order",
    "known": "known rhythm, pacing site or scar",
}


def find_method(name: str, **settings: Any) -> AnyMethod:
    """Returns the method with these settings. Those that are None keep their defaults."""
    if name not in METHODS:
        raise InputError(f"There is no method '{name}'. Choose from {', '.join(METHODS)}.")
    given = {setting: value for setting, value in settings.items() if value is not None}
    for setting in given:
        if not METHODS[name].has_setting(setting):
            others = sorted(method.name for method in _TABLE if method.has_setting(setting))
            raise InputError(
                f"{name} has no {_SETTING_WORDS.get(setting, setting)} to set. Leave that out, or "
                f"choose {' or '.join(others)}."
            )
    return replace(METHODS[name], **given)


def methods_giving(wanted: Gives) -> list[str]:
    return [name for name, method in METHODS.items() if wanted in method.gives]


def default_method(anatomy: "Anatomy") -> str:
    """Returns the method that does best on real recordings, of those that suit this anatomy."""
    return next(name for name, method in METHODS.items() if method.suits(anatomy))
