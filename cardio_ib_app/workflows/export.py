"""A case's result as a figure or a movie."""

import multiprocessing
from multiprocessing.connection import Connection
from pathlib import Path

from cardio_ib_app.case.case import Case
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress, Update, silent
from cardio_ib_app.files.atomic import replacing

EXPORT_FORMATS = {".png": "PNG figure", ".mp4": "MP4 movie"}
POLL_S = 0.1


def export(
    case: Case, path: str | Path, time_ms: float | None = None, progress: Progress = silent
) -> None:
    """Writes `case.result` in the format that the suffix names. It needs no display.

    A figure shows `time_ms`, on the recording's clock, or else the middle of the QRS. A movie
    shows the whole beat.
    """
    path = Path(path)
    _check(case, path)
    with replacing(path) as scratch:
        _write(case, scratch, time_ms, progress)


def export_in_process(
    case: Case, path: Path, time_ms: float | None = None, progress: Progress = silent
) -> None:
    """`export` for a program with OpenGL views of its own, which no other thread may render by."""
    _check(case, path)
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    latest = Update("Starting the export", 0.0)
    progress(latest)
    # The scratch file is this process's, so that stopping the child leaves nothing behind.
    with replacing(path) as scratch, receiver:
        child = context.Process(target=_serve, args=(sender, case, scratch, time_ms), daemon=True)
        with sender:
            child.start()
        try:
            while True:
                message = _receive(receiver, path) if receiver.poll(POLL_S) else latest
                if isinstance(message, Exception):
                    raise message
                if message is None:
                    return
                latest = message
                progress(latest)
        finally:
            child.kill()
            child.join()


def _check(case: Case, path: Path) -> None:
    if path.suffix.lower() not in EXPORT_FORMATS:
        choices = " or ".join(f"{suffix} ({name})" for suffix, name in EXPORT_FORMATS.items())
        raise InputError(f"{path.name} names no format for export. End the name in {choices}.")
    if case.result is None:
        raise InputError(f"{case.recording.name} has no result to export. Reconstruct it first.")


def _write(case: Case, path: Path, time_ms: float | None, progress: Progress) -> None:
    # VTK and matplotlib take seconds to import.
    from cardio_ib_app.render.display import make_display
    from cardio_ib_app.render.writers import write_figure, write_movie

    display = make_display(case, case.result)
    start_ms, end_ms = display.span_ms
    if time_ms is not None and not start_ms <= time_ms <= end_ms:
        raise InputError(
            f"The result for {case.recording.name} covers {start_ms:g} to {end_ms:g} ms, "
            f"but {time_ms:g} ms was asked for. Choose a time in that range."
        )
    if path.suffix.lower() == ".mp4":
        write_movie(display, path, progress)
    else:
        write_figure(display, path, display.mid_qrs_ms if time_ms is None else time_ms, progress)


def _serve(sender: Connection, case: Case, path: Path, time_ms: float | None) -> None:
    """Sends updates, then None or the error."""
    try:
        _write(case, path, time_ms, sender.send)
    except Exception as error:
        sender.send(error)
    else:
        sender.send(None)


def _receive(receiver: Connection, path: Path) -> Update | Exception | None:
    try:
        return receiver.recv()
    except EOFError:
        raise InputError(
            f"{path.name} was not written, because the process that draws it stopped. "
            "It needs OpenGL: on Debian or Ubuntu, install libosmesa6."
        ) from None
