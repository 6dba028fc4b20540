"""Independent tasks, run by this machine's processes or by a Dask cluster."""

import multiprocessing.connection
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import (
    BrokenExecutor,
    CancelledError,
    Executor,
    ProcessPoolExecutor,
    as_completed,
)
from contextlib import contextmanager
from typing import TypeVar

from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.threads import core_count

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_WORKERS = 8
_CONNECT_S = 10
_FIRST_WORKER_S = 60
# Tasks seed torch's one generator, so a worker with several threads still takes one at a time.
_one_task = threading.Lock()


@contextmanager
def open_executor(scheduler: str | None, workers: int | None) -> Iterator[Executor]:
    """The cluster at this address, or else this many processes."""
    workers = workers or min(core_count(), _MOST_WORKERS)
    try:
        with _cluster(scheduler) if scheduler else _processes(workers) as executor:
            yield executor
    except BrokenExecutor as error:
        raise InputError(
            "A worker was killed, perhaps for lack of memory. What was finished is kept: run the "
            "same command again, with fewer --workers."
        ) from error


def run_tasks(
    executor: Executor, function: Callable[[Item], Result], items: Sequence[Item]
) -> Iterator[tuple[int, Result]]:
    """Each item's index and result, as they finish. `function` must be at a module's top level."""
    futures = {executor.submit(_on_one_core, function, item): n for n, item in enumerate(items)}
    try:
        for future in as_completed(futures):
            yield futures[future], future.result()
    finally:
        for future in futures:
            future.cancel()


def _on_one_core(function: Callable[[Item], Result], item: Item) -> Result:
    """Sums then add up in the same order on any worker, and workers do not fight for cores."""
    import torch
    from threadpoolctl import threadpool_limits

    with _one_task, threadpool_limits(1):
        torch.set_num_threads(1)
        return function(item)


@contextmanager
def _processes(workers: int) -> Iterator[Executor]:
    context = multiprocessing.get_context("spawn")
    stop_signal, stop = context.Pipe(duplex=False)
    with ProcessPoolExecutor(workers, context, _end_with, (stop_signal,)) as pool:
        try:
            yield pool
        except BaseException:
            stop.close()
            raise


def _end_with(stop_signal: multiprocessing.connection.Connection) -> None:
    """Ends this worker when its parent fails or is killed, rather than minutes later or never."""

    def watch() -> None:
        multiprocessing.connection.wait([stop_signal])
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise InputError(
            f"A cluster needs Dask. Install it with: {sys.executable} -m pip install "
            "'dask[distributed]', which is CardioIB's extra 'cluster'."
        ) from error
    try:
        client = Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at '{address}'. Start one with `dask scheduler`, and give "
            "the address that it prints."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, _FIRST_WORKER_S)
        except TimeoutError as error:
            raise InputError(
                f"The scheduler at {address} has no workers. Start some with `dask worker`."
            ) from error
        try:
            yield client.get_executor(pure=False)
        except KilledWorker as error:
            raise BrokenExecutor from error
        except CancelledError as error:
            raise InputError(
                f"The scheduler at {address} was lost. What was finished is kept: start it again, "
                "and run the same command."
            ) from error
