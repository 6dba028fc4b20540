"""The sortable table, with a row for each result."""

from typing import Any

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QFrame

from cardio_ib_app.gui.state.compare.arrangement import Arrangement
from cardio_ib_app.gui.state.compare.comparison import Comparison, Entry
from cardio_ib_app.gui.widgets.basic import tooltip_html
from cardio_ib_app.gui.widgets.style import theme
from cardio_ib_app.gui.widgets.tables import Index, Role, RowsView, SortedRows
from cardio_ib_app.render.maps.comparison_table import HEADINGS, Cell, Row, cells, explain_heading
from cardio_ib_app.render.wording import ABSENT

RESULT, BEAT, VERDICT, ORIGIN = range(4)
_WIDEST_PX, _ROOM_PX, _TICK_PX = 190, 14, 20
_MOST_SPARE_PX = 50
_EMPTY_TICK = """QTableView::indicator:unchecked { width: 12px; height: 12px;
    border: 1px solid palette(placeholder-text); background: palette(base); }"""


class Figures(SortedRows):
    def __init__(self, arrangement: Arrangement) -> None:
        super().__init__()
        self._arrangement = arrangement
        self.rows: dict[Entry, Row] = {}
        self._cells: dict[Entry, list[Cell]] = {}
        self._drawn: list[Entry] = []
        self.show_rows(HEADINGS, [])

    @property
    def entries(self) -> list[Entry]:
        return self.keys

    def fill(self, entries: list[Entry]) -> None:
        rows = {
            entry: Row(entry.label(), entry.beat.name, summary)
            for entry in entries
            if (summary := entry.summary) is not None
        }
        self._cells = {
            entry: self._cells[entry] if self.rows.get(entry) == row else cells(row)
            for entry, row in rows.items()
        }
        self.rows, self._drawn = rows, self._arrangement.drawn
        self.show_rows(HEADINGS, list(rows))

    def column(self, index: int) -> list[Cell]:
        return [self._cells[entry][index] for entry in self.entries]

    def cell(self, key: Entry, column: int) -> Cell:
        return self._cells[key][column]

    def is_numeric(self, column: int) -> bool:
        return column > ORIGIN

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
        return flags | Qt.ItemFlag.ItemIsUserCheckable if index.column() == RESULT else flags

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        entry = self.entries[index.row()]
        if role == Role.CheckStateRole and index.column() == RESULT:
            return Qt.CheckState.Checked if entry in self._drawn else Qt.CheckState.Unchecked
        if role == Role.ForegroundRole and index.column() == VERDICT:
            trust = self.rows[entry].summary.trust
            return theme.colour("problem") if trust and trust.flagged else None
        if role == Role.ForegroundRole and self.cell(entry, index.column()).value is None:
            return theme.colour("muted")
        return super().data(index, role)

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:  # noqa: N802
        if role == Role.CheckStateRole:
            is_ticked = Qt.CheckState(value) == Qt.CheckState.Checked
            self._arrangement.tick(self.entries[index.row()], is_ticked)
        return role == Role.CheckStateRole

    def headerData(  # noqa: N802
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> Any:
        if role == Role.ToolTipRole and orientation == Qt.Orientation.Horizontal:
            return tooltip_html(explain_heading(section, self.column(section)))
        return super().headerData(section, orientation, role)


class ResultTable(RowsView):
    def __init__(self, comparison: Comparison, arrangement: Arrangement) -> None:
        figures = Figures(arrangement)
        super().__init__(figures, sortable=True)
        self.figures, self._comparison, self._arrangement = figures, comparison, arrangement
        self._widths_px: dict[int, int] = {}
        self.setAccessibleName("The figures of each result")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAutoScroll(False)
        self.setStyleSheet(_EMPTY_TICK)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.horizontalHeader().setSortIndicatorClearable(True)
        self._is_marking = False
        self._sized_for: object = None
        self.selectionModel().currentRowChanged.connect(self._row_chosen)
        self.figures.modelReset.connect(self._mark_selected)

    @property
    def rows(self) -> list[Row]:
        """The rows, in their order on screen."""
        return [self.figures.rows[entry] for entry in self.figures.entries]

    def refresh(self) -> None:
        """Fills the table from the comparison, and hides each column that is empty."""
        self.figures.fill(self._comparison.entries)
        texts = [
            {cell.text for cell in self.figures.column(index) if cell.text != ABSENT}
            for index in range(len(HEADINGS))
        ]
        if len(self._comparison.beats) < 2:
            texts[BEAT].clear()
        # A new λ does not size them again, or the columns would jump about.
        if self._sized_for != (sized_for := ([*map(bool, texts)], len(self.figures.entries))):
            self._sized_for = sized_for
            self._widths_px = {}
            for index, own in enumerate(texts):
                self.setColumnHidden(index, not own)
                width_px = self.text_width_px(HEADINGS[index], own)
                room_px = _ROOM_PX + _TICK_PX * (index == RESULT)
                self._widths_px[index] = min(width_px + room_px, _WIDEST_PX) if own else 0
            self._share_width()
        self._mark_selected()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._share_width()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """A press on a tick must not select its row, which would change what is ticked."""
        across_px = event.position().x() - self.columnViewportPosition(RESULT)
        self._is_marking = across_px < _TICK_PX
        super().mousePressEvent(event)
        self._mark_selected()

    def _share_width(self) -> None:
        shown = {index: px for index, px in self._widths_px.items() if px}
        spare_px = (self.viewport().width() - sum(shown.values())) // max(len(shown), 1)
        for index, width_px in shown.items():
            self.setColumnWidth(index, width_px + min(max(spare_px, 0), _MOST_SPARE_PX))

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
