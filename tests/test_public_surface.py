"""The public API and the commands, against public_surface.txt."""

import inspect
import re
from dataclasses import is_dataclass
from pathlib import Path
from typing import get_args, get_type_hints

import numpy as np
import pytest
import typer

import cardio_ib_app as cib
from cardio_ib_app.anatomy.model import TEMPLATES
from cardio_ib_app.benchmarks.run import BENCHMARKS
from cardio_ib_app.cli.app import main
from cardio_ib_app.core.progress import Update
from cardio_ib_app.inverse.methods import METHODS
from cardio_ib_app.studies.runner.catalogue import STUDIES
from cardio_ib_app.workflows.export_options import Options

LISTING = Path(__file__).with_name("public_surface.txt")
MANUAL = Path(__file__).resolve().parents[1] / "docs" / "reference" / "python.md"


def call_entry(name, parameters):
    """What a caller must give, or may give by position, heads it. The options follow."""
    leading, options = [], []
    for each in parameters:
        has_default = each.default is not each.empty
        if each.kind is each.KEYWORD_ONLY and has_default:
            options.append(f"{each.name}=")
        else:
            default = ... if has_default else each.empty
            leading.append(each.replace(annotation=each.empty, default=default))
    return f"{name}{inspect.Signature(leading)}".replace("=Ellipsis", "="), options


def python_entries():
    for name in cib.__all__:
        public = getattr(cib, name)
        if isinstance(public, type) and issubclass(public, Exception):
            yield f"{name}, an exception", []
            continue
        parameters = [*inspect.signature(public).parameters.values()]
        if public is cib.export:
            # Its **options are the fields of Options.
            fields = inspect.signature(Options).parameters.values()
            parameters = [each for each in parameters if each.kind is not each.VAR_KEYWORD]
            parameters += [each.replace(kind=each.KEYWORD_ONLY) for each in fields]
        yield call_entry(name, parameters)


def usage(parameter):
    """As in "--window _ _", with "..." after one that may be repeated."""
    if parameter.param_type_name == "argument":
        word = parameter.name.upper() + "..." * (parameter.nargs == -1)
        return word if parameter.required else f"[{word}]"
    flag = "|".join([*parameter.opts, *parameter.secondary_opts])
    return flag + " _" * parameter.nargs * (not parameter.is_flag) + " ..." * parameter.multiple


def command_entries():
    apps = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(typer.Typer, "__call__", lambda app, *_, **__: apps.append(app))
        main(["--help"])
    for name, command in typer.main.get_command(*apps).commands.items():
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        flags = [each for each in command.params if each not in arguments]
        required = [*map(usage, arguments), *sorted(usage(each) for each in flags if each.required)]
        optional = [usage(each) for each in flags if not each.required]
        yield " ".join(["cardio-ib", name, *required]), optional


def choice_entries():
    tables = {
        "anatomies": TEMPLATES,
        "methods": METHODS,
        "studies": STUDIES,
        "benchmarks": BENCHMARKS,
    }
    for name, choices in tables.items():
        yield f"the {name}", [*choices]


def attribute_entries(case):
    """Those in the manual's table, each of which a real value must have."""
    values = {
        "case": case,
        "anatomy": case.anatomy,
        "anatomy.grid": case.anatomy.grid,
        "recording": case.recording,
        "result": case.result,
        "assessment": cib.assess(np.zeros((2, 4, 4)), np.ones((2, 4, 4)), 1),
        "update": Update("Starting", 0.0),
    }
    table = MANUAL.read_text("utf-8").partition("## Values")[2]
    for name, attributes in re.findall(r"^\| `([\w.]+)` \|[^|]*\|(.*)\|$", table, re.MULTILINE):
        documented = re.findall(r"`(\w+)`", attributes)
        assert [each for each in documented if not hasattr(values[name], each)] == []
        yield f"attributes of {name}", documented
    yield "keys of result.fields", [*case.result.fields]


def field_entries(name, kind):
    """Every field of a summary is public, and so is every field of its parts."""
    hints = get_type_hints(kind)
    yield f"attributes of {name}", [*hints]
    for field, hint in hints.items():
        for part in filter(is_dataclass, (hint, *get_args(hint))):
            yield from field_entries(f"{name}.{field}", part)


def listed_entries():
    blocks = re.findall(r"^([^#\s].*)((?:\n +.+)*)", LISTING.read_text("utf-8"), re.MULTILINE)
    return [(head, re.findall(r"\S.*", members)) for head, members in blocks]


def lines(entries):
    """Each heading, and each member after its heading."""
    return {
        line
        for head, members in entries
        for line in (head, *(f"{head}: {member}" for member in members))
    }


@pytest.fixture(scope="module")
def present(example_case):
    return lines(
        [
            *python_entries(),
            *attribute_entries(example_case),
            *field_entries("summary", type(cib.summarise_case(example_case))),
            *command_entries(),
            *choice_entries(),
        ]
    )


def test_nothing_that_is_listed_has_gone_or_changed(present):
    lost = sorted(lines(listed_entries()) - present)
    assert not lost, "Users rely on these, so restore them:\n" + "\n".join(lost)


def test_everything_that_is_public_is_listed(present):
    new = sorted(present - lines(listed_entries()))
    assert not new, f"If these are meant to be public, add them to {LISTING.name}:\n" + "\n".join(
        new
    )


@pytest.mark.parametrize(
    ("changed", "breaks"),
    [
        (lambda a, b, *, y=0, x=1, added=2: None, False),
        (lambda b, a, *, x=0, y=0: None, True),
        (lambda a, renamed, *, x=0, y=0: None, True),
        (lambda a, *, b, x=0, y=0: None, True),
        (lambda a, b, /, *, x=0, y=0: None, True),
        (lambda a, b, *, x=0: None, True),
        (lambda a, b, *, x=0, y: None, True),
        (lambda a, b, *, x=0, y=0, added: None, True),
    ],
)
def test_only_a_new_option_keeps_every_earlier_line(changed, breaks):
    before, after = (
        lines([call_entry("f", inspect.signature(function).parameters.values())])
        for function in (lambda a, b, *, x=0, y=0: None, changed)
    )
    assert bool(before - after) == breaks
