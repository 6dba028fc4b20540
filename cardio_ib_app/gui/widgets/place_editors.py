"""The editors for places on the heart: a region, the middle of a segment, or a point."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from cardio_ib_app.anatomy.heart.regions import Region
from cardio_ib_app.anatomy.heart.segments import SECTOR_NAMES
from cardio_ib_app.gui.state.fields import Field
from cardio_ib_app.gui.state.requests import Place
from cardio_ib_app.gui.widgets.basic import ScrollColumn, choices, discard, select, tool_button
from cardio_ib_app.gui.widgets.editors import NumberBox, field_row
from cardio_ib_app.gui.widgets.layouts import Grow, hbox

POINT = "point"
REGIONS = {region.label: region.value for region in Region}
_SEGMENTS = {f"Segment: {name}": number for number, name in SECTOR_NAMES.items()}
_ROWS_IN_SIGHT = 3
_GAP_PX = 4


def axis_boxes() -> list[NumberBox]:
    boxes = [NumberBox(Field(limits=(-9999, 9999), decimals=1)) for _ in "xyz"]
    for name, box in zip("xyz", boxes, strict=True):
        box.setPrefix(f"{name}  ")
        box.setToolTip(f"{name} in mm, in the frame of the heart's mesh")
    return boxes


class PlaceEditor(QWidget):
    def __init__(self, is_optional: bool = False) -> None:
        super().__init__()
        none = {"None": None} if is_optional else {}
        self.segment = choices({**none, **REGIONS, **_SEGMENTS, "A point, in mm": POINT})
        self.edited = self.segment.currentIndexChanged
        self.axes = axis_boxes()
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
    """One pacing site. The first may be left out, and has the button that adds another."""

    def __init__(self, is_first: bool) -> None:
        super().__init__()
        self.place, self.delay = (
            PlaceEditor(is_first),
            NumberBox(Field(unit="ms", limits=(-200, 200))),
        )
        self.delay.setPrefix("at ")
        self.delay.setToolTip("From the conducted impulse if there is one, or else the first site")
        tip, icon_name = ("Add a site", "plus") if is_first else ("Remove this site", "close")
        self.button = tool_button(tip=tip, icon_name=icon_name)
        self.setLayout(hbox(Grow(self.place), self.delay, self.button))
        self.delay.setVisible(not is_first)


class SiteList(ScrollColumn):
    """Pacing sites, each with its delay in ms."""

    edited = Signal()

    def __init__(self) -> None:
        super().__init__(_GAP_PX)
        self.rows: list[SiteRow] = []
        bar = self.verticalScrollBar()
        bar.rangeChanged.connect(lambda _, most: bar.setValue(most))
        self._add()

    def read(self) -> tuple[tuple[Place, float], ...]:
        sites = ((row.place.read(), row.delay.value()) for row in self.rows)
        return tuple((place, delay_ms) for place, delay_ms in sites if place is not None)

    def follow_rhythm(self, is_conducted: bool) -> None:
        """Offers the first site a delay, and any site a negative one, only in a fusion beat."""
        first = self.rows[0]
        has_site = first.place.read() is not None
        first.place.segment.setItemText(0, "None" if is_conducted else "Typical of this rhythm")
        first.delay.setVisible(is_conducted and has_site)
        first.button.setEnabled(has_site)
        if not is_conducted:
            first.delay.setValue(0)
        for row in self.rows:
            row.delay.setMinimum(-row.delay.maximum() if is_conducted else 0)

    def write(self, sites: Sequence[tuple[Place, float]]) -> None:
        while len(self.rows) > 1:
            self._remove(self.rows[-1])
        self.rows[0].place.write(None)
        for index, (place, delay_ms) in enumerate(sites):
            if index:
                self._add()
            self.rows[index].place.write(place)
            self.rows[index].delay.write(delay_ms)

    def _add(self) -> None:
        row = SiteRow(is_first=not self.rows)
        row.button.clicked.connect((lambda: self._remove(row)) if self.rows else self._add)
        row.place.edited.connect(self.edited)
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
