"""Tables of results, which can be sorted and copied."""

import csv
import html
import io
import math
from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QDialogButtonBox,
    QPushButton,
    QTableView,
    QVBoxLayout,
    QWidget,
)

from cardio_ib_app.files.results import as_text
from cardio_ib_app.gui.widgets import ElidedLabel, label

Role = Qt.ItemDataRole
Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_WIDEST_PX = 260
_MARK_PX = 14
_MARKS = {Qt.SortOrder.AscendingOrder: " ▴", Qt.SortOrder.DescendingOrder: " ▾"}
_SCREEN_MARGIN_PX = QSize(40, 70)


def written(value: object) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(written, value)) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return (f"{value:z,.0f}" if abs(value) >= 1000 else f"{value:z.3g}").replace("-", "−")
    return "–" if value is None else f"{value:,}" if isinstance(value, int) else str(value)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _decimals(column: Sequence[Any]) -> int:
    """One count for a column, so that its points line up."""
    largest = max((abs(it) for it in column if _is_number(it) and math.isfinite(it)), default=0)
    return 3 if largest < 2 else 2 if largest < 20 else 1 if largest < 1000 else 0


def _copied(value: object) -> str:
    """Numbers in full, and text that a spreadsheet cannot take for a formula."""
    if value is None or _is_number(value):
        return "" if value is None else str(value)
    return str(as_text(written(value)))


class _Rows(QAbstractTableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.headings: Sequence[str] = ()
        self.rows: Sequence[Sequence[object]] = ()
        self.order: list[int] = []
        self.numeric: list[bool] = []
        self.decimals: list[int] = []
        self.marks: dict[int, str] = {}

    def rowCount(self, parent: Index = _ROOT) -> int:  # noqa: N802
        return len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:  # noqa: N802
        return len(self.headings)

    def data(self, index: Index, role: int = Role.DisplayRole) -> object:
        if role == Role.TextAlignmentRole:
            return self._alignment(index.column())
        if role not in (Role.DisplayRole, Role.ToolTipRole):
            return None
        value = self.rows[self.order[index.row()]][index.column()]
        text = written(value)
        if self.decimals and isinstance(value, float):
            text = f"{value:z,.{self.decimals[index.column()]}f}".replace("-", "−")
        return text if role == Role.DisplayRole else f"<p>{html.escape(text)}</p>"

    def headerData(  # noqa: N802
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> object:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.headings):
            return None
        if role == Role.TextAlignmentRole:
            return self._alignment(section)
        # Qt's own mark of the sorted column would lie over a heading that is set to the right.
        marked = self.headings[section] + self.marks.get(section, "")
        return marked if role == Role.DisplayRole else None

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        """Empty cells come last either way."""
        if not 0 <= column < len(self.headings):
            return
        cells: list[Any] = [row[column] for row in self.rows]
        self.beginResetModel()
        self.marks = {column: _MARKS[order]}
        self.order = sorted(
            (row for row in self.order if cells[row] is not None),
            key=lambda row: cells[row] if self.numeric[column] else written(cells[row]).casefold(),
            reverse=order == Qt.SortOrder.DescendingOrder,
        ) + [row for row in self.order if cells[row] is None]
        self.endResetModel()

    def _alignment(self, column: int) -> Qt.AlignmentFlag:
        side = Qt.AlignmentFlag.AlignRight if self.numeric[column] else Qt.AlignmentFlag.AlignLeft
        return side | Qt.AlignmentFlag.AlignVCenter


class ResultTable(QTableView):
    def __init__(self, sortable: bool = False) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setAlternatingRowColors(True)
        self.setStyleSheet("QTableView::item { padding: 0 4px; }")
        self._rows = _Rows(self)
        self.setModel(self._rows)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        header = self.horizontalHeader()
        header.setStretchLastSection(True)
        header.setHighlightSections(False)
        header.setResizeContentsPrecision(50)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(sortable)
        header.setSortIndicatorShown(False)

    def fill(self, headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
        model = self._rows
        model.beginResetModel()
        model.headings, model.rows, model.order = headings, rows, list(range(len(rows)))
        model.numeric = [
            all(row[column] is None or _is_number(row[column]) for row in rows)
            for column in range(len(headings))
        ]
        # Only a table that can be sorted has one quantity in each column.
        columns = zip(*rows, strict=True) if self.isSortingEnabled() else ()
        model.decimals, model.marks = [*map(_decimals, columns)], {}
        model.endResetModel()
        header = self.horizontalHeader()
        for column in range(len(headings)):
            if header.sectionResizeMode(column) != header.ResizeMode.Stretch:
                width_px = max(self.sizeHintForColumn(column), header.sectionSizeHint(column))
                # The last takes whatever room is left.
                most_px = _WIDEST_PX if column < len(headings) - 1 else _WIDEST_PX // 2
                self.setColumnWidth(column, min(width_px + _MARK_PX, most_px))

    def given_row(self, index: QModelIndex) -> int:
        """Its number before any sorting."""
        return self._rows.order[index.row()]

    def as_text(self) -> str:
        text, model = io.StringIO(), self._rows
        headings = [heading.replace("\n", " ") for heading in model.headings]
        rows = [headings, *(model.rows[row] for row in model.order)]
        csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
            map(_copied, row) for row in rows
        )
        return text.getvalue()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            QApplication.clipboard().setText(self.as_text())
        else:
            super().keyPressEvent(event)


class TableDialog(QDialog):
    """It stays beside the window, which can be used meanwhile."""

    def __init__(
        self, parent: QWidget, title: str, size_px: tuple[int, int], sortable: bool = False
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(QSize(*size_px).boundedTo(parent.screen().availableSize() - _SCREEN_MARGIN_PX))
        self.heading, self.note = ElidedLabel("heading"), label(role="muted", wrap=True)
        self.table = ResultTable(sortable)
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self.buttons.rejected.connect(self.reject)
        self.copy = self.buttons.addButton("Copy", QDialogButtonBox.ButtonRole.ActionRole)
        self.copy.setToolTip("Copy the table, to paste into a spreadsheet")
        self.copy.clicked.connect(lambda: QApplication.clipboard().setText(self.as_text()))
        for button in self.buttons.findChildren(QPushButton):
            button.setAutoDefault(False)
        self.column = QVBoxLayout(self)
        self.column.setContentsMargins(16, 16, 16, 16)
        self.column.setSpacing(10)
        self.column.addWidget(self.heading)
        self.column.addWidget(self.note)
        self.column.addWidget(self.table, stretch=1)
        self.column.addWidget(self.buttons)

    def as_text(self) -> str:
        return self.table.as_text()


def show_figures(parent: QWidget, title: str, note: str, figures: Mapping[str, object]) -> None:
    height_px = min(180 + 25 * len(figures), 640)
    dialog = TableDialog(parent, title, (440, height_px))
    dialog.heading.setText(title)
    dialog.note.setText(note)
    dialog.table.fill(("Figure", "Value"), list(figures.items()))
    dialog.show()
