"""A first look at an ECG file, with the questions that it leaves open."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QWidget

from cardio_ib_app.core.progress import Progress
from cardio_ib_app.gui.dialogs.preview import PreviewDialog
from cardio_ib_app.gui.state import tasks
from cardio_ib_app.gui.state.jobs import JobRunner
from cardio_ib_app.gui.state.requests import EcgFile
from cardio_ib_app.gui.state.wording import without_flags
from cardio_ib_app.gui.views.metrics_panel import Table
from cardio_ib_app.gui.widgets.basic import (
    ElidedLabel,
    SidePanel,
    choices,
    label,
    narrow_combo,
    select,
    show_text,
)
from cardio_ib_app.gui.widgets.fields import (
    FROM_FILE,
    ORIENTATIONS,
    UNITS,
    NumberField,
    TextField,
    names_in,
)
from cardio_ib_app.gui.widgets.layouts import Grow, vbox
from cardio_ib_app.gui.widgets.plots import Plot
from cardio_ib_app.gui.widgets.style import theme
from cardio_ib_app.render.wording import Reading
from cardio_ib_app.signals.lead_names import counted

if TYPE_CHECKING:
    from cardio_ib_app.files.ecg.preview import Preview

SIZE_PX = (1000, 640)
MOST_SHOWN = 12
UNSTATED = "not stated"


class StackedLeads(Plot):
    """Up to twelve leads, spread through the file, one above another on one scale."""

    def __init__(self) -> None:
        super().__init__()
        theme.changed.connect(self._colour_leads)

    def _colour_leads(self) -> None:
        for item in self.plotItem.items:
            item.setPen(pg.mkPen(theme.colours.measured))

    def show_preview(self, preview: "Preview") -> str:
        """Returns its caption."""
        count, samples = preview.values.shape
        rows = np.unique(np.linspace(0, count - 1, MOST_SHOWN).round().astype(int))
        values = np.ma.masked_invalid(preview.values[rows])
        spans = values.ptp(axis=1).filled(0)
        typical = float(np.median(spans))
        step = 1.1 * float(np.quantile(spans, 0.8)) or 1.0
        levels = -np.arange(len(rows))
        centred = (values - values.mean(axis=1, keepdims=True)).filled(np.nan)
        times = np.arange(samples) if preview.time_ms is None else preview.time_ms
        self.clear()
        self.add_curve(times, centred / step + levels[:, None], pg.mkPen(theme.colours.measured))
        self.box.setRange(xRange=times[[0, -1]], yRange=(levels[-1] - 1, 1), padding=0)
        names = [preview.labels[row][:12] for row in rows]
        self.getAxis("left").setTicks([list(zip(levels, names, strict=True))])
        self.name_axis("bottom", "Sample" if preview.time_ms is None else "Time, ms")
        shown = f"{len(rows)} of " if len(rows) < count else ""
        unit = "mV" if preview.is_in_mv else "in the file's own numbers"
        size = f"{typical:,.0f}" if typical >= 100 else f"{typical:.3g}"
        return f"{shown}{counted(count, 'lead')}. A typical one spans {size} {unit}."


class Field(QWidget):
    """One option, with the reason why it is asked for."""

    def __init__(self, title: str, editor: QWidget) -> None:
        super().__init__()
        self.was_asked = False
        self.reason = label(role="warning", wrap=True)
        self.setLayout(
            vbox(label(title), editor, self.reason, spacing_px=3, margins_px=(0, 2, 0, 2))
        )
        self.setFocusProxy(editor)

    def ask(self, reason: str | None) -> None:
        self.was_asked |= reason is not None
        # The first sentence gives the cause; the rest is what this field is for.
        self.reason.setText(
            re.split(r"(?<=\.) (?=Give|Choose|Say)", without_flags(reason or ""))[0]
        )
        self.reason.setVisible(reason is not None)


def _statements(preview: "Preview") -> list[Reading]:
    rate = UNSTATED if preview.rate_hz is None else f"{preview.rate_hz:g} Hz"
    facts = {
        "Format": preview.format_name,
        "Leads": f"{len(preview.labels):,}, {'named' if preview.leads else 'unnamed'}",
        "Samples": f"{preview.sample_count:,}",
        "Rate": rate,
        "Unit": (preview.unit or UNSTATED).replace("uV", "µV"),
    }
    return [Reading(name, value, "") for name, value in facts.items()]


class ImportDialog(PreviewDialog):
    enter_confirms = True

    def __init__(self, parent: QWidget, runner: JobRunner, file: EcgFile, overrule: bool) -> None:
        super().__init__(parent, runner, "Import an ECG", "Open", SIZE_PX)
        self._file = file
        self.variable = narrow_combo()
        self.variable.setEditable(True)
        self.variable.setEditText(file.variable or "")
        self.orientation = choices(ORIENTATIONS)
        select(self.orientation, file.orientation)
        self.rate = NumberField("", pattern=r"\d+[.,]?\d*")
        self.rate.set_value(file.rate_hz)
        self.unit = choices(UNITS)
        select(self.unit, file.unit)
        self.leads = TextField("")
        self.leads.setText(", ".join(file.leads or ()))
        self.fields = {
            "variable": Field("Variable", self.variable),
            "orientation": Field("Orientation", self.orientation),
            "rate": Field("Sampling rate, Hz", self.rate),
            "unit": Field("Unit", self.unit),
            "lead-names": Field("Lead names, in order, with commas between", self.leads),
        }
        self.overrule = QCheckBox("Show all options, to overrule the file")
        self.overrule.setChecked(overrule)
        self.name, self.stated = ElidedLabel("heading"), Table()
        self.plot, self.caption = StackedLeads(), label(role="muted")
        self.warnings = label(role="warning", wrap=True)
        self._lay_out()

        for changed in (
            self.variable.editTextChanged,
            self.rate.textChanged,
            self.leads.textChanged,
        ):
            changed.connect(self.update_soon)
        for combo in (self.orientation, self.unit):
            combo.currentIndexChanged.connect(self.update_soon)
        self.overrule.toggled.connect(self._show_fields)
        for field in self.fields.values():
            field.ask(None)
        self._show_fields()
        self.update_soon()

    def file(self) -> EcgFile:
        return replace(
            self._file,
            rate_hz=self.rate.value,
            unit=self.unit.currentData(),
            variable=self.variable.currentText().strip() or None,
            orientation=self.orientation.currentData(),
            leads=names_in(self.leads.text()) or None,
        )

    def preview_work(self) -> Callable[[Progress], Any]:
        return partial(tasks.preview, self.file())

    def show_preview(self, outcome: "Preview") -> None:
        self.name.setText(outcome.name)
        self.stated.fill(_statements(outcome))
        self.caption.setText(self.plot.show_preview(outcome))
        show_text(self.warnings, without_flags("\n".join(outcome.warnings)))
        self.rate.setPlaceholderText(f"{outcome.rate_hz:g}" if outcome.rate_hz else "Such as 500")
        self.leads.setPlaceholderText(", ".join(outcome.labels))
        asked = {question.option: question for question in outcome.unsettled}
        new = [self.fields[option] for option in asked if not self.fields[option].was_asked]
        for option, field in self.fields.items():
            field.ask(asked[option].message if option in asked else None)
        for option, combo in (("orientation", self.orientation), ("unit", self.unit)):
            if option in asked:
                combo.setItemText(0, "Choose…")
        self._offer(outcome, new)
        self._show_fields()
        if new and not self.rate.isModified():
            new[0].setFocus()
        left = f"{counted(len(asked), 'question')} left." if asked else "Ready to open."
        self.settle(not asked, left)

    def show_failure(self, error: Exception) -> None:
        self.plot.clear()
        self.caption.clear()
        # An answer may be the cause, so all must be within reach.
        self.overrule.setChecked(True)
        super().show_failure(error)

    def _offer(self, preview: "Preview", new: list[Field]) -> None:
        """The file's variables to choose from, and its lead names to correct."""
        with QSignalBlocker(self.variable), QSignalBlocker(self.leads):
            for question in preview.unsettled:
                if question.option == "variable" and not self.variable.count():
                    typed = self.variable.currentText()
                    self.variable.addItems(question.choices)
                    self.variable.setCurrentIndex(-1)
                    self.variable.setEditText(typed)
            if self.fields["lead-names"] in new and not self.leads.text():
                self.leads.setText(", ".join(preview.leads or ()))
                self.leads.setCursorPosition(0)
        if (edit := self.variable.lineEdit()) is not None:
            edit.setPlaceholderText("Choose…" if self.variable.count() else FROM_FILE)

    def _show_fields(self) -> None:
        for field in self.fields.values():
            field.setVisible(field.was_asked or self.overrule.isChecked())

    def _lay_out(self) -> None:
        side = SidePanel(310, margin_px=0)
        side.add_section(label("The file states", "heading"))
        side.column.addWidget(self.stated)
        side.add_section(label("Read it with", "heading"))
        for part in (*self.fields.values(), self.overrule):
            side.column.addWidget(part)
        side.column.addStretch()
        view = vbox(self.name, self.caption, Grow(self.plot), self.warnings, spacing_px=6)
        self.body.addWidget(side)
        self.body.addLayout(view, stretch=1)
