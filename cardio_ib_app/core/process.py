"""Work in a process of its own, for what may not share one with the window: VTK, pyplot, pools."""

import _thread
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

import psutil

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
        self._child: tuple[BaseProcess, Connection, Connection] | None = None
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
        """Gives the work this long to unwind, then kills the process and all that it started."""
        if self._child is not None:
            (process, connection, stop), self._child = self._child, None
            descendants = _descendants(process)
            # `terminate` would run no handlers on Windows.
            stop.close()
            process.join(grace_s)
            descendants += _descendants(process)
            process.kill()
            process.join()
            _kill_all(descendants)
            # Its write fails now that the child has gone, and must end before the pipe is closed.
            if self._sender is not None:
                self._sender.join()
            connection.close()

    def _connect(self) -> Connection:
        if self._child is None or not self._child[0].is_alive():
            self.close()
            context = multiprocessing.get_context("spawn")
            ours, theirs = context.Pipe()
            stop_signal, stop = context.Pipe(duplex=False)
            process = context.Process(
                target=_serve, args=(theirs, stop_signal), daemon=self._daemon
            )
            with theirs, stop_signal:
                process.start()
            self._child = process, ours, stop
        return self._child[1]


def run_in_process(
    work: Callable[[Progress], Result], progress: Progress, starting: str, died: str
) -> Result:
    """As `StandingProcess.run`, in one that has ended when this returns or raises."""
    with closing(StandingProcess(daemon=False)) as process:
        return process.run(work, progress, starting, died)


def _descendants(process: BaseProcess) -> list[psutil.Process]:
    with suppress(psutil.NoSuchProcess):
        if process.is_alive():
            return psutil.Process(process.pid).children(recursive=True)
    return []


def _kill_all(processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()
    # Windows cannot remove a scratch file until the process that has it open has gone.
    psutil.wait_procs(processes, _GRACE_S)


def _send(connection: Connection, pickled: bytes) -> None:
    with suppress(OSError):
        connection.send_bytes(pickled)


def _receive(connection: Connection, latest: Update, died: str) -> Update | _Outcome:
    try:
        return connection.recv() if connection.poll(_POLL_S) else latest
    except (EOFError, OSError):
        raise InputError(died) from None


def _serve(connection: Connection, stop_signal: Connection) -> None:
    # Being stopped unwinds the work, which then closes its pools and removes its scratch files.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_stop_on, args=(stop_signal,), daemon=True).start()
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


def _stop_on(stop_signal: Connection) -> None:
    """Unwinds the main thread when the parent closes its end of this pipe, or dies."""
    wait([stop_signal])
    if hasattr(signal, "pthread_kill"):
        # A real signal also wakes a thread that is waiting, but Windows has none.
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
    else:
        _thread.interrupt_main(signal.SIGTERM)
    if parent := multiprocessing.parent_process():
        parent.join()
        time.sleep(_GRACE_S)
        os._exit(1)
