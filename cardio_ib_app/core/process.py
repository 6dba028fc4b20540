"""Work in a process of its own, for what may not share one with the window: VTK, pyplot, pools."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress, Update

Result = TypeVar("Result")

_POLL_S = 0.1
_GRACE_S = 0.5
_NICENESS = 10
"""So that the window has first call on the cores."""


@dataclass(frozen=True)
class _Outcome:
    result: Any = None
    error: Exception | None = None


class StandingProcess:
    """Spawned for its first work and kept for the next, with all that it has imported."""

    def __init__(self, daemon: bool) -> None:
        """A daemon ends with the program though it is never closed, but can have no workers."""
        self._daemon = daemon
        self._child: tuple[BaseProcess, Connection] | None = None
        self._sender: threading.Thread | None = None

    def run(
        self, work: Callable[[Progress], Result], progress: Progress, starting: str, died: str
    ) -> Result:
        """`work(progress)`. Cancelling it ends the process.

        `work` must pickle, as a `partial` of a top-level function does. `progress` is called at
        least ten times a second, so it can cancel work that reports seldom. `starting` is the stage
        until the work reports one, and `died` the error's message if the process crashes.
        """
        latest = Update(starting, 0.0)
        try:
            progress(latest)
            pickled, connection = pickle.dumps(work), self._connect()
            # Sending waits for the child to start, and cancelling must not.
            sender = threading.Thread(target=_send, args=(connection, pickled), daemon=True)
            sender.start()
            self._sender = sender
            while isinstance(message := _receive(connection, latest, died), Update):
                progress(message)
                latest = replace(message, provisional=None)
        except BaseException:
            self.close(_GRACE_S)
            raise
        if message.error is not None:
            raise message.error
        return message.result

    def close(self, grace_s: float = 0.0) -> None:
        if self._child is not None:
            (process, connection), self._child = self._child, None
            process.terminate()
            process.join(grace_s)
            process.kill()
            process.join()
            # Its write fails now that the child has gone, and must end before the pipe is closed.
            if self._sender is not None:
                self._sender.join()
            connection.close()

    def _connect(self) -> Connection:
        if self._child is None or not self._child[0].is_alive():
            self.close()
            context = multiprocessing.get_context("spawn")
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(theirs,), daemon=self._daemon)
            with theirs:
                process.start()
            self._child = process, ours
        return self._child[1]


def run_in_process(
    work: Callable[[Progress], Result], progress: Progress, starting: str, died: str
) -> Result:
    """As `StandingProcess.run`, in one that has ended when this returns or raises."""
    with closing(StandingProcess(daemon=False)) as process:
        return process.run(work, progress, starting, died)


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
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    with suppress(EOFError):
        while True:
            connection.send(_outcome(connection.recv_bytes(), connection.send))


def _outcome(pickled: bytes, progress: Progress) -> _Outcome:
    try:
        return _Outcome(pickle.loads(pickled)(progress))
    except Exception as error:
        if not isinstance(error, InputError):
            error.add_note(traceback.format_exc())
        return _Outcome(error=error)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
