"""Forms that keep what is rarely used folded away, and say why they cannot be confirmed."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QFormLayout, QLineEdit, QTabWidget, QWidget

from cardio_ib_app.gui.dialogs.questions import Form
from cardio_ib_app.gui.widgets.basic import label, single_shot, tool_button
from cardio_ib_app.gui.widgets.fields import SpanField
from cardio_ib_app.gui.widgets.layouts import Grow, hbox, vbox
from cardio_ib_app.gui.widgets.style import icon

Rows = Mapping[str, QWidget]
_TITLE_BAR_PX = 30


class More(QWidget):
    """Rows behind a button, with a tab for each group if there are several."""

    def __init__(self, groups: Mapping[str, Rows], title: str = "More") -> None:
        super().__init__()
        self.button = tool_button(title, "Show or hide the options that are rarely needed")
        self.button.setCheckable(True)
        self.button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.tabs = QTabWidget(tabBarAutoHide=True)
        # Fusion's own pane is the colour of a dark button, which would vanish on it.
        self.tabs.setStyleSheet("QTabWidget::pane { border: 1px solid #50808080; }")
        for name, rows in groups.items():
            page = QWidget()
            form = QFormLayout(page, horizontalSpacing=12, verticalSpacing=8)
            form.setContentsMargins(10, 10, 10, 10)
            for text, field in rows.items():
                form.addRow(text, field)
            self.tabs.addTab(page, name)
        self.setLayout(vbox(hbox(self.button, Grow()), self.tabs))
        self.button.toggled.connect(self._unfold)
        self._unfold(False)

    def _unfold(self, is_open: bool) -> None:
        self.button.setIcon(icon("chevron-down" if is_open else "chevron-right"))
        self.tabs.setVisible(is_open)


def unfinished(parent: QWidget) -> str:
    """What is wrong with an entry that is half typed, which must not pass for an empty one."""
    for field in parent.findChildren(QLineEdit):
        if field.isEnabled() and field.placeholderText() and not field.hasAcceptableInput():
            return f"'{field.text()}' is not complete. Finish it, or clear it."
    if any(span.isEnabled() and span.is_half_given for span in parent.findChildren(SpanField)):
        return "A stretch of time has only one end. Give both, or neither."
    return ""


def watch(parent: QWidget, changed: Callable[[], None]) -> None:
    for combo in parent.findChildren(QComboBox):
        combo.currentIndexChanged.connect(changed)
    for field in parent.findChildren(QLineEdit):
        field.textChanged.connect(changed)


def fit_height(dialog: QDialog) -> None:
    """To the rows that are shown now, and up from the screen's lower edge."""
    layout, screen = dialog.layout(), dialog.screen().availableGeometry()
    assert layout is not None
    layout.activate()
    wrapped_px = layout.totalHeightForWidth(dialog.width()) if layout.hasHeightForWidth() else 0
    dialog.resize(dialog.width(), wrapped_px or dialog.sizeHint().height())
    if dialog.isVisible() and (over_px := dialog.frameGeometry().bottom() - screen.bottom()) > 0:
        dialog.move(dialog.x(), max(dialog.y() - over_px, screen.top() + _TITLE_BAR_PX))


class FoldingForm(Form):
    """A subclass makes its fields, calls `lay_out`, and overrides `refresh`."""

    def lay_out(self, rows: Rows, more: Mapping[str, Rows], width_px: int = 560) -> None:
        self.setMinimumWidth(width_px)
        for text, field in rows.items():
            self.rows.addRow(text, field)
        self.more, self.problem = More(more), label(role="problem", wrap=True)
        self.rows.addRow(self.more)
        self.rows.addRow(self.problem)
        self.rows.setRowVisible(self.more, bool(more))
        self._refit = single_shot(self, lambda: fit_height(self))
        self.more.button.toggled.connect(self.follow)
        watch(self, self.follow)
        self.follow()

    def refresh(self) -> bool:
        """Shows the rows that apply, and says whether all that is needed has been given."""
        return True

    def follow(self) -> None:
        is_whole, problem = self.refresh(), unfinished(self)
        self.problem.setText(problem)
        self.rows.setRowVisible(self.problem, bool(problem))
        self.confirm.setEnabled(is_whole and not problem)
        self._refit.start()
