"""Results, on stdout, and progress and messages, on stderr."""

import io
import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console
from rich.table import Column, Table

from cardio_ib_app.core.progress import Progress, Update, WarningUpdate

_console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def escape_unencodable_output() -> None:
    """Prints a character that the output's encoding lacks, such as λ in cp1252, as its escape."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def tell(message: str, style: str = "") -> None:
    _console.print(message, style=style)


@contextmanager
def console_progress() -> Iterator[Progress]:
    """Shows progress as a bar on a terminal, and elsewhere as a line for each new stage."""
    stage = bars.TextColumn("{task.description}", markup=False)
    columns = stage, bars.BarColumn(), bars.TimeElapsedColumn()
    announced: set[str] = set()
    with bars.Progress(
        *columns, console=_console, transient=True, disable=not _console.is_terminal
    ) as display:
        task = display.add_task("Starting", total=1)

        def report(update: Update) -> None:
            if isinstance(update, WarningUpdate):
                tell(f"Warning: {update.stage}", "yellow")
                return
            loss = "" if update.loss is None else f", loss {update.loss:.2f}"
            display.update(task, description=update.stage + loss, completed=update.fraction)
            if not _console.is_terminal and update.stage not in announced:
                announced.add(update.stage)
                tell(f"{update.stage}...")

        yield report


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """Prints rows under the first, which is their heading. Columns after the first are figures."""
    first, *others = rows[0]
    table = Table(first, *(Column(name, justify="right") for name in others), box=None)
    for row in rows[1:]:
        table.add_row(*row)
    Console(markup=False, highlight=False, emoji=False).print("", table)


def print_facts(facts: Mapping[str, object], as_json: bool) -> None:
    def written(value: object) -> str:
        if isinstance(value, list | tuple):
            return ", ".join(map(written, value))
        return f"{value:.4g}" if isinstance(value, float) else str(value)

    if as_json:
        print(json.dumps(facts, allow_nan=False))
    else:
        print("\n".join(f"{key}: {written(value)}" for key, value in facts.items()))
