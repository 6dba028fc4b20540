"""Fields for places on the heart: the middle of a segment, or a point."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QScrollArea, QWidget

from cardio_ib_app.anatomy.heart.segments import SECTOR_NAMES
from cardio_ib_app.gui.state.requests import Place
from cardio_ib_app.gui.widgets.basic import choices, discard, tool_button
from cardio_ib_app.gui.widgets.fields import field_row, spin
from cardio_ib_app.gui.widgets.layouts import Grow, boxed, hbox, vbox

POINT = "point"
_SEGMENTS = {name[0].upper() + name[1:]: number for number, name in SECTOR_NAMES.items()}
_FARTHEST_MM = 9999
_ROWS_IN_SIGHT = 3
_GAP_PX = 4


class PlaceField(QWidget):
    def __init__(self, optional: bool = False) -> None:
        super().__init__()
        none = {"None": None} if optional else {}
        self.segment = choices({**none, **_SEGMENTS, "A point, in mm": POINT})
        self.axes = [spin((-_FARTHEST_MM, _FARTHEST_MM), decimals=1) for _ in "xyz"]
        for name, field in zip("xyz", self.axes, strict=True):
            field.setPrefix(f"{name}  ")
            field.setToolTip(f"{name} in mm, in the frame of the heart's mesh")
        self.setLayout(field_row(self.segment, *self.axes))
        self.segment.currentIndexChanged.connect(self._show_axes)
        self._show_axes()

    @property
    def value(self) -> Place | None:
        chosen = self.segment.currentData()
        return tuple(field.value() for field in self.axes) if chosen == POINT else chosen

    def _show_axes(self) -> None:
        for field in self.axes:
            field.setVisible(self.segment.currentData() == POINT)


class SiteRow(QWidget):
    """The first has the button that adds another, and no delay."""

    def __init__(self, is_first: bool) -> None:
        super().__init__()
        self.place, self.delay = PlaceField(), spin((0, 200), " ms")
        self.delay.setPrefix("after ")
        self.delay.setToolTip("From the first site's stimulus")
        tip, icon_name = ("Add a site", "plus") if is_first else ("Remove this site", "close")
        self.button = tool_button(tip=tip, icon_name=icon_name)
        self.setLayout(hbox(Grow(self.place), self.delay, self.button))
        self.delay.setVisible(not is_first)


class SiteList(QScrollArea):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.rows: list[SiteRow] = []
        self._column = vbox(spacing_px=_GAP_PX)
        self.setWidget(boxed(self._column))
        self.verticalScrollBar().rangeChanged.connect(self._show_last)
        self._add()

    def _add(self) -> None:
        row = SiteRow(is_first=not self.rows)
        row.button.clicked.connect((lambda: self._remove(row)) if self.rows else self._add)
        self.rows.append(row)
        self._column.addWidget(row)
        self._fit()

    def _remove(self, row: SiteRow) -> None:
        self.rows.remove(row)
        discard(row)
        self._fit()

    def _show_last(self) -> None:
        self.verticalScrollBar().setValue(self.verticalScrollBar().maximum())

    def _fit(self) -> None:
        pitch_px = self.rows[-1].sizeHint().height() + _GAP_PX
        self.setFixedHeight(min(len(self.rows), _ROWS_IN_SIGHT) * pitch_px - _GAP_PX)
        self.changed.emit()
