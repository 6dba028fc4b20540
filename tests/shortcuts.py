"""What every process of the tests does more quickly than the product, as no test is about it."""

import os
from pkgutil import resolve_name

from tests.remembering import remember_answers

VALIDATION_BEATS = 32
"""The product's 128 would be most of the beats of a small training."""
GEOMETRIES = 4
_VALIDATING = (
    "synthesis.library",
    "inverse.beat_index",
    "inverse.network.svs",
    "inverse.novelty",
    "studies.runner.probes",
    "studies.runner.trials",
    "studies.specificity",
)


def take_shortcuts():
    remember_answers()
    for module in _VALIDATING:
        resolve_name(f"cardio_ib_app.{module}").VALIDATION_BEATS = VALIDATION_BEATS
    resolve_name("cardio_ib_app.synthesis.beat_sets")._GEOMETRIES = GEOMETRIES
    if "PYTEST_XDIST_WORKER" in os.environ:
        # The other worker has the other core, and threads that share one wait for each other.
        resolve_name("cardio_ib_app.core.threads").core_count = lambda: 1


def save_uncompressed(set_attribute=setattr):
    case_hdf5 = resolve_name("cardio_ib_app.files.store.case_hdf5")
    write = case_hdf5._hdf5_bytes
    set_attribute(case_hdf5, "_hdf5_bytes", lambda *given: write(*given[:2], None))
