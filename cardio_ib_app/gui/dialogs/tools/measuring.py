"""Scoring a generative model on two stacks of images, and running the benchmarks."""

import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

from PySide6.QtWidgets import QWidget

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.benchmarks.run import BENCHMARKS, BenchmarkOptions
from cardio_ib_app.gui.dialogs.base import SettingsDialog
from cardio_ib_app.gui.dialogs.prompts import Prompts
from cardio_ib_app.gui.dialogs.tools.table_dialog import show_figures
from cardio_ib_app.gui.state import tool_tasks as tasks
from cardio_ib_app.gui.state.fields import (
    ECG_FILTER,
    LEAD_SETS,
    METHOD_NAMES,
    MODEL,
    TEMPLATE_NAMES,
    Field,
    file_filter,
)
from cardio_ib_app.gui.state.jobs import Lane
from cardio_ib_app.gui.widgets.basic import label
from cardio_ib_app.gui.widgets.editors import Choice
from cardio_ib_app.gui.widgets.forms import SettingsForm
from cardio_ib_app.gui.widgets.questions import FileChooser
from cardio_ib_app.inverse.methods import METHODS

_stack = partial(
    Field, absent="Choose a .npy file", files=file_filter("Stacks of images", [".npy"])
)
_BENCHMARK_FIELDS = {
    "method": Field("Method", absent="The benchmark's own", choices=METHOD_NAMES),
    "model": MODEL,
    "leads": Field("Leads", absent="The vest, if there is one", choices=LEAD_SETS),
    "ecg": Field("ECG", "Choose an ECG", absent="A simulated beat", files=ECG_FILTER),
}


def _whole_numbers(text: str) -> list[int]:
    return [int(word) for word in re.findall(r"\d+", text)]


def _pairs(text: str) -> list[tuple[int, int]]:
    ends = _whole_numbers(text)
    return list(zip(ends[::2], ends[1::2], strict=True))


@dataclass(frozen=True)
class StackRequest:
    """The arguments of `assess`."""

    training: Annotated[Path, _stack("Training", "Choose the training images")]
    syntheses: Annotated[Path, _stack("Syntheses", "Choose the syntheses")]
    radius: Annotated[float, Field("Shuffle radius", unit="pixels", limits=(0, 50), decimals=1)] = 2
    crop: Annotated[
        list[tuple[int, int]] | None,
        Field(
            "Crop each axis to",
            absent="None, or such as 8:56, 0:64",
            pattern=r"\d+:\d+([ ,;]+\d+:\d+)*",
            parse=_pairs,
            tab="Images",
        ),
    ] = None
    resize: Annotated[
        list[int] | None,
        Field(
            "Then resize to",
            absent="None, or such as 32x32",
            pattern=r"\d+([ ,;xX×]+\d+)*",
            parse=_whole_numbers,
            tab="Images",
        ),
    ] = None


def assess_stacks(prompts: Prompts) -> None:
    def accepted() -> None:
        request = form.read()
        note = (
            f"{request.syntheses.name} against {request.training.name}, at a shuffle radius "
            f"of {request.radius:g} pixels. Lower is better for both S and G."
        )
        work = partial(tasks.assess, vars(request))
        show = partial(show_figures, prompts.window, "Specificity and generalisation", note)
        prompts.commands.start("Assessing the images", Lane.LONG, work, show)

    introduction = (
        "Scores any generative model by the shuffle distance between its training images and "
        "its syntheses. Each file is a stack of 2-D or 3-D images, counted by its first axis."
    )
    title, form = "Assess two stacks of images", SettingsForm(StackRequest, chooser=prompts.files)
    dialog = SettingsDialog(prompts.window, title, introduction, "Assess", form)
    dialog.accepted.connect(accepted)
    dialog.open()


def run_benchmark(prompts: Prompts) -> None:
    def accepted() -> None:
        name, chosen = dialog.name.read(), dialog.form.read(device=prompts.session.device)
        title = f"Benchmark: {name}"
        work = partial(tasks.benchmark, name, dialog.anatomy.read() or open_anatomy, chosen)
        show = partial(show_figures, prompts.window, title, BENCHMARKS[name].description)
        # Playback would take a core from what is being timed.
        prompts.session.playhead.set_playing(False)
        prompts.commands.start(title, Lane.LONG, work, show)

    open_anatomy = prompts.commands.anatomy
    dialog = BenchDialog(prompts.window, prompts.files, isinstance(open_anatomy, Anatomy))
    dialog.accepted.connect(accepted)
    dialog.open()


class BenchDialog(SettingsDialog):
    def __init__(self, parent: QWidget, chooser: FileChooser, has_anatomy: bool) -> None:
        introduction = (
            "Measures speed, memory or accuracy on this machine, in a process of its own. Other "
            "work meanwhile will slow what it times."
        )
        form = SettingsForm(BenchmarkOptions, _BENCHMARK_FIELDS, chooser)
        super().__init__(parent, "Run a benchmark", introduction, "Run", form)
        self.name = Choice({name.replace("-", " ").capitalize(): name for name in BENCHMARKS})
        self.description = label(role="muted", wrap=True)
        opened = {"The anatomy that is open": None} if has_anatomy else {}
        self.anatomy = Choice({**TEMPLATE_NAMES, **opened})
        form.rows.insertRow(0, "Benchmark", self.name)
        form.rows.insertRow(1, "Anatomy", self.anatomy)
        self.column.insertWidget(2, self.description)
        self.name.edited.connect(self.follow_form)

    def refresh(self) -> bool:
        benchmark = BENCHMARKS[self.name.read()]
        self.description.setText(benchmark.description)
        self.form["method"].setItemText(0, f"Its own: {METHODS[benchmark.method].label}")
        self.form.rows.setRowVisible(self.anatomy, "anatomy" in benchmark.takes)
        self.form.show_fields(**{name: name in benchmark.takes for name in _BENCHMARK_FIELDS})
        return True
