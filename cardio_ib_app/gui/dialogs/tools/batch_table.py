"""A batch's summary.csv as a table, from which its cases open."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QDialogButtonBox, QWidget

from cardio_ib_app.analysis.summary import NOT_ASSESSED
from cardio_ib_app.gui.dialogs.tools.table_dialog import TableDialog
from cardio_ib_app.gui.state.tool_tasks import BatchResults
from cardio_ib_app.gui.state.wording import without_flags
from cardio_ib_app.gui.widgets.basic import label, show_text
from cardio_ib_app.render.wording import OF_TEMPLATE
from cardio_ib_app.signals.lead_names import counted

_SIZE_PX = (1300, 520)
_HEADINGS = {
    "ecg": "ECG",
    "status": "Status",
    "trust": "Trust",
    "ecg_correlation": "ECG r",
    "total_activation_ms": "Activation\ntime, ms",
    "scar_fraction": "Scar\nshare",
    "scar_found": "Scar\nfound",
    "scar_chance": "Chance\nof scar",
    "scar_segment": "Likeliest\nsegment",
    "rhythm": "Rhythm",
    "origin_region": "Origin\nregion",
    "origin_region_probability": "Its\nprobability",
    **{f"origin_{axis}_mm": f"Origin\n{axis}, mm" for axis in "xyz"},
    "origin_error_mm": "Origin\nerror, mm",
    "at_r_healthy": "Activation\nr",
    "at_error_ms": "Activation\nerror, ms",
    "dice": "Scar\nDice",
    "message": "Message",
}


def _cell(column: str, row: dict[str, str]) -> object:
    if column == "scar_found" and row.get("scar_status") == NOT_ASSESSED:
        return NOT_ASSESSED
    if not (text := row.get(column)):
        return None
    if column in ("ecg", "message"):
        return Path(text).name if column == "ecg" else without_flags(text)
    try:
        return float(text)
    except ValueError:
        return {"True": True, "False": False}.get(text, text)


def _heading(column: str, rows: list[dict[str, str]]) -> str:
    on_template = any(row.get("anatomy_is_template") == "True" for row in rows)
    suffix = f"\n{OF_TEMPLATE.strip()}" if on_template and column.endswith("_mm") else ""
    return _HEADINGS[column] + suffix


class BatchTable(TableDialog):
    def __init__(
        self, parent: QWidget, results: BatchResults, open_case: Callable[[Path], None]
    ) -> None:
        super().__init__(parent, "Batch results", _SIZE_PX, sortable=True)
        self._results, self._open_case, rows = results, open_case, results.rows
        failures = sum(row["status"] != "ok" for row in rows)
        methods = ", ".join(sorted({row.get("method", "") for row in rows} - {""}))
        self.heading.setText(str(results.folder))
        self.note.setText(
            f"{counted(len(rows), 'ECG')}{f' by {methods}' if methods else ''}; "
            f"{failures or 'none'} failed. Click a heading to sort, or double-click a row to open "
            "its case."
        )
        columns = [
            column for column in _HEADINGS if any(_cell(column, row) is not None for row in rows)
        ]
        self.table.fill(
            [_heading(column, rows) for column in columns],
            [[_cell(column, row) for column in columns] for row in rows],
        )
        self.message = label(wrap=True)
        self.column.insertWidget(self.column.indexOf(self.buttons), self.message)
        self.open_row = self.buttons.addButton("Open case", QDialogButtonBox.ButtonRole.ActionRole)
        self.open_row.setDefault(True)
        self.open_row.clicked.connect(lambda: self._open(self.table.currentIndex()))
        self.table.doubleClicked.connect(self._open)
        self.table.selectionModel().currentRowChanged.connect(self._show_row)
        self.table.model().modelReset.connect(self._show_row)
        self._show_row()

    def _row(self, index: QModelIndex) -> dict[str, str]:
        return self._results.rows[self.table.given_row(index)] if index.isValid() else {}

    def _show_row(self) -> None:
        row = self._row(self.table.currentIndex())
        role = "warning" if row.get("folder") else "problem"
        show_text(self.message, without_flags(row.get("message", "")), role)
        self.open_row.setEnabled(bool(row.get("folder")))

    def _open(self, index: QModelIndex) -> None:
        if name := self._row(index).get("folder"):
            self._open_case(self._results.folder / Path(name).name / "case.cib")
