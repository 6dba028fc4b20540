"""A first look at an ECG file, with the questions that it leaves open."""

import re
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QFormLayout, QWidget

from cardio_ib_app.core.progress import Progress
from cardio_ib_app.gui.dialogs.preview import PreviewDialog
from cardio_ib_app.gui.state import tasks
from cardio_ib_app.gui.state.jobs import JobRunner
from cardio_ib_app.gui.state.requests import FROM_FILE, EcgFile
from cardio_ib_app.gui.state.wording import without_flags
from cardio_ib_app.gui.widgets.basic import ElidedLabel, FigureTable, SidePanel, label, show_text
from cardio_ib_app.gui.widgets.editors import OpenChoice
from cardio_ib_app.gui.widgets.forms import SettingsForm
from cardio_ib_app.gui.widgets.layouts import Grow, extend, vbox
from cardio_ib_app.gui.widgets.trace_plot import TracePlot
from cardio_ib_app.gui.widgets.track_layouts import Stacked, TrackLayout
from cardio_ib_app.gui.widgets.tracks import Trace, Track, time_range_ms
from cardio_ib_app.render.wording import Reading
from cardio_ib_app.signals.lead_names import counted

if TYPE_CHECKING:
    from cardio_ib_app.files.ecg.preview import Preview

SIZE_PX = (1000, 640)
MOST_SHOWN = 12
UNSTATED = "not stated"
_FIELDS = {
    "variable": "variable",
    "orientation": "orientation",
    "rate": "rate_hz",
    "unit": "unit",
    "lead-names": "leads",
}
"""The field of `EcgFile` for each option that a reader may ask about."""


def _plot_leads(plot: TracePlot, preview: "Preview") -> str:
    """Stacks up to twelve leads, from throughout the file, on one scale. Returns the caption."""
    count, samples = preview.values.shape
    rows = np.unique(np.linspace(0, count - 1, MOST_SHOWN).round().astype(int))
    values = np.ma.masked_invalid(preview.values[rows])
    ranges = values.ptp(axis=1).filled(0)
    typical, half_pitch = float(np.median(ranges)), 0.55 * float(np.quantile(ranges, 0.8)) or 1.0
    centred = (values - values.mean(axis=1, keepdims=True)).filled(np.nan)
    times = np.arange(samples) if preview.time_ms is None else preview.time_ms
    limits = time_range_ms(times), (-half_pitch, half_pitch)
    tracks = [
        Track(preview.labels[row][:12], [Trace(times, lead)], *limits)
        for row, lead in zip(rows, centred, strict=True)
    ]
    time_title = "Sample" if preview.time_ms is None else "Time, ms"
    plot.show_tracks(tracks, Stacked(len(rows), time_title))
    shown = f"{len(rows)} of " if len(rows) < count else ""
    unit = "mV" if preview.is_in_mv else "in the file's own numbers"
    size = f"{typical:,.0f}" if typical >= 100 else f"{typical:.3g}"
    return f"{shown}{counted(count, 'lead')}. A typical one spans {size} {unit}."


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
        self._path, self._asked = file.path, set[str]()
        self.form = form = SettingsForm(EcgFile, editors={"variable": OpenChoice()}, spacing_px=5)
        form.rows.setRowWrapPolicy(QFormLayout.RowWrapPolicy.WrapAllRows)
        form.write(file)
        self._reasons = {name: label(role="warning", wrap=True) for name in _FIELDS.values()}
        for name, reason in self._reasons.items():
            reason.setContentsMargins(0, 0, 0, 6)
            form.rows.insertRow(form.row_of(name) + 1, reason)
        self.overrule = QCheckBox("Show all options, to overrule the file")
        self.overrule.setChecked(overrule)
        self.name, self.stated = ElidedLabel("heading"), FigureTable()
        self.plot, self.caption = TracePlot(TrackLayout()), label(role="muted")
        self.warnings = label(role="warning", wrap=True)
        side = SidePanel(310, margin_px=0)
        side.add_section("The file states", self.stated)
        side.add_section("Read it with", form, self.overrule, Grow())
        view = vbox(self.name, self.caption, Grow(self.plot), self.warnings, spacing_px=6)
        extend(self.body, (side, Grow(view)))

        form.edited.connect(self.update_soon)
        self.overrule.toggled.connect(self._show_fields)
        self._show_fields()
        self.update_soon()

    def file(self) -> EcgFile:
        return self.form.read(path=self._path)

    def preview_work(self) -> Callable[[Progress], Any]:
        return partial(tasks.preview, self.file())

    def show_preview(self, outcome: "Preview") -> None:
        form = self.form
        self.name.setText(outcome.name)
        self.stated.fill(_statements(outcome))
        self.caption.setText(_plot_leads(self.plot, outcome))
        show_text(self.warnings, without_flags("\n".join(outcome.warnings)))
        rate = f"{outcome.rate_hz:g}" if outcome.rate_hz else "Such as 500"
        form["rate_hz"].setPlaceholderText(rate)
        form["leads"].setPlaceholderText(", ".join(outcome.labels))
        questions = {_FIELDS[question.option]: question for question in outcome.unsettled}
        new = [name for name in questions if name not in self._asked]
        self._asked.update(new)
        for name, reason in self._reasons.items():
            message = without_flags(questions[name].message) if name in questions else ""
            # The first sentence gives the cause; the rest is what the field is for.
            reason.setText(re.split(r"(?<=\.) (?=Give|Choose|Say)", message)[0])
        with QSignalBlocker(form):
            for name in {"orientation", "unit"} & questions.keys():
                form[name].setItemText(0, "Choose…")
            if "variable" in questions and not form["variable"].count():
                form["variable"].offer(dict.fromkeys(questions["variable"].choices))
            if "leads" in new and not form["leads"].text():
                form["leads"].write(tuple(outcome.leads or ()))
                form["leads"].setCursorPosition(0)
        variable = form["variable"]
        variable.lineEdit().setPlaceholderText("Choose…" if variable.count() else FROM_FILE)
        self._show_fields()
        if new and not form["rate_hz"].isModified():
            form[new[0]].setFocus()
        left = f"{counted(len(questions), 'question')} left." if questions else "Ready to open."
        self.settle(not questions, left)

    def show_failure(self, error: Exception) -> None:
        self.plot.show_tracks([])
        self.caption.clear()
        # An answer may be the cause, so all must be within reach.
        self.overrule.setChecked(True)
        super().show_failure(error)

    def _show_fields(self) -> None:
        rows = self.form.rows
        for name, reason in self._reasons.items():
            is_shown = name in self._asked or self.overrule.isChecked()
            rows.setRowVisible(self.form.row_of(name), is_shown)
            rows.setRowVisible(reason, bool(reason.text()))
