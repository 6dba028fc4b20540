import ast
import re
from pathlib import Path

import pytest

import cardio_ib_app
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.gui.state.wording import cause_of, explain, without_flags
from cardio_ib_app.render.flags import strip_flags

OF_COMMANDS_ALONE = {"cli", "learning", "gui"}


@pytest.mark.parametrize(
    ("note", "in_window"),
    [
        ("Give the true rate in Hz (--rate).", "Give the true rate in Hz."),
        ("Choose that beat (--beat ectopic).", "Choose that beat (under Beats and leads)."),
    ],
)
def test_the_window_names_controls_and_not_flags(note, in_window):
    assert without_flags(note) == in_window


def test_an_error_names_the_field_and_a_dialog_that_asks_gives_only_the_cause():
    error = InputError("Its tags are 1 (9.5 mL), 2 (30 mL). Name the wall (--labels).")
    assert explain(error).endswith("Name the wall (under Labels, in File → New case from files).")
    assert cause_of(error) == "Its tags are 1 (9.5 mL), 2 (30 mL)."


def test_a_page_names_neither_flags_nor_controls():
    advice = "Name the leads II (mV),I (--lead-names), or choose a stretch (--window 0 10)."
    assert strip_flags(advice) == "Name the leads II (mV),I, or choose a stretch."


def messages(node):
    """Yields the strings below a node, but for docstrings, with each f-string as one."""
    if isinstance(node, ast.JoinedStr):
        yield "".join(part.value if isinstance(part, ast.Constant) else "X" for part in node.values)
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        for child in ast.iter_child_nodes(node):
            yield from messages(child)


def test_every_message_that_the_window_may_show_has_its_flags_in_brackets():
    root = Path(cardio_ib_app.__file__).parent
    folders = [folder for folder in root.iterdir() if folder.name not in OF_COMMANDS_ALONE]
    sources = [path.read_text("utf-8") for folder in folders for path in folder.rglob("*.py")]
    texts = [text for source in sources if "--" in source for text in messages(ast.parse(source))]
    texts = [text for text in texts if " " in text]  # The others are a command's own arguments.
    assert any("(--rate)" in text for text in texts)
    assert [text for text in texts if re.search(r"--[a-z]", strip_flags(" " + text))] == []
