"""Where the actions are: the menus and the toolbar."""

from collections.abc import Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMainWindow, QMenu, QToolBar, QToolButton, QWidget

from cardio_ib_app.gui.actions import Actions
from cardio_ib_app.gui.widgets.basic import set_role
from cardio_ib_app.gui.widgets.style import icon


def add_menus(window: QMainWindow, actions: Actions) -> None:
    recent = _menu(window, "Open &recent")
    recent.aboutToShow.connect(
        lambda: _fill(recent, actions.recent_files(), [actions.forget_recent])
    )
    opening = [
        [actions.open_folder, actions.new_case, actions.open_ecg, actions.import_ecg],
        [
            actions.open_case,
            recent.menuAction(),
            _menu(window, "E&xamples", [*actions.examples.values()]).menuAction(),
        ],
    ]
    exporting = [*actions.exports.values(), actions.write_results, actions.export_transfer]
    saving = [actions.save, actions.save_as, actions.close_case]
    cameras = _menu(window, "&Look from", [*actions.tools.presets.values()]).menuAction()
    for menu in (
        _menu(
            window, "&File", *opening, saving, exporting, [actions.file_information], [actions.quit]
        ),
        _menu(
            window,
            "&Edit",
            [actions.undo, actions.redo],
            [actions.correct_anatomy, actions.choose_beat],
            [actions.read_again, actions.add_truth],
        ),
        _menu(
            window,
            "&Run",
            [actions.reconstruct, actions.simulate],
            [actions.batch, actions.open_batch],
            [actions.train, actions.choose_model, actions.assess],
            [actions.assess_stacks, actions.benchmark],
        ),
        _menu(
            window,
            "&View",
            [*actions.pages.values()],
            [actions.play, *actions.steps],
            [cameras, actions.tools.reset, actions.link, actions.tools.cut],
            [actions.show_case_panel, actions.show_metrics],
            [*actions.themes.values()],
            [actions.colour_blind],
        ),
        _menu(window, "&Help", [actions.gestures, actions.about]),
    ):
        window.menuBar().addMenu(menu)
    _add_toolbar(
        window, actions, _menu(window, "Open", *opening), _menu(window, "Export", exporting)
    )


def _menu(parent: QWidget, title: str, *groups: Sequence[QAction]) -> QMenu:
    menu = QMenu(title, parent)
    _fill(menu, *groups)
    return menu


def _fill(menu: QMenu, *groups: Sequence[QAction]) -> None:
    menu.clear()
    for group in groups:
        menu.addSeparator()
        menu.addActions(group)


def _add_toolbar(window: QMainWindow, actions: Actions, opening: QMenu, exporting: QMenu) -> None:
    toolbar = QToolBar("Toolbar", movable=False, iconSize=QSize(18, 18))
    toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    toolbar.toggleViewAction().setVisible(False)
    for action in actions.pages.values():
        toolbar.addAction(action)
        set_role(toolbar.widgetForAction(action), "page")
    toolbar.addSeparator()
    toolbar.addWidget(_drop_down(opening, "folder-open-outline"))
    toolbar.addAction(actions.save)
    toolbar.addWidget(_drop_down(exporting, "export-variant"))
    toolbar.addSeparator()
    actions.tools.add_to(toolbar)
    window.addToolBar(toolbar)


def _drop_down(menu: QMenu, icon_name: str) -> QToolButton:
    made = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
    made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    made.setIconSize(QSize(18, 18))
    made.setIcon(icon(icon_name))
    made.setText(menu.title())
    made.setMenu(menu)
    return made
