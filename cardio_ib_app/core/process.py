"""Work in a process of its own, for what may not share one with the window: VTK, pyplot, pools."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress, Update

Result = TypeVar("Result")

_POLL_S = 0.1
_GRACE_S = 0.5


@dataclass(frozen=True)
class _Outcome:
    result: Any = None
    error: Exception | None = None


def run_in_process(
    work: Callable[[Progress], Result], progress: Progress, starting: str, died: str
) -> Result:
    """`work(progress)` in a spawned process, which has ended when this returns or raises.

    `work` must pickle, as a `partial` of a top-level function does. `progress` is called at least
    ten times a second, so it can cancel work that reports seldom. `starting` is the stage until the
    work reports one, and `died` the error's message if the process crashes.
    """
    latest = Update(starting, 0.0)
    progress(latest)
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    # Not a daemon, which could have no workers of its own.
    child = context.Process(target=_serve, args=(theirs,))
    # Sending waits for the child to start, and cancelling must not.
    sender = threading.Thread(target=_send, args=(ours, pickle.dumps(work)))
    with ours:
        with theirs:
            child.start()
        sender.start()
        try:
            while isinstance(message := _receive(ours, latest, died), Update):
                progress(message)
                latest = replace(message, provisional=None)
            child.kill()
        finally:
            child.terminate()
            child.join(_GRACE_S)
            child.kill()
            child.join()
            sender.join()
    if message.error is not None:
        raise message.error
    return message.result


def _send(connection: Connection, pickled: bytes) -> None:
    with suppress(OSError):
        connection.send_bytes(pickled)


def _receive(connection: Connection, latest: Update, died: str) -> Update | _Outcome:
    try:
        return connection.recv() if connection.poll(_POLL_S) else latest
    except (EOFError, OSError):
        raise InputError(died) from None


def _serve(connection: Connection) -> None:
    # Being stopped unwinds the work, which then closes its pools and removes its scratch files.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        outcome = _Outcome(connection.recv()(connection.send))
    except Exception as error:
        if not isinstance(error, InputError):
            error.add_note(traceback.format_exc())
        outcome = _Outcome(error=error)
    connection.send(outcome)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
