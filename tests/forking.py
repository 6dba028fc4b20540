"""Processes that start with the libraries imported, which would take each of them seconds.

Our own modules are still imported afresh, and work still crosses as a pickle, as when spawned.
"""

import os
from multiprocessing.context import ForkServerContext, ForkServerProcess

LIBRARIES = [
    "distributed",
    "matplotlib.figure",
    "numba",
    "pandas",
    "pyvista",
    "scipy.signal",
    "torch._dynamo",
]


class _Process(ForkServerProcess):
    def start(self):
        # The server's environment is that of the first test to use it.
        self._environment = dict(os.environ)
        super().start()

    def run(self):
        os.environ.clear()
        os.environ.update(self._environment)
        super().run()


class _Context(ForkServerContext):
    Process = _Process


preloaded = _Context()
preloaded.set_forkserver_preload(LIBRARIES)
