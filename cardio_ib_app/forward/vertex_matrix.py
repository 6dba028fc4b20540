"""Conversions between transfer matrices on the user's vertices and on the solver's nodes."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import splu

from cardio_ib_app.anatomy.geometry.surfaces import vertex_areas_mm2
from cardio_ib_app.anatomy.heart.links import isotropic_links
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError

_SMOOTHING = 0.01


def tmp_matrix(anatomy: Anatomy) -> Array:
    """Returns the anatomy's ready-made matrix, which must be one for TMP."""
    given = anatomy.given_transfer
    if given is None or given.kind != "tmp":
        raise InputError(
            f"The transfer matrix of '{anatomy.name}' takes potentials, and only the `epicardial` "
            "method can use it. Choose that method, or give a torso or a matrix for TMP.",
            "method",
            ("epicardial",),
        )
    return given.matrix


def equivalent_lead_field(anatomy: Anatomy, matrix: Array, links: sparse.csr_array) -> Array:
    """Returns the field through which the links' currents give the same ECG as the matrix does.

    H is the field's Laplacian, so this undoes it. Healed scar then cuts links as it does with a
    computed field, which is right if the matrix was made for uniform, isotropic muscle.
    """
    # A uniform TMP drives no current, so a row's mean cannot be kept.
    on_nodes = (matrix - matrix.mean(axis=1, keepdims=True, dtype=float)) @ anatomy.to_vertices
    grounded = sparse.csc_array(csgraph.laplacian(links.astype(float)))[1:, 1:]
    field = np.zeros(on_nodes.shape)
    field[:, 1:] = -splu(grounded).solve(on_nodes[:, 1:].T).T
    return field - field.mean(axis=1, keepdims=True)


def to_vertex_matrix(anatomy: Anatomy, node_matrix: Array) -> Array:
    """Returns H as leads × vertices, applied to the smoothest nodal TMP with the vertex values."""
    shares = vertex_areas_mm2(anatomy.heart) / anatomy.grid.spacing_mm**2
    weighted = sparse.diags_array(shares) @ anatomy.to_vertices
    roughness = csgraph.laplacian(isotropic_links(anatomy.grid).astype(float))
    system = sparse.csc_array(anatomy.to_vertices.T @ weighted + _SMOOTHING * roughness)
    solved = splu(system).solve(node_matrix.T.astype(float))
    return np.asarray(weighted.astype(np.float32) @ solved.astype(np.float32)).T
