"""Read-only tables, which can be sorted and copied."""

import csv
import io
import math
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QTableView

from cardio_ib_app.files.export.results import as_text
from cardio_ib_app.gui.widgets.basic import tooltip_html
from cardio_ib_app.render.maps.comparison_table import Cell

Role, Align = Qt.ItemDataRole, Qt.AlignmentFlag
Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_MARKS = {Qt.SortOrder.AscendingOrder: " ▴", Qt.SortOrder.DescendingOrder: " ▾"}
_ROOM_PX = 22
_MOST_MEASURED = 200
"""How many rows are measured to fit a column. Qt's own sizing asks about every cell."""


class SortedRows(QAbstractTableModel):
    """A model of rows with keys. A subclass gives the cells, and calls `show_rows` on a change."""

    def __init__(self) -> None:
        super().__init__()
        self.headings: Sequence[str] = ()
        self.keys: list[Any] = []
        """The rows' keys, in their order on screen."""
        self._unsorted: Sequence[Any] = ()
        self._sorting = -1, Qt.SortOrder.AscendingOrder

    def cell(self, key: Any, column: int) -> Cell:
        raise NotImplementedError

    def is_numeric(self, column: int) -> bool:
        raise NotImplementedError

    def show_rows(self, headings: Sequence[str], unsorted: Sequence[Any]) -> None:
        """Sorts and shows the rows. Those with no value come last, whichever the direction."""
        self._unsorted = unsorted
        keys = self._sorted_keys(len(headings))
        if (headings, keys) != (self.headings, self.keys):
            self.beginResetModel()
            self.headings, self.keys = headings, keys
            self.endResetModel()
        elif keys:
            self.dataChanged.emit(self.index(0, 0), self.index(len(keys) - 1, len(headings) - 1))
            self.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, len(headings) - 1)

    def insert_rows(self, unsorted: Sequence[Any]) -> None:
        """Shows these rows, among which those so far are in the same order, with no reset."""
        self._unsorted, shown = unsorted, set(self.keys)
        row = 0
        for is_shown, run in groupby(self._sorted_keys(len(self.headings)), shown.__contains__):
            keys = list(run)
            if not is_shown:
                self.beginInsertRows(_ROOT, row, row + len(keys) - 1)
                self.keys[row:row] = keys
                self.endInsertRows()
            row += len(keys)

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._sorting = column, order
        self.show_rows(self.headings, self._unsorted)

    def rowCount(self, parent: Index = _ROOT) -> int:  # noqa: N802
        return 0 if parent.isValid() else len(self.keys)

    def columnCount(self, parent: Index = _ROOT) -> int:  # noqa: N802
        return len(self.headings)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role == Role.DisplayRole:
            return self.cell(self.keys[index.row()], index.column()).text
        if role == Role.ToolTipRole:
            return tooltip_html(self.cell(self.keys[index.row()], index.column()).explanation)
        return self._alignment(index.column()) if role == Role.TextAlignmentRole else None

    def headerData(  # noqa: N802
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.headings):
            return None
        if role == Role.DisplayRole:
            column, order = self._sorting
            return self.headings[section] + (_MARKS[order] if section == column else "")
        return self._alignment(section) if role == Role.TextAlignmentRole else None

    def _sorted_keys(self, column_count: int) -> list[Any]:
        keys, (column, order) = list(self._unsorted), self._sorting
        if not 0 <= column < column_count:
            return keys
        values: dict[Any, Any] = {key: self.cell(key, column).value for key in keys}
        known = [key for key in keys if values[key] is not None]
        known.sort(key=values.__getitem__, reverse=order == Qt.SortOrder.DescendingOrder)
        return known + [key for key in keys if values[key] is None]

    def _alignment(self, column: int) -> Qt.AlignmentFlag:
        side = Align.AlignRight if self.is_numeric(column) else Align.AlignLeft
        return side | Align.AlignVCenter


class RowsView(QTableView):
    def __init__(self, model: SortedRows, sortable: bool) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        model.setParent(self)
        self.setModel(model)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(sortable)
        # Qt's own mark would take room in every column, and cover a heading that is set right.
        header.setSortIndicatorShown(False)

    def text_width_px(self, heading: str, texts: Iterable[str]) -> int:
        mark = _MARKS[Qt.SortOrder.AscendingOrder] if self.isSortingEnabled() else ""
        lines = [*f"{heading}{mark}".split("\n"), *set(texts)]
        return max(map(self.fontMetrics().horizontalAdvance, lines))


class _Values(SortedRows):
    def __init__(self, has_one_quantity_a_column: bool) -> None:
        super().__init__()
        self.rows: Sequence[Sequence[Any]] = ()
        self._aligns_points = has_one_quantity_a_column
        self._numeric: list[bool] = []
        self._decimals: list[int | None] = []

    def fill(self, headings: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
        columns = [[row[at] for row in rows if row[at] is not None] for at in range(len(headings))]
        self.rows = rows
        self._numeric = [bool(column) and all(map(_is_number, column)) for column in columns]
        self._decimals = [_decimals(column) if self._aligns_points else None for column in columns]
        self.show_rows(headings, range(len(rows)))

    def cell(self, key: int, column: int) -> Cell:
        value = self.rows[key][column]
        text = _written(value, self._decimals[column])
        return Cell(
            value if value is None or self._numeric[column] else text.casefold(), text, text
        )

    def is_numeric(self, column: int) -> bool:
        return self._numeric[column]


class ValueTable(RowsView):
    """A table of numbers, texts, booleans, and lists of these."""

    def __init__(self, sortable: bool = False, widest_px: int = 460) -> None:
        values = _Values(has_one_quantity_a_column=sortable)
        super().__init__(values, sortable)
        self._values, self._widest_px = values, widest_px
        self.setAlternatingRowColors(True)
        self.setStyleSheet("QTableView::item { padding: 0 3px; }")
        self.horizontalHeader().setStretchLastSection(True)

    @property
    def rows(self) -> list[dict[str, Any]]:
        """Each row's values by heading, in the order on screen."""
        model = self._values
        return [dict(zip(model.headings, model.rows[key], strict=True)) for key in model.keys]

    def fill(self, headings: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
        model = self._values
        self.selectionModel().reset()
        model.fill(headings, rows)
        for column, heading in enumerate(headings):
            texts = (model.cell(key, column).text for key in model.keys[:_MOST_MEASURED])
            # The last takes whatever room is left.
            most_px = self._widest_px if column < len(headings) - 1 else self._widest_px // 2
            self.setColumnWidth(column, min(self.text_width_px(heading, texts) + _ROOM_PX, most_px))

    def as_text(self) -> str:
        model = self._values
        headings = [heading.replace("\n", " ") for heading in model.headings]
        return tab_separated([headings, *(model.rows[key] for key in model.keys)])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            QApplication.clipboard().setText(self.as_text())
        else:
            super().keyPressEvent(event)


def tab_separated(rows: Iterable[Iterable[object]]) -> str:
    """Returns rows as text to paste into a spreadsheet."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows(map(_copied, row) for row in rows)
    return text.getvalue()


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _decimals(column: Sequence[Any]) -> int:
    largest = max(
        (abs(value) for value in column if _is_number(value) and math.isfinite(value)), default=0
    )
    return 3 if largest < 2 else 2 if largest < 20 else 1 if largest < 1000 else 0


def _written(value: object, decimals: int | None = None) -> str:
    match value:
        case None:
            return "–"
        case list() | tuple():
            return ", ".join(map(_written, value)) or "none"
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            is_rounded = decimals is not None or abs(value) >= 1000
            text = f"{value:z,.{decimals or 0}f}" if is_rounded else f"{value:z.3g}"
            return text.replace("-", "−")
    return str(value)


def _copied(value: object) -> str:
    """Returns a number in full, or text that a spreadsheet cannot take for a formula."""
    if value is None:
        return ""
    text = str(value) if _is_number(value) else _written(value)
    try:
        float(text)
    except ValueError:
        return as_text(text)
    return text
