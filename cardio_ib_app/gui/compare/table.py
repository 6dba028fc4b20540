"""The sortable table, with a row for each result."""

import html
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QFrame, QTableView

from cardio_ib_app.case.view import TRUTH
from cardio_ib_app.gui.compare.arrangement import Arrangement, method_label
from cardio_ib_app.gui.compare.state import Comparison, Entry
from cardio_ib_app.gui.style import look
from cardio_ib_app.render.comparison_table import HEADINGS, Cell, Row, cells, explain_heading

Role, Align = Qt.ItemDataRole, Qt.AlignmentFlag
Index = QModelIndex | QPersistentModelIndex
RESULT, BEAT, VERDICT = range(3)
_WIDEST_PX = 190


def _tip(text: str) -> str | None:
    return f"<p>{html.escape(text)}</p>" if text else None


class Figures(QAbstractTableModel):
    def __init__(self, arrangement: Arrangement) -> None:
        super().__init__()
        self._arrangement = arrangement
        self.entries: list[Entry] = []
        self.rows: dict[Entry, Row] = {}
        self._cells: dict[Entry, list[Cell]] = {}
        self._drawn: list[Entry] = []
        self._sorting = -1, Qt.SortOrder.AscendingOrder

    def fill(self, entries: list[Entry]) -> None:
        rows = {
            entry: Row(method_label(entry), entry.beat.name, summary)
            for entry in entries
            if (summary := entry.display.summary) is not None
        }
        self._cells = {
            entry: self._cells[entry] if self.rows.get(entry) == row else cells(row)
            for entry, row in rows.items()
        }
        self.rows, self._drawn = rows, self._arrangement.drawn
        self.sort(*self._sorting)

    def column(self, index: int) -> list[Cell]:
        return [self._cells[entry][index] for entry in self.entries]

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        """Rows with no value come last, whichever the direction."""
        self._sorting, entries = (column, order), list(self.rows)
        if column >= 0:
            values: dict[Entry, Any] = {
                entry: self._cells[entry][column].value for entry in entries
            }
            known = [entry for entry in entries if values[entry] is not None]
            known.sort(key=values.__getitem__, reverse=order == Qt.SortOrder.DescendingOrder)
            entries = known + [entry for entry in entries if values[entry] is None]
        if entries != self.entries:
            self.beginResetModel()
            self.entries = entries
            self.endResetModel()
        elif entries:
            self.dataChanged.emit(self.index(0, 0), self.index(len(entries) - 1, len(HEADINGS) - 1))

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008, N802
        return 0 if parent.isValid() else len(self.entries)

    def columnCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008, N802
        return len(HEADINGS)

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
        return flags | Qt.ItemFlag.ItemIsUserCheckable if self._has_tick(index) else flags

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        entry = self.entries[index.row()]
        if entry not in self._cells:
            return None
        cell = self._cells[entry][index.column()]
        if role == Role.DisplayRole:
            return cell.text
        if role == Role.ToolTipRole:
            return _tip(cell.explanation)
        if role == Role.TextAlignmentRole:
            return self._alignment(index.column())
        if role == Role.CheckStateRole and self._has_tick(index):
            return Qt.CheckState.Checked if entry in self._drawn else Qt.CheckState.Unchecked
        if role == Role.ForegroundRole and index.column() == VERDICT:
            trust = self.rows[entry].summary.trust
            return QColor(look.colours.problem) if trust and trust.flagged else None
        return None

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:  # noqa: N802
        if role == Role.CheckStateRole:
            is_ticked = Qt.CheckState(value) == Qt.CheckState.Checked
            self._arrangement.tick(self.entries[index.row()], is_ticked)
        return role == Role.CheckStateRole

    def headerData(  # noqa: N802
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return None
        if role == Role.ToolTipRole:
            return _tip(explain_heading(section, self.column(section)))
        if role == Role.TextAlignmentRole:
            return self._alignment(section)
        return HEADINGS[section] if role == Role.DisplayRole else None

    def _has_tick(self, index: Index) -> bool:
        return index.column() == RESULT and self.entries[index.row()].method != TRUTH

    def _alignment(self, column: int) -> Qt.AlignmentFlag:
        is_text = column <= VERDICT or HEADINGS[column] == "Origin"
        return Align.AlignVCenter | (Align.AlignLeft if is_text else Align.AlignRight)


class ResultTable(QTableView):
    def __init__(self, comparison: Comparison, arrangement: Arrangement) -> None:
        super().__init__()
        self._comparison, self._arrangement = comparison, arrangement
        self.figures = Figures(arrangement)
        self.setModel(self.figures)
        self.setAccessibleName("The figures of each result")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setTabKeyNavigation(False)
        self.setAutoScroll(False)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setSortIndicatorClearable(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setResizeContentsPrecision(30)
        self.setSortingEnabled(True)
        self._is_marking = False
        self._sized_for: object = None
        self.selectionModel().currentRowChanged.connect(self._row_chosen)
        self.figures.modelReset.connect(self._mark_selected)

    @property
    def rows(self) -> list[Row]:
        """In the order on screen."""
        return [self.figures.rows[entry] for entry in self.figures.entries]

    def refresh(self) -> None:
        """A column with nothing in it is hidden."""
        self.figures.fill(self._comparison.entries)
        filled = [
            any(cell.value is not None for cell in self.figures.column(index))
            for index in range(len(HEADINGS))
        ]
        filled[BEAT] = len(self._comparison.beats) > 1
        if self._sized_for != (sized_for := (filled, len(self.figures.entries))):
            self._sized_for = sized_for
            for index, is_filled in enumerate(filled):
                self.setColumnHidden(index, not is_filled)
                if is_filled:
                    self.resizeColumnToContents(index)
                    self.setColumnWidth(index, min(self.columnWidth(index) + 6, _WIDEST_PX))
        self._mark_selected()

    def _mark_selected(self) -> None:
        selected, entries = self._arrangement.selected, self.figures.entries
        self._is_marking = True
        if selected not in entries:
            self.selectionModel().clear()
        elif self.currentIndex().row() != (row := entries.index(selected)):
            self.selectRow(row)
            self.scrollTo(self.figures.index(row, RESULT))
        self._is_marking = False

    def _row_chosen(self, index: QModelIndex) -> None:
        if index.isValid() and not self._is_marking:
            entry = self.figures.entries[index.row()]
            self.scrollTo(index)
            self._arrangement.select(entry.beat, entry.method)
