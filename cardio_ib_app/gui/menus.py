"""Where the actions are: the menus and the toolbar."""

from collections.abc import Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMainWindow, QMenu, QToolBar, QToolButton, QWidget

from cardio_ib_app.gui.actions import RESEARCH_PAGES, Actions
from cardio_ib_app.gui.widgets.basic import set_role, tool_button


def add_menus(window: QMainWindow, actions: Actions) -> None:
    recent = _menu(window, "Open &recent")
    recent.aboutToShow.connect(
        lambda: _fill(recent, actions.recent_files(), [actions.forget_recent])
    )
    examples = _menu(window, "E&xamples", [*actions.examples.values()])
    cameras = _menu(window, "&Look from", [*actions.tools.presets.values()])
    opening = [
        [actions.open_folder, actions.new_case, actions.open_ecg, actions.import_ecg],
        [actions.open_cohort, actions.open_case, recent.menuAction(), examples.menuAction()],
    ]
    saving = [actions.save, actions.save_as, actions.close_case]
    exporting = [*actions.exports.values(), actions.write_results, actions.export_transfer]
    menus = {
        "&File": [*opening, saving, exporting, [actions.file_information], [actions.quit]],
        "&Edit": [
            [actions.undo, actions.redo],
            [actions.correct_anatomy, actions.choose_beat],
            [actions.read_again, actions.add_truth],
        ],
        "&Run": [
            [actions.reconstruct, actions.reconstruct_shapes, actions.simulate],
            [actions.train, actions.choose_model, actions.assess],
            [actions.assess_stacks, actions.benchmark],
        ],
        "&View": [
            [*actions.pages.values()],
            [actions.play, *actions.steps],
            [cameras.menuAction(), actions.tools.reset, actions.link, actions.tools.cut],
            [actions.four_views, actions.show_case_panel, actions.show_metrics],
            [*actions.themes.values()],
            [actions.colour_blind],
        ],
        "&Help": [[actions.gestures, actions.about]],
    }
    for title, groups in menus.items():
        window.menuBar().addMenu(_menu(window, title, *groups))
    drop_downs = _menu(window, "Open", *opening), _menu(window, "Export", exporting)
    _add_toolbar(window, actions, *drop_downs)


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
    research = [actions.pages[name] for name in RESEARCH_PAGES]
    for action in actions.pages.values():
        if action not in research:
            toolbar.addAction(action)
            set_role(toolbar.widgetForAction(action), "page")
    toolbar.addWidget(_pages_drop_down(_menu(window, "Research", research)))
    toolbar.addSeparator()
    toolbar.addWidget(_drop_down(opening, "folder-open-outline"))
    toolbar.addAction(actions.save)
    toolbar.addWidget(_drop_down(exporting, "export-variant"))
    toolbar.addSeparator()
    toolbar.addAction(actions.four_views)
    toolbar.addSeparator()
    actions.tools.add_to(toolbar)
    window.addToolBar(toolbar)


def _pages_drop_down(menu: QMenu) -> QToolButton:
    """Returns one button for several pages, which takes the name of the one that is shown."""
    button = _drop_down(menu, "chevron-down")
    button.setCheckable(True)
    set_role(button, "page")

    def follow() -> None:
        shown = [action.text() for action in menu.actions() if action.isChecked()]
        button.setText(shown[0] if shown else menu.title())
        button.setChecked(bool(shown))

    for action in menu.actions():
        action.toggled.connect(follow)
    return button


def _drop_down(menu: QMenu, icon_name: str) -> QToolButton:
    button = tool_button(menu.title(), icon_name=icon_name)
    button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    button.setIconSize(QSize(18, 18))
    button.setMenu(menu)
    return button
