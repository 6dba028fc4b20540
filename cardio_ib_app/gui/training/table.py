"""A read-only table of plain text."""

from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QHeaderView, QTableView

Index = QModelIndex | QPersistentModelIndex
_TOP = QModelIndex()
_ROW_PX = 24
_WIDEST_PX = 460


class _Rows(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.rows: Sequence[Mapping[str, str]] = ()
        self.headings: list[str] = []

    def rowCount(self, parent: Index = _TOP) -> int:  # noqa: N802
        return len(self.rows)

    def columnCount(self, parent: Index = _TOP) -> int:  # noqa: N802
        return len(self.headings)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.DisplayRole:
            return self.rows[index.row()].get(self.headings[index.column()], "")
        return None

    def headerData(  # noqa: N802
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        shown = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self.headings[section] if shown else None


class TextTable(QTableView):
    def __init__(self) -> None:
        super().__init__(showGrid=False, alternatingRowColors=True, tabKeyNavigation=False)
        self._model = _Rows()
        self.setModel(self._model)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setWordWrap(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(_ROW_PX)
        header: QHeaderView = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setHighlightSections(False)
        header.setStretchLastSection(True)
        self.setStyleSheet("QTableView::item { padding: 0 3px; }")

    @property
    def rows(self) -> Sequence[Mapping[str, str]]:
        return self._model.rows

    def fill(self, rows: Sequence[Mapping[str, str]], widest_px: int = _WIDEST_PX) -> None:
        model, measure = self._model, self.fontMetrics().horizontalAdvance
        model.beginResetModel()
        model.rows, model.headings = rows, [*rows[0]] if rows else []
        model.endResetModel()
        # Qt's own sizing would ask Python about every cell, several times over.
        for column, heading in enumerate(model.headings):
            longest = sorted((row.get(heading, "") for row in rows), key=len)[-8:]
            width_px = max(map(measure, [heading, *longest])) + 22
            self.setColumnWidth(column, min(width_px, widest_px))
