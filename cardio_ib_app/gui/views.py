"""The four 3-D views."""

import pyvista as pv
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QHBoxLayout
from pyvistaqt import QtInteractor

from cardio_ib_app.gui.legends import ColourBar, KeyStrip, Overlay
from cardio_ib_app.gui.session import Session
from cardio_ib_app.gui.widgets import label, set_tip
from cardio_ib_app.render.cameras import view_name
from cardio_ib_app.render.display import Display
from cardio_ib_app.render.palette import DARK
from cardio_ib_app.render.scene import Scene
from cardio_ib_app.render.scenes import SCENES, SceneMaker, light

SAMPLES = 4


class Pane(QFrame):
    turned = Signal()
    """The user has moved the camera."""

    def __init__(self, make_scene: SceneMaker) -> None:
        super().__init__()
        self.setProperty("role", "view")
        self._make_scene = make_scene
        self.scene: Scene | None = None
        self.plotter = QtInteractor(self, multi_samples=SAMPLES, auto_update=False, lighting="none")
        self.plotter.set_background(DARK.background)
        self.plotter.setMinimumSize(200, 120)
        # pyvista and VTK would add dropped meshes to the scene, and take keys such as q and w.
        self.plotter.setAcceptDrops(False)
        self.plotter.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.plotter.iren.style.AddObserver("InteractionEvent", lambda *_: self.turned.emit())
        light(self.plotter)
        self.title, self.view = label(role="heading"), label(role="note")
        set_tip(self.view, "Where the camera is. Drag to turn, scroll to zoom, Shift-drag to pan.")
        self.bar, self.keys, self.overlay = ColourBar(), KeyStrip(), Overlay()

        header = QHBoxLayout()
        header.setContentsMargins(0, 0, 10, 2)
        header.addWidget(self.title)
        header.addStretch()
        header.addWidget(self.view)
        grid = QGridLayout(self)
        grid.setContentsMargins(10, 8, 0, 4)
        grid.setSpacing(0)
        grid.addLayout(header, 0, 0, 1, 2)
        grid.addWidget(self.plotter, 1, 0)
        grid.addWidget(self.overlay, 1, 0)
        grid.addWidget(self.bar, 1, 1)
        grid.addWidget(self.keys, 2, 0, 1, 2)
        grid.setRowStretch(1, 1)

    @property
    def aspect(self) -> float:
        return float(self.plotter.width() / max(self.plotter.height(), 1))

    def show_display(self, display: Display) -> Scene:
        if self.scene is not None:
            self.scene.remove()
        self.scene = scene = self._make_scene(self.plotter, display, self.devicePixelRatioF())
        self.title.setText(scene.title)
        self.bar.scale, self.keys.keys = scene.scale, scene.keys
        self.overlay.sentence = scene.absence
        self.update()
        return scene

    def follow_camera(self) -> None:
        if self.scene is None:
            return
        towards_viewer = self.plotter.camera.GetViewPlaneNormal()
        self.view.setText(view_name(self.scene.display.case.anatomy.body_axes, towards_viewer))
        self.overlay.marks = self.scene.marks(self.aspect)
        self.overlay.update()
        self.plotter.update()

    def release(self) -> None:
        self.scene = None
        self.plotter.close()

    def set_smooth_edges(self, smooth: bool) -> None:
        self.plotter.render_window.SetMultiSamples(SAMPLES if smooth else 0)
        self.plotter.update()


class Views(QFrame):
    """The heart's views share one camera, and only the moving views redraw with time."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setProperty("role", "rule")
        self._session = session
        self._cameras = {"heart": pv.Camera(), "torso": pv.Camera()}
        self._shown: Display | None = None
        self._turned = False
        self.panes = {name: Pane(make_scene) for name, make_scene in SCENES.items()}
        grid = QGridLayout(self)
        grid.setContentsMargins(1, 0, 1, 1)
        grid.setSpacing(1)
        for index, pane in enumerate(self.panes.values()):
            row, column = divmod(index, 2)
            grid.addWidget(pane, row, column)
            grid.setRowStretch(row, 1)
            grid.setColumnStretch(column, 1)
            pane.turned.connect(self._follow_user)
        # After the layout has given the panes their sizes.
        self._refit = QTimer(self, singleShot=True, interval=0)
        self._refit.timeout.connect(self._place_cameras)
        session.display_changed.connect(self._show_display)
        session.playhead.moved.connect(self._show_time)
        session.playhead.changed.connect(self._choose_quality)

    def reset_cameras(self) -> None:
        self._turned = False
        self._place_cameras()

    def release(self) -> None:
        self._refit.stop()
        for pane in self.panes.values():
            pane.release()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._refit.start()

    def _show_display(self) -> None:
        display, before = self._session.display, self._shown
        if display is None:
            return
        self._shown = display
        for pane in self.panes.values():
            pane.plotter.camera = self._cameras[pane.show_display(display).subject]
        if before is None or before.case.anatomy is not display.case.anatomy:
            self._turned = False
        # Two results of one case are compared from one side.
        if before is not None and before.case is display.case:
            self._follow_cameras()
        else:
            self._place_cameras()

    def _place_cameras(self) -> None:
        if not self._turned:
            for pane in self.panes.values():
                if pane.scene is not None:
                    pane.scene.look_from(pane.scene.direction, pane.aspect)
        self._follow_cameras()

    def _follow_cameras(self) -> None:
        for pane in self.panes.values():
            pane.follow_camera()

    def _follow_user(self) -> None:
        self._turned = True
        turned = self.sender()
        assert isinstance(turned, Pane)
        for pane in self.panes.values():
            if pane.plotter.camera is turned.plotter.camera:
                pane.follow_camera()

    def _moving(self) -> list[tuple[Pane, Scene]]:
        scenes = [(pane, pane.scene) for pane in self.panes.values()]
        return [(pane, scene) for pane, scene in scenes if scene is not None and scene.moves]

    def _show_time(self, time_ms: float) -> None:
        for pane, scene in self._moving():
            if scene.absence is None:
                scene.show_time(time_ms)
                pane.plotter.update()

    def _choose_quality(self) -> None:
        """Multisampling halves the frame rate of software OpenGL."""
        for pane, _ in self._moving():
            pane.set_smooth_edges(not self._session.playhead.playing)
