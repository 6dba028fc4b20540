"""A Dask cluster on this machine's loopback address, whose workers have a cache of their own."""

import multiprocessing
import os
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass

from distributed import Client, LocalCluster
from distributed.cli import dask_worker


@dataclass
class Cluster:
    address: str
    workers: list
    stop_scheduler: Callable

    def kill_a_worker(self):
        self.workers[0].kill()
        self.workers[0].join()

    @property
    def living_workers(self):
        return sum(worker.is_alive() for worker in self.workers)


def _work(address, folder):
    os.environ["XDG_CACHE_HOME"] = str(folder)
    os.chdir(folder)
    flags = ["--nthreads", "1", "--no-nanny", "--no-dashboard", "--memory-limit", "0"]
    dask_worker.main([address, "--host", "127.0.0.1", *flags])


@contextmanager
def loopback_cluster(folder):
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as scheduler:
        address = scheduler.scheduler_address
        context = multiprocessing.get_context("spawn")
        workers = [context.Process(target=_work, args=(address, folder)) for _ in range(2)]
        for worker in workers:
            worker.start()
        try:
            with Client(address, set_as_default=False) as client:
                client.wait_for_workers(2, 60)
            yield Cluster(address, workers, scheduler.close)
        finally:
            for worker in workers:
                worker.kill()
                worker.join()
