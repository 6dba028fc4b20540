"""The toolbar's camera presets and cutting plane, which act on the page that is shown."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QSlider, QToolBar, QWidget

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.case.view import PLANES, Cut
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.gui.state.session import Session
from cardio_ib_app.gui.widgets.basic import choices, make_action, select, set_tip
from cardio_ib_app.gui.widgets.style import icon
from cardio_ib_app.render.scene.sides import SIDES

SLIDER_STEPS = 100


class ViewTools:
    def __init__(
        self, window: QWidget, session: Session, anatomy: Callable[[], Anatomy | None]
    ) -> None:
        """`anatomy` returns the anatomy that is on screen."""
        self._session, self._anatomy = session, anatomy
        self.presets = {}
        for key, (short, (name, _)) in enumerate(SIDES.items(), start=1):
            run = partial(self._look_from, short)
            self.presets[short] = action = make_action(window, name, run, f"Ctrl+Alt+{key}")
            action.setIconText(short)
        self.reset = make_action(window, "&Reset the cameras", session.reset_cameras, "Home")
        self.reset.setIcon(icon("camera-retake-outline"))
        self.cut = make_action(window, "&Cut the heart open", self._toggle, "Ctrl+K", "knife")
        self.cut.setIconText("Cut")
        self.cut.setCheckable(True)
        self.flip = make_action(
            window, "Keep the other half", self._flip, icon_name="flip-horizontal"
        )
        self.plane = choices({text: plane for plane, text in PLANES.items()})
        self.position = QSlider(Qt.Orientation.Horizontal)
        self.position.setRange(3, SLIDER_STEPS - 3)
        self.position.setFixedWidth(90)
        self.position.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        set_tip(self.plane, "The cutting plane, in the heart's own axes.")
        set_tip(self.position, "Slides the cutting plane through the heart.")
        self._cut_controls: list[QAction] = []
        self.plane.activated.connect(lambda: self._face(Cut(self.plane.currentData())))
        self.position.valueChanged.connect(self._slide)
        session.view_changed.connect(self._refresh)

    @property
    def actions(self) -> list[QAction]:
        return [*self.presets.values(), self.reset, self.cut]

    def add_to(self, toolbar: QToolBar) -> None:
        toolbar.addActions([*self.presets.values(), self.reset])
        toolbar.addSeparator()
        toolbar.addActions([self.cut])
        self._cut_controls = [toolbar.addWidget(self.plane), toolbar.addWidget(self.position)]
        toolbar.addAction(self.flip)
        self._cut_controls.append(self.flip)
        for action in (self.reset, self.flip):
            action.setPriority(QAction.Priority.LowPriority)
        self._refresh()

    def cut_through(self, place_mm: Array | None) -> None:
        if place_mm is not None and (anatomy := self._anatomy()) is not None:
            from cardio_ib_app.render.scene.cutting import cut_through

            self._face(cut_through(anatomy, place_mm))

    def _look_from(self, side: str) -> None:
        if (anatomy := self._anatomy()) is not None:
            from cardio_ib_app.render.scene.cameras import side_camera

            camera = side_camera(anatomy, side)
            for subject in ("heart", "torso"):
                self._session.turn(subject, camera)

    def _toggle(self) -> None:
        if self._session.view.cut is None:
            self._face(Cut(self.plane.currentData()))
        else:
            self._session.change_view(cut=None)

    def _flip(self) -> None:
        if (cut := self._session.view.cut) is not None:
            self._face(replace(cut, flipped=not cut.flipped))

    def _face(self, cut: Cut) -> None:
        if (anatomy := self._anatomy()) is not None:
            from cardio_ib_app.render.scene.cutting import facing_cut

            self._session.turn("heart", facing_cut(anatomy, cut))
            self._session.change_view(cut=cut)
        self._refresh()

    def _slide(self, step: int) -> None:
        if (cut := self._session.view.cut) is not None:
            self._session.change_view(cut=replace(cut, position=step / SLIDER_STEPS))

    def _refresh(self) -> None:
        cut = self._session.view.cut
        self.cut.setChecked(cut is not None)
        for action in self._cut_controls:
            action.setVisible(cut is not None)
        select(self.plane, (cut or Cut()).plane)
        # The slider would otherwise move the cut to its own nearest step.
        with QSignalBlocker(self.position):
            self.position.setValue(round(SLIDER_STEPS * (cut or Cut()).position))
