"""Second-order Tikhonov regularisation, factored once for any number of right-hand sides."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from cardio_ib_app.core.arrays import Array

_STRENGTHS = np.geomspace(1e-4, 1.0, 81)
"""Candidates for λ, as shares of the largest singular value."""


@dataclass(frozen=True, eq=False)
class Tikhonov:
    """Minimises |H x - y|² + λ² |L x|² over x of zero mean, through the SVD of H L⁺."""

    lead_modes: Array
    gains: Array
    heart_modes: Array

    @classmethod
    def factor(cls, matrix: Array, links: sparse.csr_array) -> "Tikhonov":
        laplacian = sparse.diags_array(links.sum(axis=1, dtype=float)) - links
        # H and L both ignore a constant, so one node can be grounded.
        grounded = splu(sparse.csc_array(laplacian)[1:, 1:], permc_spec="MMD_AT_PLUS_A")

        def pseudo_inverse(columns: Array) -> Array:
            solved = np.insert(grounded.solve((columns - columns.mean(axis=0))[1:]), 0, 0, axis=0)
            return np.asarray(solved - solved.mean(axis=0))

        lead_modes, gains, modes = np.linalg.svd(
            pseudo_inverse(matrix.T.astype(float)).T, full_matrices=False
        )
        seen = gains > 1e-6 * gains[0]
        return cls(lead_modes[:, seen], gains[seen], pseudo_inverse(modes[seen].T))

    def solve(self, columns: Array, strengths: Array | float) -> Array:
        """A solution for each column of leads, with one λ for all or one for each."""
        gains = self.gains[:, None]
        filtered = gains / (gains**2 + np.square(strengths)) * (self.lead_modes.T @ columns)
        return np.asarray(self.heart_modes @ filtered)

    def strength_for(self, column: Array, misfit: float) -> float:
        """The largest λ that leaves no more than this misfit: the discrepancy principle."""
        strengths = _STRENGTHS * self.gains[0]
        unexplained = strengths[:, None] ** 2 / (self.gains**2 + strengths[:, None] ** 2)
        misfits = np.linalg.norm(unexplained * (self.lead_modes.T @ column), axis=1)
        return float(np.interp(misfit, misfits, strengths))
