"""File dialogs and questions. Each opens without blocking, and answers through a callback."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtGui import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from cardio_ib_app.gui.state.fields import file_filter

Answer = QMessageBox.StandardButton


class FileChooser:
    """File dialogs that start where the last one ended."""

    def __init__(self) -> None:
        self.folder = Path.cwd()

    def existing(
        self,
        parent: QWidget,
        title: str,
        name_filter: str,
        chosen: Callable[..., Any],
        mode: QFileDialog.FileMode = QFileDialog.FileMode.ExistingFile,
    ) -> None:
        """Asks for existing files or a folder. `chosen` gets each path as an argument."""
        dialog = QFileDialog(parent, title, str(self.folder), name_filter)
        dialog.setFileMode(mode)
        self._open(dialog, chosen)

    def several(
        self, parent: QWidget, title: str, name_filter: str, chosen: Callable[..., Any]
    ) -> None:
        self.existing(parent, title, name_filter, chosen, QFileDialog.FileMode.ExistingFiles)

    def directory(self, parent: QWidget, title: str, chosen: Callable[[Path], Any]) -> None:
        self.existing(parent, title, "", chosen, QFileDialog.FileMode.Directory)

    def new(
        self,
        parent: QWidget,
        title: str,
        kind: str,
        name: str,
        chosen: Callable[[Path], Any],
        other_suffixes: tuple[str, ...] = (),
    ) -> None:
        suffix = Path(name).suffix

        def complete(typed: Path) -> None:
            # Qt adds the suffix only to a name with no dot, which "patient 1.2" has.
            path = typed.with_name(typed.name + suffix)
            if typed.suffix.lower() in (suffix, *other_suffixes):
                chosen(typed)
            elif path.exists():
                answers = {Answer.Yes: lambda: chosen(path)}
                ask(parent, "Replace this file?", f"{path.name} already exists.", answers)
            else:
                chosen(path)

        name_filter = file_filter(kind, (suffix, *other_suffixes))
        dialog = QFileDialog(parent, title, str(self.folder), name_filter)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(suffix)
        dialog.selectFile(name)
        self._open(dialog, complete)

    def _open(self, dialog: QFileDialog, chosen: Callable[..., Any]) -> None:
        def accepted() -> None:
            paths = [Path(name) for name in dialog.selectedFiles()]
            self.folder = paths[0].parent
            chosen(*paths)

        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.accepted.connect(accepted)
        dialog.open()


def ask(
    parent: QWidget,
    question: str,
    detail: str,
    answers: dict[Answer, Callable[[], Any]],
    texts: dict[Answer, str] | None = None,
) -> None:
    """Asks a question, and offers Cancel, which is the default if the first answer loses work."""
    box = QMessageBox(QMessageBox.Icon.NoIcon, "CardioIB", f"{question}\n\n{detail}", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    for answer in (*answers, Answer.Cancel):
        button = box.addButton(answer)
        button.setText((texts or {}).get(answer, button.text()))
    first = next(iter(answers))
    box.setDefaultButton(Answer.Cancel if first in (Answer.Yes, Answer.Discard) else first)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def finished() -> None:
        if (answer := box.standardButton(box.clickedButton())) in answers:
            answers[answer]()

    box.finished.connect(finished)
    box.open()
