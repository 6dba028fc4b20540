"""The choices for an export. It shows those that apply to the kind and the format."""

from pathlib import Path
from string import ascii_lowercase
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QWidget

from cardio_ib_app.gui.widgets.basic import choices, fill_combo, narrow_combo, select, set_tip
from cardio_ib_app.gui.widgets.fields import spin
from cardio_ib_app.gui.widgets.layouts import boxed, vbox
from cardio_ib_app.render.composition import Composition
from cardio_ib_app.render.page.sheet import PARTS
from cardio_ib_app.workflows import export_options as known
from cardio_ib_app.workflows.export_options import DATA, FORMATS, HELD, WIDTHS_MM, Options

_SIZES_PX = ((640, 360), (960, 540), (1280, 720), (1080, 1080), (1920, 1080), (3840, 2160))
_CONTENTS = {"all": "Maps, time series and ECG", **DATA}


class ExportForm(QWidget):
    changed = Signal()

    def __init__(self, composition: Composition) -> None:
        super().__init__()
        self.kind = "figure"
        self._panel_count = count = len(composition.panels)
        start_ms, end_ms = composition.display.span_ms
        self._beat_s = (end_ms - start_ms) / 1000
        self._own_parts: dict[str, set[str]] = {}
        self._has_own_width = False
        self._is_following = False

        self.format, self.contents = narrow_combo(), narrow_combo()
        titles = {
            f"Only {ascii_lowercase[index % 26]}: {panel.map.title}": index
            for index, panel in enumerate(composition.panels)
        }
        self.views = narrow_combo({f"All {count}": None, **titles})
        if (maximised := composition.view.maximised) is not None and maximised < count:
            self.views.setCurrentIndex(1 + maximised)
        self.columns = choices({"Automatic": None} | {str(n): n for n in range(1, count + 1)})
        self.preset = choices(WIDTHS_MM | {"Other": None})
        self.width_mm = spin(known.WIDTH_RANGE_MM, " mm", step=5)
        self.dpi = spin(known.DPI_RANGE, " dpi", Options.dpi, step=50)
        self.frame = choices({f"{wide} × {high} pixels": None for wide, high in _SIZES_PX})
        usual_s = known.usual_duration_s((start_ms, end_ms))
        self.duration = spin(known.DURATION_RANGE_S, " s", usual_s, decimals=2, step=0.5)
        shortest_s, longest_s = known.DURATION_RANGE_S
        speeds = self._beat_s / longest_s, self._beat_s / shortest_s
        self.speed = spin(speeds, " × life", decimals=3)
        self.turn = spin(known.TURN_RANGE_DEG, "°", step=90)
        self.background = choices({name.capitalize(): name for name in known.BACKGROUNDS})
        self.place = choices({"The surface's vertices": False, "The nodes in the wall": True})
        self.step = spin((0, 1000), " ms")
        self.step.setSpecialValueText("As in the result")
        for number in (self.width_mm, self.dpi, self.duration, self.speed, self.turn, self.step):
            number.setKeyboardTracking(False)
        self.parts = {part: QCheckBox(text) for part, text in PARTS.items()}
        self._lay_out()
        self._connect()

    @property
    def suffix(self) -> str:
        return str(self.format.currentData())

    def options(self) -> Options:
        def given(widget: QWidget, value: Any, otherwise: Any = None) -> Any:
            return value if self._rows.isRowVisible(widget) else otherwise

        contents = given(self.contents, self.contents.currentData())
        return Options(
            panel=given(self.views, self.views.currentData()),
            parts=self._ticked_parts(),
            columns=given(self.columns, self.columns.currentData()),
            background=given(self.background, self.background.currentData()),
            width_mm=given(self.width_mm, self.width_mm.value()),
            dpi=given(self.dpi, round(self.dpi.value()), Options.dpi),
            report=self.kind == "report",
            size_px=given(self.frame, _SIZES_PX[self.frame.currentIndex()]),
            duration_s=given(self.duration, self.duration.value()),
            turn_deg=given(self.turn, self.turn.value(), 0.0),
            data=contents if contents in DATA else None,
            volume=given(self.place, self.place.currentData(), False),
            step_ms=given(self.step, self.step.value() or None),
        )

    def set_kind(self, kind: str) -> None:
        self.kind = kind
        # One suffix for each format's name.
        suffixes = {name: suffix for suffix, name in FORMATS[kind].items() if suffix != ".tiff"}
        fill_combo(self.format, {f"{name} ({suffix})": suffix for name, suffix in suffixes.items()})
        select(self.background, known.usual_background(kind))
        self._take_format()

    def _lay_out(self) -> None:
        self._included = boxed(vbox(*self.parts.values(), spacing_px=6, margins_px=(0, 4, 0, 0)))
        self._rows = QFormLayout(self, horizontalSpacing=12, verticalSpacing=8)
        self._rows.setContentsMargins(0, 0, 0, 0)
        self._rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for text, widget, tip in (
            ("Format", self.format, "SVG and PDF keep text, axes and colour bars as vectors."),
            ("Views", self.views, "Each has the camera, cut and range that it has on screen."),
            ("Columns", self.columns, "How many views stand in a row."),
            ("Journal", self.preset, "The usual widths of a journal's figures."),
            ("Width", self.width_mm, "As printed. The type is 5 to 8 points at any width."),
            ("Resolution", self.dpi, "In SVG and PDF, only of the 3-D views."),
            ("Size", self.frame, "Of each frame."),
            ("Duration", self.duration, "How long the beat takes to play."),
            ("Speed", self.speed, "Against real time. It sets the duration."),
            ("Turn", self.turn, "About the body's long axis, over the whole movie."),
            ("Background", self.background, "The colour of the page."),
            ("Include", self._included, "The research notice and the verdict always stay."),
            ("Contents", self.contents, "Maps are all those on the heart that the result has."),
            ("Values at", self.place, "The surface keeps its vertices in their order."),
            ("Frame step", self.step, "A longer step makes a smaller file."),
        ):
            self._rows.addRow(text, widget)
            set_tip(widget, tip)

    def _connect(self) -> None:
        self.format.currentIndexChanged.connect(self._take_format)
        self.preset.activated.connect(self._take_preset)
        self.width_mm.valueChanged.connect(self._take_width)
        self.speed.valueChanged.connect(self._take_speed)
        for combo in (self.views, self.columns, self.frame, self.background, self.contents):
            combo.currentIndexChanged.connect(self._follow)
        self.place.currentIndexChanged.connect(self._follow)
        for number in (self.dpi, self.duration, self.turn, self.step):
            number.valueChanged.connect(self._follow)
        for box in self.parts.values():
            box.clicked.connect(self._take_parts)

    def _take_format(self) -> None:
        fill_combo(self.contents, {_CONTENTS[name]: name for name in HELD.get(self.suffix, ())})
        if self.suffix in known.SIZES_PX:
            self.frame.setCurrentIndex(_SIZES_PX.index(known.SIZES_PX[self.suffix]))
        self._follow()

    def _take_preset(self) -> None:
        if (width_mm := self.preset.currentData()) is not None:
            self.width_mm.setValue(width_mm)

    def _take_width(self) -> None:
        self._has_own_width |= not self._is_following
        self._follow()

    def _take_speed(self) -> None:
        if not self._is_following:
            self.duration.setValue(self._beat_s / self.speed.value())

    def _ticked_parts(self) -> set[str]:
        return {part for part, box in self.parts.items() if box.isChecked()}

    def _take_parts(self) -> None:
        self._own_parts[self.kind] = self._ticked_parts()
        self._follow()

    def _follow(self) -> None:
        """What the user has not set follows what they have."""
        if self._is_following:
            return
        self._is_following = True
        views = self._panel_count if self.views.currentData() is None else 1
        if not self._has_own_width:
            self.width_mm.setValue(known.usual_width_mm(views))
        preset = self.preset.findData(self.width_mm.value())
        self.preset.setCurrentIndex(preset if preset >= 0 else len(WIDTHS_MM))
        self.speed.setValue(self._beat_s / self.duration.value())
        self._show_rows(views)
        usual = self.options().usual_parts(Path(f"export{self.suffix}"), views)
        for part, box in self.parts.items():
            box.setChecked(part in self._own_parts.get(self.kind, usual))
        self._is_following = False
        self.changed.emit()

    def _show_rows(self, views: int) -> None:
        kind, contents = self.kind, self.contents.currentData()
        has_place = self.suffix not in (".vtp", ".vtu") and contents != "ecg"
        for widgets, is_shown in (
            ((self.views,), kind != "data" and self._panel_count > 1),
            ((self.columns,), kind != "data" and views > 1),
            ((self.preset, self.width_mm, self.dpi), kind == "figure"),
            ((self.frame, self.duration, self.speed, self.turn), kind == "movie"),
            ((self.background,), kind in ("figure", "movie")),
            ((self._included,), kind != "data"),
            ((self.contents,), kind == "data" and self.contents.count() > 1),
            ((self.place,), kind == "data" and has_place),
            ((self.step,), kind == "data" and contents in ("all", "series")),
        ):
            for widget in widgets:
                self._rows.setRowVisible(widget, is_shown)
        # A report always has its own heading and figures.
        for part in ("title", "footer"):
            self.parts[part].setVisible(kind != "report")
