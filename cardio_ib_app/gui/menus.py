"""Where the actions are: the menus and the toolbar."""

from collections.abc import Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMainWindow, QMenu, QToolBar, QToolButton, QWidget

from cardio_ib_app.gui.actions import Actions
from cardio_ib_app.gui.widgets.basic import set_role
from cardio_ib_app.gui.widgets.style import icon


def add_menus(window: QMainWindow, do: Actions) -> None:
    recent = _menu(window, "Open &recent")
    recent.aboutToShow.connect(lambda: _fill(recent, do.recent_files(), [do.forget_recent]))
    opening = [
        [do.open_folder, do.new_case, do.open_ecg, do.import_ecg],
        [
            do.open_case,
            recent.menuAction(),
            _menu(window, "E&xamples", [*do.examples.values()]).menuAction(),
        ],
    ]
    exporting = [*do.exports.values(), do.write_results, do.export_transfer]
    saving = [do.save, do.save_as, do.close_case]
    cameras = _menu(window, "&Look from", [*do.tools.presets.values()]).menuAction()
    for menu in (
        _menu(window, "&File", *opening, saving, exporting, [do.file_information], [do.quit]),
        _menu(
            window,
            "&Edit",
            [do.undo, do.redo],
            [do.correct_anatomy, do.choose_beat],
            [do.read_again, do.add_truth],
        ),
        _menu(
            window,
            "&Run",
            [do.reconstruct, do.simulate],
            [do.batch, do.open_batch],
            [do.train, do.choose_model, do.assess],
            [do.assess_stacks, do.benchmark],
        ),
        _menu(
            window,
            "&View",
            [*do.pages.values()],
            [do.play, *do.steps],
            [cameras, do.tools.reset, do.link, do.tools.cut],
            [do.show_case_panel, do.show_metrics],
            [*do.themes.values()],
            [do.colour_blind],
        ),
        _menu(window, "&Help", [do.gestures, do.about]),
    ):
        window.menuBar().addMenu(menu)
    _add_toolbar(window, do, _menu(window, "Open", *opening), _menu(window, "Export", exporting))


def _menu(parent: QWidget, title: str, *groups: Sequence[QAction]) -> QMenu:
    menu = QMenu(title, parent)
    _fill(menu, *groups)
    return menu


def _fill(menu: QMenu, *groups: Sequence[QAction]) -> None:
    menu.clear()
    for group in groups:
        menu.addSeparator()
        menu.addActions(group)


def _add_toolbar(window: QMainWindow, do: Actions, opening: QMenu, exporting: QMenu) -> None:
    toolbar = QToolBar("Toolbar", movable=False, iconSize=QSize(18, 18))
    toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    toolbar.toggleViewAction().setVisible(False)
    for action in do.pages.values():
        toolbar.addAction(action)
        set_role(toolbar.widgetForAction(action), "page")
    toolbar.addSeparator()
    toolbar.addWidget(_drop_down(opening, "folder-open-outline"))
    toolbar.addAction(do.save)
    toolbar.addWidget(_drop_down(exporting, "export-variant"))
    toolbar.addSeparator()
    do.tools.add_to(toolbar)
    window.addToolBar(toolbar)


def _drop_down(menu: QMenu, picture: str) -> QToolButton:
    made = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
    made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    made.setIconSize(QSize(18, 18))
    made.setIcon(icon(picture))
    made.setText(menu.title())
    made.setMenu(menu)
    return made
