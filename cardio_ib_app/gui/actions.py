"""The actions, and the menus and toolbar that hold them."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMainWindow, QMenu, QToolBar

from cardio_ib_app.gui.jobs import JobRunner, Lane, Tie
from cardio_ib_app.gui.prompts import Prompts
from cardio_ib_app.gui.session import Session
from cardio_ib_app.gui.style import icon
from cardio_ib_app.inverse.methods import METHODS

STEP_MS = 2


class Actions:
    def __init__(
        self, window: QMainWindow, session: Session, runner: JobRunner, prompts: Prompts
    ) -> None:
        self._window, self._session, self._runner = window, session, runner
        make, playhead = self._make, session.playhead
        self.new_case = make("&New case from files…", prompts.new_case, "Ctrl+N")
        self.open_folder = make("Open patient &folder…", prompts.open_folder, "Ctrl+Shift+O")
        self.open_ecg = make("Open &ECG on this anatomy…", prompts.open_ecg, "Ctrl+E")
        self.import_ecg = make("&Import an ECG with a preview…", prompts.import_ecg, "Ctrl+I")
        self.read_again = make("&Read the ECG with other options…", prompts.read_again)
        self.choose_beat = make("&Beats and leads…", prompts.choose_beat, "Ctrl+B")
        self.correct_anatomy = make("Check and correct the &anatomy…", prompts.correct_anatomy)
        self.add_truth = make("Add &truth to score against…", prompts.add_truth)
        self.export_transfer = make("Export &transfer matrix…", prompts.export_transfer)
        self.open_case = make("&Open saved case…", prompts.open_case, "Ctrl+O")
        self.open_example = make("Open the e&xample", prompts.open_example)
        self.save = make("&Save case", prompts.save, "Ctrl+S")
        self.save_as = make("Save case &as…", prompts.save_as, "Ctrl+Shift+S")
        self.export_figure = make("Export fi&gure (PNG)…", lambda: prompts.export(".png"))
        self.export_movie = make("Export &movie (MP4)…", lambda: prompts.export(".mp4"))
        self.quit = make("&Quit", window.close, "Ctrl+Q")
        self.reconstruct = make("&Reconstruct", prompts.commands.reconstruct, "Ctrl+R")
        self.simulate = make("&Simulate a beat…", prompts.simulate)
        self.train = make("&Train a model into a file…", prompts.train)
        self.choose_model = make("Choose a &model file…", prompts.choose_model)
        self.assess = make("Specificity and &generalisation…", prompts.assess)
        self.play = make("&Play or pause", playhead.toggle, "Space")
        self.step_back = make("Step &back", lambda: playhead.step(-STEP_MS), "Left")
        self.step_on = make("Step &forward", lambda: playhead.step(STEP_MS), "Right")
        self.reset_views = make("&Reset the cameras", None, "Home")
        self._fill_menus()
        self.toolbar = self._fill_toolbar()
        for signal in (session.display_changed, session.details_changed, runner.changed):
            signal.connect(self._enable)
        self._enable()

    def _make(self, text: str, run: Callable[[], Any] | None, shortcut: str = "") -> QAction:
        action = QAction(text, self._window)
        action.setShortcut(shortcut)
        if run is not None:
            # Through a lambda, or Qt would pass `checked` as the first optional argument.
            action.triggered.connect(lambda: run())
        return action

    def _fill_menus(self) -> None:
        opening = [self.new_case, self.open_folder, self.open_ecg, self.import_ecg]
        menus = {
            "&File": [
                opening,
                [self.open_case, self.open_example],
                [self.save, self.save_as],
                [self.export_figure, self.export_movie, self.export_transfer],
                [self.quit],
            ],
            "&Edit": [[self.correct_anatomy, self.choose_beat], [self.read_again, self.add_truth]],
            "&Run": [
                [self.reconstruct, self.simulate],
                [self.train, self.choose_model, self.assess],
            ],
            "&View": [[self.play, self.step_back, self.step_on], [self.reset_views]],
        }
        for title, groups in menus.items():
            menu = QMenu(title, self._window)
            for group in groups:
                menu.addSeparator()
                menu.addActions(group)
            self._window.menuBar().addMenu(menu)

    def _fill_toolbar(self) -> QToolBar:
        toolbar = QToolBar("Toolbar", movable=False, iconSize=QSize(18, 18))
        toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        toolbar.toggleViewAction().setVisible(False)
        groups = [
            [
                (self.new_case, "New case", "file-plus-outline"),
                (self.open_folder, "Patient folder", "folder-open-outline"),
                (self.open_case, "Open case", "file-outline"),
                (self.save, "Save", "content-save-outline"),
            ],
            [
                (self.correct_anatomy, "Anatomy", "axis-arrow"),
                (self.choose_beat, "Beats", "pulse"),
            ],
            [
                (self.reconstruct, "Reconstruct", "heart-pulse"),
                (self.simulate, "Simulate", "flash"),
            ],
            [
                (self.export_figure, "Export figure", "image-outline"),
                (self.export_movie, "Export movie", "movie-open-outline"),
            ],
            [(self.reset_views, "Reset cameras", "camera-retake-outline")],
        ]
        for group in groups:
            if toolbar.actions():
                toolbar.addSeparator()
            for action, short_text, picture in group:
                action.setToolTip(action.toolTip())
                action.setIconText(short_text)
                action.setIcon(icon(picture))
                action.setIconVisibleInMenu(False)
                toolbar.addAction(action)
        self._window.addToolBar(toolbar)
        return toolbar

    def _enable(self) -> None:
        display, free = self._session.display, not self._runner.wanted(Lane.LONG)
        is_open, learned = display is not None, bool(METHODS[self._session.method].network)
        playback = (self.play, self.step_back, self.step_on, self.reset_views)
        for action in (self.save, self.save_as, *playback):
            action.setEnabled(is_open)
        for action in (self.export_figure, self.export_movie):
            action.setEnabled(free and display is not None and display.result is not None)
        # A dialog must not revise a case that is about to be replaced.
        stays = is_open and not any(
            job.tie is Tie.LATEST_REQUEST and not job.cancelled.is_set()
            for job in self._runner.jobs
        )
        for action in (self.choose_beat, self.correct_anatomy):
            action.setEnabled(stays)
        self.read_again.setEnabled(stays and self._session.source is not None)
        self.export_transfer.setEnabled(free and is_open)
        self.reconstruct.setEnabled(free and is_open)
        self.add_truth.setEnabled(free and stays)
        self.simulate.setEnabled(free)
        for action in (self.train, self.assess):
            action.setEnabled(free and is_open and learned)
        self.choose_model.setEnabled(is_open and learned)
