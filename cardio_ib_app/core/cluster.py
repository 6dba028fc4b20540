"""The optional Dask cluster, as an executor."""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import contextmanager
from typing import Any, TypeVar

from cardio_ib_app.core.errors import InputError

Result = TypeVar("Result")

_CONNECT_S = 10
_FIRST_WORKER_S = 60
_LEAST_SIZE = 64
"""Work is queued for at least this many workers, since more may join."""


class _Cluster(Executor):
    """A Dask client's executor, which raises `CancelledError` once its scheduler is lost."""

    def __init__(self, client: Any) -> None:
        self._client, self._executor = client, client.get_executor(pure=False)
        # Asking again later would wait for ever if the scheduler were lost.
        self.size = max(len(client.nthreads()), _LEAST_SIZE)

    def submit(self, function: Callable[..., Result], /, *args: Any, **kw: Any) -> Future[Result]:
        try:
            return self._executor.submit(function, *args, **kw)
        except Exception as error:
            # A client that is closing raises errors of several types.
            if isinstance(error, OSError) or self._client.status != "running":
                raise CancelledError from error
            raise


@contextmanager
def open_cluster(address: str) -> Iterator[Executor]:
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
            yield _Cluster(client)
        except KilledWorker as error:
            raise BrokenExecutor from error
        except CancelledError as error:
            raise InputError(
                f"The scheduler at {address} was lost. What was finished is kept: start it again, "
                "and run the same command."
            ) from error
