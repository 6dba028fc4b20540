"""Runs a file's reader in another process, whose memory is limited by the file's size.

A small compressed file can unpack to gigabytes, and a damaged one can crash a library. Either then
costs only that process, which is otherwise kept for the next file.

It is a plain subprocess because `multiprocessing`, and the pools built on it, cannot start one
from a daemon, such as a Dask worker.
"""

import atexit
import importlib
import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, TypeVar, cast

import psutil

from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.damage import program_fault

Result = TypeVar("Result")

LEAST_BUDGET_MB = 240
BUDGET_PER_FILE_BYTE = 60
"""Measured data unpack to about ten times their size, and parsing text takes twenty."""

_POLL_S = 0.004
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "VTK_SMP_MAX_THREADS": "1"}
"""Each further thread would reserve memory that has nothing to do with the file."""

_idle: dict[int, list["_ReaderProcess"]] = defaultdict(list)
"""The idle readers, by the process that started them: a fork must not share its parent's."""
_over_budget: set[tuple[Path, int, int]] = set()
"""A file may be tried as an ECG and then as a mesh, and need be unpacked only once."""


class _OverBudgetError(Exception):
    """The reader took more memory than its file's size allows."""


def memory_budget_bytes(file_bytes: int) -> int:
    """Returns the most memory that reading a file of this size may take."""
    return max(LEAST_BUDGET_MB * 10**6, BUDGET_PER_FILE_BYTE * file_bytes)


def read_guarded(read: Callable[[Path], Result], path: Path, library: str) -> Result:
    """Returns `read(path)`, or refuses a file that takes too much memory for its size.

    `read` is a top-level function, whose result must pickle. `library` is imported first, so that
    its own memory is not counted. Damage, even if it crashes the reader, raises a ValueError: call
    this within `explained`.
    """
    path, status = path.absolute(), path.stat()
    budget_bytes = memory_budget_bytes(status.st_size)
    identity = path, status.st_size, status.st_mtime_ns
    if identity not in _over_budget:
        with suppress(_OverBudgetError):
            with _borrowed_process() as process:
                result, error = process.call(read, path, library, budget_bytes)
            if error is not None:
                raise error
            return cast(Result, result)
        _over_budget.add(identity)
    raise InputError(
        f"{path.name} is {status.st_size / 1e6:,.1f} MB, but expands to more than "
        f"{budget_bytes / 1e6:,.0f} MB, so it is damaged or holds little but repeated values. "
        "Export it again, with only what is needed or without compression."
    )


class _ReaderProcess:
    """Reads one file at a time, and ends when the program closes its pipe."""

    def __init__(self) -> None:
        search_path = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            # Windows cannot remove a folder that a process works in.
            cwd=sys.prefix,
            env=os.environ | _ONE_THREAD | {"PYTHONPATH": search_path},
        )
        self._requests = cast(IO[bytes], self._process.stdin)
        self._replies = cast(IO[bytes], self._process.stdout)

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def call(
        self, read: Callable[[Path], Any], path: Path, library: str, budget_bytes: int
    ) -> tuple[Any, BaseException | None]:
        """Returns the reader's result and its error, of which one is None."""
        try:
            _send((pickle.dumps(read), path, library, budget_bytes), self._requests)
            # In a virtual environment on Windows, the process that was started is only a launcher.
            reader_id, before_bytes = pickle.load(self._replies)
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            raise ChildProcessError(f"{sys.executable} could not start {library}.") from error
        with _memory_limited(reader_id, before_bytes, budget_bytes):
            try:
                pickled, buffers = pickle.load(self._replies)
            except (EOFError, pickle.UnpicklingError):
                raise ValueError("The reader crashed.") from None
        return cast(tuple[Any, BaseException | None], pickle.loads(pickled, buffers=buffers))

    def close(self) -> None:
        with suppress(OSError), self._process:
            self._process.kill()


@contextmanager
def _borrowed_process() -> Iterator[_ReaderProcess]:
    """Yields an idle or a new reader, so that threads that read at once each have their own."""
    idle = _idle[os.getpid()]
    try:
        while not (process := idle.pop()).is_alive:
            process.close()
    except IndexError:
        process = _ReaderProcess()
    try:
        yield process
    except BaseException:
        process.close()
        raise
    idle.append(process)


@atexit.register
def close_readers() -> None:
    """Ends the idle reader processes. The next file starts a new one."""
    for process in _idle.pop(os.getpid(), []):
        process.close()


@contextmanager
def _memory_limited(
    process_id: int, before_bytes: Sequence[int], budget_bytes: int
) -> Iterator[None]:
    """Kills the process past its budget. It cannot watch itself: its libraries hold the GIL."""
    finished, exceeded = threading.Event(), threading.Event()

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(process_id)
            while not finished.wait(_POLL_S):
                now_bytes = _memory_bytes(process)
                used, reserved = now_bytes[0] - before_bytes[0], now_bytes[1] - before_bytes[1]
                # A huge array is reserved long before it is filled, and can be refused at once.
                if used > budget_bytes or reserved > 3 * budget_bytes:
                    exceeded.set()
                    process.kill()

    watcher = threading.Thread(target=watch, name="reader-memory", daemon=True)
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()
        if exceeded.is_set():
            raise _OverBudgetError


def _memory_bytes(process: psutil.Process) -> tuple[int, int]:
    """Returns the memory in use, and that reserved. macOS reserves gigabytes, so gives 0."""
    memory = process.memory_info()
    return memory.rss, 0 if sys.platform == "darwin" else memory.vms


def serve() -> None:
    """Runs the reader process until its pipe is closed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    warnings.simplefilter("ignore")
    # What a library prints must not get among the replies.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    with suppress(EOFError):
        while True:
            _answer(replies, *pickle.load(sys.stdin.buffer))


def _answer(
    replies: IO[bytes], pickled_read: bytes, path: Path, library: str, budget_bytes: int
) -> None:
    buffers: list[pickle.PickleBuffer] = []
    try:
        try:
            importlib.import_module(library)
            read = pickle.loads(pickled_read)
        except Exception as error:
            raise ImportError(f"{library} cannot be imported: {error!r}") from error
        finally:
            _send((os.getpid(), _memory_bytes(psutil.Process())), replies)
        pickled = pickle.dumps((read(path), None), 5, buffer_callback=buffers.append)
        # An array that was never written to takes no memory here, but would once it is sent.
        if sum(buffer.raw().nbytes for buffer in buffers) > budget_bytes:
            raise _OverBudgetError
    except Exception as error:
        pickled, buffers = pickle.dumps((None, _portable(error))), []
    _send((pickled, buffers), replies)


def _portable(error: Exception) -> BaseException:
    """Returns an error that pickles. A library's own may not, so damage becomes a ValueError."""
    if fault := program_fault(error):
        fault.add_note("".join(traceback.format_exception(fault)))
        return fault
    if isinstance(error, MemoryError | InputError | _OverBudgetError):
        return error
    if isinstance(error, OSError) and error.errno:
        return OSError(error.errno, os.strerror(error.errno))
    return ValueError(type(error).__name__)


def _send(message: object, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe, 5)
    pipe.flush()
