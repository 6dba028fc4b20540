"""Many ECGs into a folder of results, and the table of that folder."""

import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QFileDialog, QSpinBox, QWidget

from cardio_ib_app.gui.dialogs.questions import FileChooser
from cardio_ib_app.gui.dialogs.tools.batch_table import BatchTable
from cardio_ib_app.gui.state import tool_tasks as work
from cardio_ib_app.gui.state.jobs import JobRunner, Lane
from cardio_ib_app.gui.state.requests import BatchRequest
from cardio_ib_app.gui.state.session import Session
from cardio_ib_app.gui.widgets.basic import choices, select
from cardio_ib_app.gui.widgets.fields import (
    METHOD_NAMES,
    NumberField,
    ReadingFields,
    SpanField,
    TextField,
    in_a_grid,
    names_in,
    step_boxes,
)
from cardio_ib_app.gui.widgets.file_fields import ECG_FILTER, MODEL_FILTER, FileRow, PiecesRow
from cardio_ib_app.gui.widgets.forms import FoldingForm
from cardio_ib_app.inverse.methods import METHODS
from cardio_ib_app.signals.preparation import DOMINANT, ECTOPIC, Preparation

if TYPE_CHECKING:
    from cardio_ib_app.gui.dialogs.prompts import Prompts

_WITH_ONE_STRENGTH = ("epicardial", "tikhonov")
_ORDERS = {
    "The method's own": None,
    "0: the solution": 0,
    "1: its gradient": 1,
    "2: its Laplacian": 2,
}
_BEATS = {"The dominant shape": DOMINANT, "The commonest ectopic shape": ECTOPIC} | {
    f"Shape {number}": str(number) for number in range(2, 10)
}


def reconstruct_many(
    window: QWidget, session: Session, runner: JobRunner, prompts: "Prompts"
) -> None:
    anatomy = prompts.commands.anatomy

    def accepted() -> None:
        request = dialog.request(session.device)
        prompts.commands.start(
            f"Batch into {request.folder.name}",
            Lane.LONG,
            partial(work.batch, anatomy, request),
            partial(_show, window, prompts),
        )

    dialog = BatchDialog(
        window, prompts.files, anatomy if isinstance(anatomy, str) else anatomy.name
    )
    dialog.ecgs.set_paths(*session.other_recordings)
    dialog.model.set_paths(session.model)
    select(dialog.method, session.method)
    dialog.accepted.connect(accepted)
    dialog.open()


def open_batch(window: QWidget, session: Session, runner: JobRunner, prompts: "Prompts") -> None:
    """The table of an earlier batch, or of one that was cancelled."""

    def chosen(folder: Path) -> None:
        read, show = partial(work.read_batch, folder), partial(_show, window, prompts)
        prompts.commands.start("Reading the summary", Lane.INTERACTIVE, read, show)

    title = "Open a batch's folder of results"
    prompts.files.existing(window, title, "", chosen, QFileDialog.FileMode.Directory)


def _show(window: QWidget, prompts: "Prompts", results: work.BatchResults) -> None:
    BatchTable(window, results, prompts.open_path).show()


class BatchDialog(FoldingForm):
    def __init__(self, parent: QWidget, chooser: FileChooser, anatomy_name: str) -> None:
        introduction = (
            f"Each ECG is reconstructed on the open anatomy ({anatomy_name}), and gets a folder of "
            "results, beside any that are there already. You can go on working meanwhile."
        )
        super().__init__(parent, "Reconstruct many ECGs", introduction, "Start")
        self.ecgs = PiecesRow(chooser, "Choose the ECGs", ECG_FILTER, "Choose one or more")
        self.folder = FileRow(
            chooser, "Choose the results' folder", "", QFileDialog.FileMode.Directory, "Choose one"
        )
        self.method = choices(METHOD_NAMES)
        self.model = FileRow(chooser, "Choose a model", MODEL_FILTER, without="Automatic")
        self.strength, self.order = NumberField("From each ECG's L-curve"), choices(_ORDERS)
        self.truth = PiecesRow(chooser, "Choose sites, times, electrograms or scar", "", "None")
        self.reading, self.beat = ReadingFields(), choices(_BEATS)
        self.steps = step_boxes()
        self.left_out = TextField("None, or such as V3, 193-512")
        self.qrs, self.baseline = SpanField(), SpanField()
        self.workers = QSpinBox(maximum=256)
        self.workers.setSpecialValueText("Automatic")
        self.workers.setToolTip("Automatic takes one for each core, up to 8, from 32 ECGs on")
        self.scheduler = TextField("None, or such as tcp://host:8786")
        self.lay_out(
            {
                "ECGs": self.ecgs,
                "Into the folder": self.folder,
                "Method": self.method,
                "Model": self.model,
                "λ": self.strength,
                "Order": self.order,
                "Truth": self.truth,
            },
            {
                "Reading": self.reading.rows,
                "Beat": {
                    "Beat": self.beat,
                    "Steps": in_a_grid(self.steps.values(), 2),
                    "Leads to leave out": self.left_out,
                    "QRS": self.qrs,
                    "Baseline": self.baseline,
                },
                "Workers": {"Processes": self.workers, "Dask scheduler": self.scheduler},
            },
            width_px=600,
        )

    def refresh(self) -> bool:
        method = self.method.currentData()
        self.rows.setRowVisible(self.model, METHODS[method].network is not None)
        for field in (self.strength, self.order):
            field.setEnabled(method in _WITH_ONE_STRENGTH)
            self.rows.setRowVisible(field, method in _WITH_ONE_STRENGTH)
        return bool(self.ecgs.paths and self.folder.paths)

    def request(self, device: str) -> BatchRequest:
        method, reading = self.method.currentData(), self.reading.options()
        switches: dict[str, Any] = {field: box.isChecked() for field, box in self.steps.items()}
        preparation = Preparation(
            window_ms=reading["window_ms"],
            beat=self.beat.currentData(),
            left_out=_with_ranges(names_in(self.left_out.text())),
            qrs_ms=self.qrs.span_ms,
            baseline_ms=self.baseline.span_ms,
            **switches,
        )
        chosen = {"strength": self.strength.value, "order": self.order.currentData()}
        return BatchRequest(
            ecgs=self.ecgs.paths,
            folder=self.folder.paths[0],
            method=method,
            model=self.model.chosen if METHODS[method].network else None,
            choices=chosen if method in _WITH_ONE_STRENGTH else {},
            truth=self.truth.paths,
            reading=reading,
            preparation=preparation,
            device=device,
            workers=self.workers.value() or None,
            scheduler=self.scheduler.typed,
        )


def _with_ranges(names: tuple[str, ...]) -> tuple[str, ...]:
    spelt: list[str] = []
    for name in names:
        ends = re.fullmatch(r"(\d{1,4})-(\d{1,4})", name)
        numbers = range(int(ends[1]), int(ends[2]) + 1) if ends else ()
        spelt += map(str, numbers) if numbers else [name]
    return tuple(spelt)
