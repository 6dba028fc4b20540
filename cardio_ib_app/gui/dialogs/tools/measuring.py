"""Scoring a generative model on two stacks of images, and the benchmarks."""

import re
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QLineEdit, QWidget

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.benchmarks.run import BENCHMARKS, Choices
from cardio_ib_app.gui.dialogs.questions import FileChooser, file_filter
from cardio_ib_app.gui.dialogs.tools.table_dialog import show_figures
from cardio_ib_app.gui.state import tool_tasks as work
from cardio_ib_app.gui.state.jobs import JobRunner, Lane
from cardio_ib_app.gui.state.session import Session
from cardio_ib_app.gui.widgets.basic import choices, label
from cardio_ib_app.gui.widgets.fields import (
    LEAD_SETS,
    METHOD_NAMES,
    TEMPLATE_NAMES,
    TextField,
    spin,
)
from cardio_ib_app.gui.widgets.file_fields import ECG_FILTER, MODEL_FILTER, FileRow
from cardio_ib_app.gui.widgets.forms import FoldingForm
from cardio_ib_app.inverse.methods import METHODS

if TYPE_CHECKING:
    from cardio_ib_app.gui.dialogs.prompts import Prompts

_STACKS = file_filter("Stacks of images", (".npy",))


def assess_stacks(window: QWidget, session: Session, runner: JobRunner, prompts: "Prompts") -> None:
    def accepted() -> None:
        options = dialog.options()
        note = (
            f"{options['syntheses'].name} against {options['training'].name}, at a shuffle radius "
            f"of {options['radius']:g} pixels. Lower is better for both S and G."
        )
        show = partial(show_figures, window, "Specificity and generalisation", note)
        prompts.commands.start(
            "Assessing the images", Lane.LONG, partial(work.assess, options), show
        )

    dialog = AssessDialog(window, prompts.files)
    dialog.accepted.connect(accepted)
    dialog.open()


def run_benchmark(window: QWidget, session: Session, runner: JobRunner, prompts: "Prompts") -> None:
    def accepted() -> None:
        name, chosen = dialog.name.currentData(), dialog.chosen(session.device)
        title = f"Benchmark: {name}"
        measure = partial(work.benchmark, name, dialog.anatomy.currentData() or own, chosen)
        show = partial(show_figures, window, title, BENCHMARKS[name].description)
        # Playback would take a core from what is being timed.
        session.playhead.set_playing(False)
        prompts.commands.start(title, Lane.LONG, measure, show)

    own = prompts.commands.anatomy
    dialog = BenchDialog(window, prompts.files, isinstance(own, Anatomy))
    dialog.accepted.connect(accepted)
    dialog.open()


def _whole_numbers(field: QLineEdit) -> list[int]:
    return [int(word) for word in re.findall(r"\d+", field.text())]


class AssessDialog(FoldingForm):
    def __init__(self, parent: QWidget, chooser: FileChooser) -> None:
        introduction = (
            "Scores any generative model by the shuffle distance between its training images and "
            "its syntheses. Each file is a stack of 2-D or 3-D images, counted by its first axis."
        )
        super().__init__(parent, "Assess two stacks of images", introduction, "Assess")
        self.training, self.syntheses = (
            FileRow(chooser, f"Choose the {name}", _STACKS, without="Choose a .npy file")
            for name in ("training images", "syntheses")
        )
        self.radius = spin((0, 50), " pixels", 2, decimals=1)
        self.crop = TextField("None, or such as 8:56, 0:64", r"\d+:\d+([ ,;]+\d+:\d+)*")
        self.sizes = TextField("None, or such as 32x32", r"\d+([ ,;xX×]+\d+)*")
        self.lay_out(
            {"Training": self.training, "Syntheses": self.syntheses, "Shuffle radius": self.radius},
            {"Images": {"Crop each axis to": self.crop, "Then resize to": self.sizes}},
        )

    def refresh(self) -> bool:
        return bool(self.training.paths and self.syntheses.paths)

    def options(self) -> dict[str, Any]:
        ends = _whole_numbers(self.crop)
        return {
            "training": self.training.chosen,
            "syntheses": self.syntheses.chosen,
            "radius": self.radius.value(),
            "crop": list(zip(ends[::2], ends[1::2], strict=True)) or None,
            "resize": _whole_numbers(self.sizes) or None,
        }


class BenchDialog(FoldingForm):
    def __init__(self, parent: QWidget, chooser: FileChooser, has_anatomy: bool) -> None:
        introduction = (
            "Measures speed, memory or accuracy on this machine, in a process of its own. Other "
            "work meanwhile will slow what it times."
        )
        super().__init__(parent, "Run a benchmark", introduction, "Run")
        self.name = choices({name.replace("-", " ").capitalize(): name for name in BENCHMARKS})
        self.description = label(role="muted", wrap=True)
        opened = {"The anatomy that is open": None} if has_anatomy else {}
        self.anatomy = choices({**TEMPLATE_NAMES, **opened})
        self.method = choices({"The benchmark's own": None, **METHOD_NAMES})
        self.model = FileRow(chooser, "Choose a model", MODEL_FILTER, without="Automatic")
        self.leads = choices({"The vest, if there is one": None, **LEAD_SETS})
        self.ecg = FileRow(chooser, "Choose an ECG", ECG_FILTER, without="A simulated beat")
        self._fields: dict[str, QWidget] = {
            "Anatomy": self.anatomy,
            "Method": self.method,
            "Model": self.model,
            "Leads": self.leads,
            "ECG": self.ecg,
        }
        self.lay_out({"Benchmark": self.name, " ": self.description, **self._fields}, {})

    def refresh(self) -> bool:
        benchmark = BENCHMARKS[self.name.currentData()]
        self.description.setText(benchmark.description)
        self.method.setItemText(0, f"Its own: {METHODS[benchmark.method].label}")
        for title, field in self._fields.items():
            self.rows.setRowVisible(field, title.lower() in benchmark.takes)
        return True

    def chosen(self, device: str) -> Choices:
        method, leads = self.method.currentData(), self.leads.currentData()
        return Choices(self.ecg.chosen, method, self.model.chosen, leads, device)
