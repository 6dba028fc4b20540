"""The editors for places on the heart: the middle of a segment, or a point."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from cardio_ib_app.anatomy.heart.segments import SECTOR_NAMES
from cardio_ib_app.gui.state.fields import Field
from cardio_ib_app.gui.state.requests import Place
from cardio_ib_app.gui.widgets.basic import ScrollColumn, choices, discard, select, tool_button
from cardio_ib_app.gui.widgets.editors import NumberBox, field_row
from cardio_ib_app.gui.widgets.layouts import Grow, hbox

POINT = "point"
_SEGMENTS = {name[0].upper() + name[1:]: number for number, name in SECTOR_NAMES.items()}
_ROWS_IN_SIGHT = 3
_GAP_PX = 4


class PlaceEditor(QWidget):
    def __init__(self, is_optional: bool = False) -> None:
        super().__init__()
        none = {"None": None} if is_optional else {}
        self.segment = choices({**none, **_SEGMENTS, "A point, in mm": POINT})
        self.edited = self.segment.currentIndexChanged
        self.axes = [NumberBox(Field(limits=(-9999, 9999), decimals=1)) for _ in "xyz"]
        for name, box in zip("xyz", self.axes, strict=True):
            box.setPrefix(f"{name}  ")
            box.setToolTip(f"{name} in mm, in the frame of the heart's mesh")
        self.setLayout(field_row(self.segment, *self.axes))
        self.edited.connect(self._show_axes)
        self._show_axes()

    def read(self) -> Place | None:
        chosen = self.segment.currentData()
        return tuple(box.value() for box in self.axes) if chosen == POINT else chosen

    def write(self, place: Place | None) -> None:
        select(self.segment, POINT if isinstance(place, tuple) else place)
        for box, mm in zip(self.axes, place if isinstance(place, tuple) else (), strict=False):
            box.setValue(mm)

    def _show_axes(self) -> None:
        for box in self.axes:
            box.setVisible(self.segment.currentData() == POINT)


class SiteRow(QWidget):
    """One pacing site. The first has no delay, and has the button that adds another."""

    def __init__(self, is_first: bool) -> None:
        super().__init__()
        self.place, self.delay = PlaceEditor(), NumberBox(Field(unit="ms", limits=(0, 200)))
        self.delay.setPrefix("after ")
        self.delay.setToolTip("From the first site's stimulus")
        tip, icon_name = ("Add a site", "plus") if is_first else ("Remove this site", "close")
        self.button = tool_button(tip=tip, icon_name=icon_name)
        self.setLayout(hbox(Grow(self.place), self.delay, self.button))
        self.delay.setVisible(not is_first)


class SiteList(ScrollColumn):
    """One or more pacing sites, each with its delay in ms."""

    edited = Signal()

    def __init__(self) -> None:
        super().__init__(_GAP_PX)
        self.rows: list[SiteRow] = []
        bar = self.verticalScrollBar()
        bar.rangeChanged.connect(lambda _, most: bar.setValue(most))
        self._add()

    def read(self) -> tuple[tuple[Place | None, float], ...]:
        return tuple((row.place.read(), row.delay.value()) for row in self.rows)

    def write(self, sites: Sequence[tuple[Place, float]]) -> None:
        while len(self.rows) > 1:
            self._remove(self.rows[-1])
        for index, (place, delay_ms) in enumerate(sites):
            if index:
                self._add()
            self.rows[index].place.write(place)
            self.rows[index].delay.write(delay_ms)

    def _add(self) -> None:
        row = SiteRow(is_first=not self.rows)
        row.button.clicked.connect((lambda: self._remove(row)) if self.rows else self._add)
        self.rows.append(row)
        self.column.addWidget(row)
        self._fit()

    def _remove(self, row: SiteRow) -> None:
        self.rows.remove(row)
        discard(row)
        self._fit()

    def _fit(self) -> None:
        pitch_px = self.rows[-1].sizeHint().height() + _GAP_PX
        self.setFixedHeight(min(len(self.rows), _ROWS_IN_SIGHT) * pitch_px - _GAP_PX)
        self.edited.emit()
