"""A Dask cluster on this machine's loopback address, whose workers have a cache of their own."""

import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass

from distributed import Client, LocalCluster


@dataclass
class Cluster:
    address: str
    workers: list
    stop_scheduler: Callable

    def kill_a_worker(self):
        self.workers[0].kill()
        self.workers[0].wait()

    @property
    def living_workers(self):
        return sum(worker.poll() is None for worker in self.workers)


@contextmanager
def loopback_cluster(folder):
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as scheduler:
        address = scheduler.scheduler_address
        command = [sys.executable, "-m", "dask", "worker", address, "--host", "127.0.0.1"]
        command += ["--nthreads", "1", "--no-nanny", "--no-dashboard", "--memory-limit", "0"]
        environment = os.environ | {"XDG_CACHE_HOME": str(folder)}
        workers = [subprocess.Popen(command, env=environment, cwd=folder) for _ in range(2)]
        try:
            with Client(address, set_as_default=False) as client:
                client.wait_for_workers(2, 60)
            yield Cluster(address, workers, scheduler.close)
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
