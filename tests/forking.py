"""Processes that start with the large modules imported, which would take each of them seconds.

They inherit nothing from the test, and work still crosses as a pickle, as when they are spawned.
"""

import os
from multiprocessing.context import ForkServerContext, ForkServerProcess

from tests.shortcuts import save_uncompressed, take_shortcuts

MODULES = [
    "cardio_ib_app.inverse.fit.solving",
    "cardio_ib_app.render.page.writers",
    "cardio_ib_app.studies.runner.run",
    "cardio_ib_app.studies.specificity",
    "cardio_ib_app.workflows.batch",
    "distributed",
    "matplotlib.backends.backend_pdf",
    "numba.np.linalg",
    "pandas",
    "pyvista.plotting",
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
        take_shortcuts()
        save_uncompressed()
        super().run()


class _Context(ForkServerContext):
    Process = _Process


preloaded = _Context()
preloaded.set_forkserver_preload(MODULES)
