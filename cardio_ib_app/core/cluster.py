"""The optional Dask cluster, as an executor."""

import sys
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor
from contextlib import contextmanager

from cardio_ib_app.core.errors import InputError

_CONNECT_S = 10
_FIRST_WORKER_S = 60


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
            yield client.get_executor(pure=False)
        except KilledWorker as error:
            raise BrokenExecutor from error
        except CancelledError as error:
            raise InputError(
                f"The scheduler at {address} was lost. What was finished is kept: start it again, "
                "and run the same command."
            ) from error
