"""Sparing tests the slow, pure functions that they call again and again with equal arguments.

The answers are kept on disk for one run of pytest, so that all of its processes share them. Each
caller gets a copy of its own.
"""

import hashlib
import os
import pickle
from contextlib import suppress
from dataclasses import is_dataclass
from functools import lru_cache, wraps
from pathlib import Path
from pkgutil import resolve_name
from uuid import uuid4

import numpy as np
from scipy import sparse

FOLDER_VARIABLE = "CARDIO_IB_TEST_ANSWERS"
PURE_FUNCTIONS = {
    "analysis.scoring": ("compare",),
    "anatomy.build": ("_cavity_surfaces", "arterial_roots", "cut_grid", "find_coordinates"),
    "anatomy.geometry.voxels:Lattice": ("distance_mm", "inside"),
    "anatomy.heart.regions": ("_label_nodes",),
    "anatomy.heart.ventricles": ("find_body_axes", "find_chambers"),
    "forward.conductor:Conductor": ("lead_field",),
    "forward.epicardial": ("find_envelope", "graded", "potential_matrix"),
    "forward.torso_model": ("Conductor", "equivalent_lead_field", "graded"),
    "heart_model.monodomain": ("make_medium",),
    "heart_model.ventricles": ("smooth_patterns",),
    "inverse.general.projection": ("smooth_patterns",),
    "inverse.linear.regularisation:Tikhonov": ("factor",),
    "render.maps.body_map": ("_smoothest_through",),
    "render.scene.surfaces": ("interpolation_matrix", "smooth_shell"),
    "workflows.anatomy": ("template_meshes",),
    "workflows.heart_meshes": ("has_atria",),
}
"""Each is listed where it is looked up. No test may patch what one of them calls."""


def remember_answers():
    """Replaces the pure functions in this process with ones that first look in the folder."""
    for place, names in PURE_FUNCTIONS.items():
        owner = resolve_name(f"cardio_ib_app.{place}")
        for name in names:
            setattr(owner, name, _remembered(getattr(owner, name)))


def _remembered(function):
    folder = Path(os.environ[FOLDER_VARIABLE])

    @wraps(function, updated=())
    def asked(*arguments, **keywords):
        path = folder / f"{function.__name__}-{_digest((arguments, keywords))}"
        with suppress(FileNotFoundError):
            return pickle.loads(path.read_bytes())
        answer = pickle.dumps(function(*arguments, **keywords), pickle.HIGHEST_PROTOCOL)
        # Some tests fill the disk, and another process must never read half an answer.
        with suppress(OSError):
            (scratch := folder / uuid4().hex).write_bytes(answer)
            path.hardlink_to(scratch)
        return pickle.loads(answer)

    return asked


def _digest(value):
    if isinstance(value, np.ndarray):
        hashed = hashlib.sha1(value.ravel("A")).hexdigest()
        content = f"{value.shape} {value.dtype} {np.isfortran(value)} {hashed}".encode()
    elif isinstance(value, list | tuple):
        content = " ".join(map(_digest, value)).encode()
    elif isinstance(value, dict):
        return _digest(list(value.items()))
    elif sparse.issparse(value):
        rows = value.tocsr()
        return _digest((rows.shape, rows.data, rows.indices, rows.indptr))
    elif is_dataclass(value):
        return _digest([getattr(value, name) for name in value.__dataclass_fields__])
    elif value is None or np.isscalar(value):
        content = repr(value).encode()
    else:
        return _digest_of_attributes(value)
    return hashlib.sha1(content).hexdigest()


@lru_cache(maxsize=2)
def _digest_of_attributes(value):
    """A conductor is large and never changes, so it is read only once."""
    return _digest(vars(value))
