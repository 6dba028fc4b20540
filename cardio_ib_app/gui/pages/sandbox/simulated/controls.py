"""The sandbox's left panel: the tools, and a control for each part of the setup."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QGridLayout, QSlider, QWidget

from cardio_ib_app.gui.pages.sandbox.history import EditHistory
from cardio_ib_app.gui.widgets.basic import SidePanel, exclusive_group, label, set_tip, tool_button
from cardio_ib_app.gui.widgets.editors import Choice
from cardio_ib_app.gui.widgets.layouts import Grow, boxed, hbox
from cardio_ib_app.inverse.methods import METHODS
from cardio_ib_app.render.wording import number
from cardio_ib_app.simulation.rhythm_names import CONDUCTED_RHYTHMS, PREEXCITATION_MS
from cardio_ib_app.workflows.sandbox_setup import LARGEST_TURN_DEG, LONGEST_DELAY_MS, SPEEDS, Setup

if TYPE_CHECKING:
    from cardio_ib_app.workflows.sandbox import Sandbox

WIDTH_PX = 272
NOISELESS_DB = 50
"""The noise slider's left end, which stands for none."""
TOOLS = {
    "pace": ("Pace", "Click a heart to pace it there alone.", "flash"),
    "add": ("Add site", "Click a heart to add a pacing site.", "plus-circle-outline"),
    "paint": ("Paint", "Drag over a heart to paint scar.", "brush"),
    "erase": ("Erase", "Drag over a heart to erase scar.", "eraser"),
}
RHYTHMS = {
    "sinus": "Sinus",
    "lbbb": "LBBB",
    "rbbb": "RBBB",
    "lafb": "LAFB",
    "lpfb": "LPFB",
    "rbbb_lafb": "RBBB and LAFB",
    "ectopic": "Ectopic",
    "paced": "Paced",
    "biventricular": "Biventricular",
    "preexcited": "Pre-excited",
}
SCAR_KINDS = {"healed": "Healed infarct", "resting": "Resting tissue"}
LEADS = {"vest": "Vest", "12-lead": "12 leads"}
AXES = {"Right–left": "right to left", "Front–back": "front to back", "Feet–head": "feet to head"}


class Slider(QSlider):
    """A slider with its value in words beside it."""

    def __init__(self, low: int, high: int, words: Callable[[int], str]) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setRange(low, high)
        self.setPageStep(5)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._words, self.reading = words, label()
        self.reading.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.reading.setFixedWidth(46)
        self.valueChanged.connect(self.show_value)

    def show_value(self, value: float) -> None:
        with QSignalBlocker(self):
            self.setValue(round(value))
        self.reading.setText(self._words(round(value)))


def _fill(combo: Choice, texts: dict[str, str], chosen: str | None) -> None:
    combo.offer({text: value for value, text in texts.items()})
    combo.write(chosen)


class Controls(SidePanel):
    def __init__(self, history: EditHistory[Setup]) -> None:
        super().__init__(WIDTH_PX)
        self._history = history
        self._sandbox: Sandbox | None = None
        self._rows = QGridLayout()
        self._names: dict[QWidget, QWidget] = {}
        self.tools = {name: tool_button(*words) for name, words in TOOLS.items()}
        self.tool_group = exclusive_group(self, self.tools.values())
        for button in self.tools.values():
            button.setProperty("role", "page")

        self._section("Beat", "pace", "add")
        self.rhythm = self._combo(
            "Rhythm", "Choosing one puts its typical sites, if any, in place of yours."
        )
        self.delay = self._slider(
            "Delay",
            Slider(0, LONGEST_DELAY_MS, lambda ms: f"{ms} ms"),
            "From the conducted beat to the first site, and from each site to the next. "
            "In pre-excitation, how long the site leads the conducted impulse.",
            lambda ms: history.edit(delay_ms=ms),
        )
        self.speed = self._slider(
            "Velocity",
            Slider(round(100 * SPEEDS[0]), round(100 * SPEEDS[1]), lambda share: f"{share} %"),
            "Every conduction velocity, as a share of the usual.",
            lambda share: history.edit(speed=share / 100),
        )
        self._section("Scar", "paint", "erase")
        self.radius = Slider(4, 30, lambda mm: f"{mm} mm")
        self._row(
            "Brush", self.radius, "The radius of the brush, a ball that reaches into the wall."
        )
        self.radius.show_value(12)
        self.scar_kind = self._combo(
            "Kind", "A healed infarct has no cells. Resting tissue also shifts the ST segment."
        )
        self._section("Turn the true heart about")
        self.turns = [
            self._slider(
                name,
                Slider(-LARGEST_TURN_DEG, LARGEST_TURN_DEG, lambda deg: f"{number(deg, 0)}°"),
                f"About the axis from {line}. The inverse is not told, and the maps stay unturned.",
                partial(self._turn, axis),
            )
            for axis, (name, line) in enumerate(AXES.items())
        ]
        self.fixed = label("A ready-made transfer matrix cannot be turned.", "note", wrap=True)
        self.fixed.hide()
        self.column.addWidget(self.fixed)
        self._section("Measure and reconstruct")
        self.noise = self._slider(
            "Noise",
            Slider(0, NOISELESS_DB, lambda more: f"{NOISELESS_DB - more} dB" if more else "none"),
            "White noise in every lead, as the signal-to-noise ratio.",
            lambda more: history.edit(snr_db=NOISELESS_DB - more if more else None),
        )
        self.leads = self._combo("Leads", "Those that the method is given.")
        self.method = self._combo(
            "Method", "The quick ones. A network other than svs is listed once it is trained."
        )
        self.column.addStretch()

        self.rhythm.activated.connect(self._rhythm_chosen)
        for field in ("scar_kind", "leads", "method"):
            getattr(self, field).activated.connect(partial(self._chosen, field))

    @property
    def tool(self) -> str:
        return next(name for name, button in self.tools.items() if button.isChecked())

    def show_setup(self, sandbox: "Sandbox | None") -> None:
        setup, self._sandbox = self._history.setup, sandbox
        self.setEnabled(sandbox is not None)
        rhythms = RHYTHMS if sandbox is None else sandbox.rhythms
        _fill(self.rhythm, {name: RHYTHMS[name] for name in rhythms}, setup.rhythm)
        _fill(self.scar_kind, SCAR_KINDS, setup.scar_kind)
        _fill(
            self.leads, {n: LEADS[n] for n in (sandbox.lead_sets if sandbox else ())}, setup.leads
        )
        self.delay.show_value(setup.delay_ms)
        has_impulse = setup.rhythm in (*CONDUCTED_RHYTHMS, "preexcited")
        self._enable(self.delay, len(setup.sites_mm) + has_impulse > 1)
        self.speed.show_value(100 * setup.speed)
        self.noise.show_value(0 if setup.snr_db is None else NOISELESS_DB - setup.snr_db)
        can_turn = sandbox is None or sandbox.can_turn
        self.fixed.setVisible(not can_turn)
        for slider, deg in zip(self.turns, setup.turn_deg, strict=True):
            slider.show_value(deg)
            self._enable(slider, can_turn)

    def show_methods(self, methods: tuple[str, ...]) -> None:
        _fill(self.method, {n: METHODS[n].label for n in methods}, self._history.setup.method)

    def _chosen(self, field: str, index: int) -> None:
        self._history.edit(**{field: getattr(self, field).itemData(index)})

    def _rhythm_chosen(self) -> None:
        if self._sandbox is None:
            return
        rhythm = self.rhythm.currentData()
        if sites_mm := self._sandbox.typical_sites_mm(rhythm):
            self.tools["pace"].click()
        delay_ms = PREEXCITATION_MS if rhythm == "preexcited" else 0
        self._history.edit(rhythm=rhythm, sites_mm=sites_mm, delay_ms=delay_ms)

    def _turn(self, axis: int, deg: int) -> None:
        turn_deg = self._history.setup.turn_deg
        self._history.edit(turn_deg=(*turn_deg[:axis], deg, *turn_deg[axis + 1 :]))

    def _section(self, title: str, *tools: str) -> None:
        buttons = (self.tools[name] for name in tools)
        heading = boxed(hbox(Grow(label(title, "heading")), *buttons, spacing_px=2))
        if self.column.count():
            self.column.addSpacing(4)
        heading.setMinimumHeight(26)
        self.add_section(heading)
        self._rows = QGridLayout()
        self._rows.setColumnMinimumWidth(0, 68)
        self._rows.setColumnStretch(1, 1)
        self._rows.setVerticalSpacing(11)
        self.column.addLayout(self._rows)

    def _row(self, text: str, control: QWidget, tip: str) -> None:
        row, name = self._rows.count() and self._rows.rowCount(), label(text)
        self._names[control] = name
        control.setAccessibleName(text)
        self._rows.addWidget(name, row, 0)
        self._rows.addWidget(control, row, 1, 1, 1 if isinstance(control, Slider) else 2)
        if isinstance(control, Slider):
            self._rows.addWidget(control.reading, row, 2)
        for part in (name, control):
            set_tip(part, tip)

    def _combo(self, text: str, tip: str) -> Choice:
        self._row(text, combo := Choice(), tip)
        return combo

    def _slider(self, text: str, slider: Slider, tip: str, edit: Callable[[int], None]) -> Slider:
        self._row(text, slider, tip)
        slider.sliderPressed.connect(self._history.begin_gesture)
        slider.sliderReleased.connect(self._history.end_gesture)
        slider.valueChanged.connect(edit)
        return slider

    def _enable(self, slider: Slider, enabled: bool) -> None:
        for part in (self._names[slider], slider, slider.reading):
            part.setEnabled(enabled)
