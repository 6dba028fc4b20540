"""A cohort's table, which takes new rows without disturbing the user's order, row or place."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QModelIndex, QSortFilterProxyModel, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QFrame

from cardio_ib_app.gui.state.cohort.rows import COLUMNS, CohortRow, exported
from cardio_ib_app.gui.widgets.basic import tooltip_html
from cardio_ib_app.gui.widgets.style import theme
from cardio_ib_app.gui.widgets.tables import Index, Role, RowsView, SortedRows, tab_separated
from cardio_ib_app.render.maps.comparison_table import Cell

_HEADINGS = [column.heading for column in COLUMNS]
_VERDICT, _CAUSE = _HEADINGS.index("Verdict"), _HEADINGS.index("Cause")
_ROOM_PX, _WIDEST_PX = 16, 240
_MOST_MEASURED = 200


class _Rows(SortedRows):
    def cell(self, key: CohortRow, column: int) -> Cell:
        return key.cells[column]

    def is_numeric(self, column: int) -> bool:
        return COLUMNS[column].is_numeric

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role == Role.ForegroundRole and index.column() == _VERDICT:
            row = self.keys[index.row()]
            return theme.colour("problem") if row.has_failed or row.is_unreliable else None
        return super().data(index, role)

    def headerData(  # noqa: N802
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> Any:
        if role == Role.ToolTipRole and orientation == Qt.Orientation.Horizontal:
            return tooltip_html(COLUMNS[section].explanation)
        return super().headerData(section, orientation, role)


class _Filter(QSortFilterProxyModel):
    """Leaves the sorting to its source, since Qt would call Python for every comparison."""

    def __init__(self, rows: _Rows) -> None:
        super().__init__(rows)
        self._rows, self._words = rows, list[str]()
        self.setSourceModel(rows)

    def look_for(self, text: str) -> None:
        self._words = text.casefold().split()
        self.invalidate()

    def accepts(self, row: CohortRow) -> bool:
        return all(word in row.searched for word in self._words)

    def filterAcceptsRow(self, source_row: int, source_parent: Index) -> bool:  # noqa: N802
        return self.accepts(self._rows.keys[source_row])

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._rows.sort(column, order)


class CohortTable(RowsView):
    row_opened = Signal()
    row_chosen = Signal()

    def __init__(self) -> None:
        rows = _Rows()
        super().__init__(rows, sortable=True)
        self._rows, self._filter = rows, _Filter(rows)
        self.setModel(self._filter)
        self._all: list[CohortRow] = []
        self._fitted_px: dict[int, int] = {}
        self._chosen_before_sorting: CohortRow | None = None
        self.setAccessibleName("The cohort's beats")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAlternatingRowColors(True)
        self.setStyleSheet("QTableView::item { padding: 0 3px; }")
        self.setVerticalScrollMode(RowsView.ScrollMode.ScrollPerItem)
        self.horizontalHeader().setStretchLastSection(True)
        self.horizontalHeader().setSortIndicatorClearable(True)
        self.doubleClicked.connect(self.row_opened)
        self.selectionModel().selectionChanged.connect(self.row_chosen)
        self._filter.modelAboutToBeReset.connect(self._note_chosen)
        self._filter.modelReset.connect(self._choose_again)
        self.clear()

    @property
    def shown(self) -> list[CohortRow]:
        """The rows that pass the filter, in their order on screen."""
        return list(filter(self._filter.accepts, self._rows.keys))

    @property
    def chosen(self) -> CohortRow | None:
        selected = self.selectionModel().selectedIndexes()
        return self._row_at(selected[0]) if selected else None

    def clear(self) -> None:
        self._all, self._fitted_px = [], {}
        self._rows.show_rows(_HEADINGS, [])
        self._fit_columns([])

    def follow(self, rows: Sequence[CohortRow]) -> None:
        """Adds the rows at the end of this list that the table has not had yet."""
        if not (new := rows[len(self._all) :]):
            return
        bar = self.verticalScrollBar()
        top = self._row_at(self._filter.index(bar.value(), 0)) if bar.value() else None
        # Workers finish out of turn. A record's shapes arrive together, and stay in their order.
        self._all = sorted([*self._all, *new], key=lambda row: row.cells[0].value or "")
        self._rows.insert_rows(self._all)
        self._fit_columns(new)
        if top is not None:
            self.updateGeometries()
            bar.setValue(self._index_of(top).row())

    def look_for(self, text: str) -> None:
        self._filter.look_for(text)
        self.row_chosen.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.row_opened.emit()
        elif event.matches(QKeySequence.StandardKey.Copy) and (rows := exported(self.shown)):
            lines = [list(rows[0]), *(row.values() for row in rows)]
            QApplication.clipboard().setText(tab_separated(lines))
        else:
            super().keyPressEvent(event)

    def _row_at(self, index: QModelIndex) -> CohortRow:
        return self._rows.keys[self._filter.mapToSource(index).row()]

    def _index_of(self, row: CohortRow) -> QModelIndex:
        return self._filter.mapFromSource(self._rows.index(self._rows.keys.index(row), 0))

    def _note_chosen(self) -> None:
        self._chosen_before_sorting = self.chosen

    def _choose_again(self) -> None:
        """Keeps the chosen row through a sorting, which shows the top of the table."""
        row, self._chosen_before_sorting = self._chosen_before_sorting, None
        if row is not None and row in self._rows.keys:
            self.selectRow(self._index_of(row).row())
        self.scrollToTop()
        self.row_chosen.emit()

    def _fit_columns(self, new: Sequence[CohortRow]) -> None:
        """Widens the columns for new rows, unless the user has sized them."""
        for at, column in enumerate(COLUMNS):
            if column.needs_truth and (not self._all or self.isColumnHidden(at)):
                self.setColumnHidden(at, not any(row.cells[at].text for row in new))
            fitted_px = self._fitted_px.get(at, 0)
            if self.isColumnHidden(at) or fitted_px not in (0, self.columnWidth(at)):
                continue
            # The cause takes whatever room is left.
            texts = {row.cells[at].text for row in new} if at != _CAUSE else set()
            longest = sorted(texts, key=len)[-_MOST_MEASURED:]
            needed_px = min(self.text_width_px(column.heading, longest) + _ROOM_PX, _WIDEST_PX)
            self._fitted_px[at] = max(fitted_px, needed_px)
            self.setColumnWidth(at, self._fitted_px[at])
