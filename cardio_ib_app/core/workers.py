"""Running work in other processes: one job with its progress, or many independent tasks.

Work must pickle, as a `partial` of a top-level function does. pebble keeps the processes and
carries the calls. This module adds progress, and a way to stop that leaves nothing behind.
"""

import _thread
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future
from concurrent.futures import wait as wait_for_futures
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from types import SimpleNamespace
from typing import Any, TypeVar

import pebble
import psutil

from cardio_ib_app.core.cluster import open_cluster
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.memory import available_gb
from cardio_ib_app.core.progress import Progress, Update, WarningUpdate
from cardio_ib_app.core.threads import core_count

Item = TypeVar("Item")
Result = TypeVar("Result")

CRASHES = (BrokenExecutor, pebble.ProcessExpired)
"""A future raises one of these when a worker has died."""

_POLL_S = 0.1
_GRACE_S = 0.5
_NICENESS = 10
_MOST_WORKERS = 8
_MEMORY_SHARE = 0.8
"""Workers may take this share of the available memory, since some tasks need more than usual."""
_USUAL_WORKER_GB = 1.6
"""A worker that simulates beats and trains a network on them has needed this much."""
_TASKS_PER_WORKER = 2
"""One runs and one waits, so that no worker is idle while a result is collected."""

# Tasks seed torch's one generator, so a Dask worker with several threads takes one at a time.
_one_task = threading.Lock()
_to_parent: Connection


class ProcessPool(Executor):
    """Spawned processes, which end when they are shut down or when this process ends."""

    def __init__(self, size: int, niceness: int = 0) -> None:
        spawn = multiprocessing.get_context("spawn")
        stop_signal, self._stop = spawn.Pipe(duplex=False)
        self._updates, self._to_parent = spawn.Pipe(duplex=False)
        processes: list[BaseProcess] = []

        def new_process(**options: Any) -> BaseProcess:
            processes.append(process := spawn.Process(**options))
            return process

        # pebble does not list its processes, and what they start must be killed with them.
        context: Any = SimpleNamespace(Process=new_process, Pipe=spawn.Pipe, RLock=spawn.RLock)
        arguments = stop_signal, self._to_parent, niceness
        self._pool = pebble.ProcessPool(size, 0, _start_worker, arguments, context)
        self._processes, self.size = processes, size

    @property
    def is_active(self) -> bool:
        return not self._to_parent.closed and self._pool.active

    def submit(self, function: Callable[..., Result], /, *args: Any, **kw: Any) -> Future[Result]:
        if not self.is_active:
            failed: Future[Result] = Future()
            failed.set_exception(BrokenExecutor())
            return failed
        future = self._pool.schedule(_run_task, [_Pickled(partial(function, *args, **kw))])
        future.add_done_callback(self._close_after_crash)
        return future

    def watch(
        self, work: Callable[[Progress], Result], progress: Progress, latest: Update
    ) -> Future[Result]:
        """Passes on the work's updates until it ends, repeating the latest while it is quiet."""
        future = self.submit(_run_reporting, work)
        while not future.done() or self._updates.poll():
            try:
                update = self._updates.recv() if self._updates.poll(_POLL_S) else latest
            except (EOFError, OSError):
                break
            if update is None:
                break
            progress(update)
            if not isinstance(update, WarningUpdate):
                latest = replace(update, provisional=None)
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        self.stop(0.0)

    def stop(self, grace_s: float) -> None:
        """Gives each process this long to unwind, then kills it and all that it started."""
        self._pool.stop()
        processes = [process for process in self._processes if process.is_alive()]
        descendants = _descendants(processes)
        # `terminate` would run no handlers on Windows.
        self._stop.close()
        for process in processes:
            process.join(grace_s)
        descendants += _descendants(processes)
        for doomed in (*processes, *descendants):
            with suppress(psutil.Error):
                doomed.kill()
        self._pool.join()
        # Windows cannot remove a scratch file until the process that has it open has gone.
        psutil.wait_procs(descendants, _GRACE_S)

    def _close_after_crash(self, future: Future[Any]) -> None:
        """Ends any wait for the rest of an update that a dead worker had half sent."""
        if not future.cancelled() and isinstance(future.exception(), CRASHES):
            self._to_parent.close()


class Worker:
    """A process that is started for its first job and kept, with all that it has prepared.

    Its priority is low, so that a window has first call on the cores. It serves one thread at a
    time.
    """

    def __init__(self) -> None:
        self._pool: ProcessPool | None = None

    def run(
        self, work: Callable[[Progress], Result], progress: Progress, starting: str, died: str
    ) -> Result:
        """Returns `work(progress)`. Cancelling the work ends the process.

        `progress` is called at least ten times a second, so it can cancel work that reports
        seldom. `starting` is the stage until the work reports one, and `died` is the message of
        the `InputError` that is raised if the process crashes.
        """
        progress(first := Update(starting, 0.0))
        if self._pool is None or not self._pool.is_active:
            self.close()
            self._pool = ProcessPool(1, _NICENESS)
        try:
            future = self._pool.watch(work, progress, first)
            has_crashed = isinstance(future.exception(), CRASHES)
        except BaseException:
            self.close(_GRACE_S)
            raise
        if has_crashed:
            self.close()
            raise InputError(died)
        return future.result()

    def close(self, grace_s: float = 0.0) -> None:
        pool, self._pool = self._pool, None
        if pool is not None:
            pool.stop(grace_s)


def run_in_process(
    work: Callable[[Progress], Result], progress: Progress, starting: str, died: str
) -> Result:
    """Runs the work as `Worker.run` does, in a process that has ended when this returns."""
    with closing(Worker()) as worker:
        return worker.run(work, progress, starting, died)


def workers_that_fit(worker_gb: float) -> int:
    """Returns the default number of workers: one a core, if there is this much memory for each."""
    fitting = int(_MEMORY_SHARE * available_gb() / worker_gb)
    return max(min(core_count(), _MOST_WORKERS, fitting), 1)


@contextmanager
def open_executor(
    scheduler: str | None, workers: int | None = None, worker_gb: float | None = None
) -> Iterator[Executor]:
    """Opens the Dask cluster at this address, or else this many processes.

    By default there are as many as fit in memory, if each needs `worker_gb`.
    """
    workers = workers or workers_that_fit(worker_gb or _USUAL_WORKER_GB)
    try:
        with open_cluster(scheduler) if scheduler else ProcessPool(workers) as executor:
            yield executor
    except CRASHES as error:
        raise InputError(
            "A worker was killed, perhaps for lack of memory. What was finished is kept: run the "
            "same command again, with fewer workers (--workers)."
        ) from error


def run_tasks(
    executor: Executor, function: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[tuple[int, Result]]:
    """Yields each item's index and result, in the order in which they finish.

    Only a few tasks for each worker are submitted at once, and no result is kept.
    """
    due, running = enumerate(items), dict[Future[Result], int]()
    try:
        while True:
            room = _TASKS_PER_WORKER * getattr(executor, "size", 1) - len(running)
            for index, item in islice(due, max(room, 0)):
                running[executor.submit(_on_one_core, function, item)] = index
            if not running:
                return
            for future in wait_for_futures(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()
    finally:
        for future in running:
            future.cancel()


@dataclass(frozen=True)
class _Pickled:
    """A call that arrives as bytes, since pebble locks out other workers while one unpickles."""

    call: Callable[[], object]

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return bytes, (pickle.dumps(self.call),)


def _descendants(processes: list[BaseProcess]) -> list[psutil.Process]:
    found: list[psutil.Process] = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            found += psutil.Process(process.pid).children(True) if process.is_alive() else []
    return found


def _start_worker(stop_signal: Connection, to_parent: Connection, niceness: int) -> None:
    global _to_parent
    _to_parent = to_parent
    signal.signal(signal.SIGTERM, _unwind)
    threading.Thread(target=_stop_on, args=(stop_signal,), daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(niceness)


def _unwind(*_: object) -> None:
    """Raises through the work, which then closes its pools and removes its scratch files."""
    signal.signal(signal.SIGTERM, lambda *_: None)
    sys.exit(1)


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


def _run_task(pickled: bytes) -> Any:
    try:
        return pickle.loads(pickled)()
    except SystemExit:
        # pebble would take this for the task's error, and go on to the next task.
        os._exit(1)


def _run_reporting(work: Callable[[Progress], Result]) -> Result:
    """Runs the work with its updates going to the parent, and then sends None to end them."""
    try:
        return work(_to_parent.send)
    finally:
        # A parent that is stopping the work reads no more, so sending could block.
        if not isinstance(sys.exception(), SystemExit):
            _to_parent.send(None)


def _on_one_core(function: Callable[[Item], Result], item: Item) -> Result:
    """Runs a task on one thread, so that sums add up alike on any worker and none compete."""
    from threadpoolctl import threadpool_limits

    with _one_task, threadpool_limits(1):
        # Not every task needs torch, and one that imports it later finds these set.
        os.environ.update(OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
        if torch := sys.modules.get("torch"):
            torch.set_num_threads(1)
        return function(item)
