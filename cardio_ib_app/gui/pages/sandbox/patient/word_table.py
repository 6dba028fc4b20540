"""A small table of figures that are already worded, as tall as its rows."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView

from cardio_ib_app.gui.widgets.tables import RowsView, SortedRows
from cardio_ib_app.render.maps.comparison_table import Cell
from cardio_ib_app.render.pacing_words import Row


class _Words(SortedRows):
    def cell(self, key: Row, column: int) -> Cell:
        return Cell(key[column], key[column], key[column])

    def is_numeric(self, column: int) -> bool:
        return column > 0


class WordTable(RowsView):
    def __init__(self, is_chosen_from: bool = False) -> None:
        words = _Words()
        super().__init__(words, sortable=False)
        self._words = words
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 5)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSelectionMode(RowsView.SelectionMode.NoSelection)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        if is_chosen_from:
            self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)

    @property
    def rows(self) -> list[Row]:
        return self._words.keys

    def fill(self, rows: Sequence[Row]) -> None:
        """Shows the rows under the first, which is their heading."""
        self.setVisible(bool(rows))
        if rows:
            self._words.show_rows(rows[0], rows[1:])
            header = self.horizontalHeader()
            header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
            header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
            height_px = header.sizeHint().height() + self.verticalHeader().length()
            self.setFixedHeight(height_px + 2 * self.frameWidth())
