"""Tikhonov regularisation, factored once for any number of right-hand sides."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from cardio_ib_app.core.arrays import Array

_STRENGTHS = np.geomspace(1e-6, 1.0, 121)
"""Candidates for λ, as shares of the largest singular value."""
LEAST_STRENGTH = 0.0019
"""Below this share, λ would trust the torso model more than any deserves."""


@dataclass(frozen=True, eq=False)
class LCurve:
    """What a method gives up in fit for what it gains in smoothness, as λ rises."""

    strengths: Array
    misfits: Array
    """|H x - y| as a share of |y|."""
    sizes_mv: Array
    """|L x|, as the root mean square over the frames."""
    automatic: float
    """The λ that the method would choose."""

    @classmethod
    def of(
        cls, ecg_mv: Array, strengths: Array, misfits: Array, sizes: Array, automatic: float
    ) -> "LCurve":
        """Makes the curve from the squared norms of the misfits and the solutions."""
        shares = np.sqrt(misfits) / np.linalg.norm(ecg_mv)
        return cls(strengths, shares, np.sqrt(sizes / ecg_mv.shape[1]), automatic)

    def point(self, strength: float) -> tuple[float, float]:
        """Returns the misfit and the size at any λ, by interpolation."""
        misfit, size = (
            np.exp(np.interp(np.log(strength), np.log(self.strengths), np.log(norms)))
            for norms in (self.misfits, self.sizes_mv)
        )
        return float(misfit), float(size)


@dataclass(frozen=True, eq=False)
class Tikhonov:
    """Minimises |H x - y|² + λ² |L x|², through the SVD of H L⁺."""

    lead_modes: Array
    gains: Array
    heart_modes: Array

    @classmethod
    def factor(cls, matrix: Array, links: sparse.csr_array | None) -> "Tikhonov":
        """Factors the problem in which L is the links' Laplacian, or else the identity."""
        pseudo_inverse = np.asarray if links is None else _inverse_laplacian(links)
        lead_modes, gains, modes = np.linalg.svd(
            pseudo_inverse(matrix.T.astype(float)).T, full_matrices=False
        )
        seen = gains > 1e-6 * gains[0]
        return cls(lead_modes[:, seen], gains[seen], pseudo_inverse(modes[seen].T))

    @classmethod
    def of_gradient(cls, matrix: Array, links: sparse.csr_array) -> "Tikhonov":
        """Factors the problem in which L gives the difference across each link."""
        return cls.from_spread(matrix, _inverse_laplacian(links)(matrix.T.astype(float)))

    @classmethod
    def from_spread(cls, matrix: Array, spread: Array) -> "Tikhonov":
        """Factors the problem for any L, given `spread`, which is (LᵀL)⁻¹ Hᵀ."""
        powers, lead_modes = np.linalg.eigh(matrix @ spread)
        seen = np.flatnonzero(powers > 1e-12 * powers[-1])[::-1]
        gains = np.sqrt(powers[seen])
        return cls(lead_modes[:, seen], gains, spread @ lead_modes[:, seen] / gains)

    def solve(self, columns: Array, strengths: Array | float) -> Array:
        """Returns a solution for each column of leads, with one λ for all or one for each."""
        gains = self.gains[:, None]
        filtered = gains / (gains**2 + np.square(strengths)) * (self.lead_modes.T @ columns)
        return np.asarray(self.heart_modes @ filtered)

    def strength_for(self, column: Array, misfit: float) -> float:
        """Returns the largest λ that leaves no more than this misfit: the discrepancy principle."""
        strengths = _STRENGTHS * self.gains[0]
        unexplained = strengths[:, None] ** 2 / (self.gains**2 + strengths[:, None] ** 2)
        misfits = np.linalg.norm(unexplained * (self.lead_modes.T @ column), axis=1)
        return float(np.interp(misfit, misfits, strengths))

    def corner_strength(self, columns: Array) -> float:
        """Returns the λ at which the L-curve bends most, or else the least that is allowed.

        An error of the model is no noise. Where it outweighs the noise, the curve bends only after
        the solution has grown huge to explain it.
        """
        strengths, misfits, sizes, _ = self._curve(columns)
        dx, dy = np.gradient(np.log(misfits)), np.gradient(np.log(sizes))
        # The floor keeps the end of the curve, where it stands still, from counting as a bend.
        bends = (dx * np.gradient(dy) - dy * np.gradient(dx)) / (dx**2 + dy**2 + 1e-3) ** 1.5
        return float(max(strengths[bends.argmax()], LEAST_STRENGTH * self.gains[0]))

    def balanced_strength(self, columns: Array, shares: tuple[float, float]) -> float:
        """Returns the λ with the least product of misfit and size (Regińska, 1996).

        It lies between these `shares` of the largest singular value, at the L-curve's corner if
        there is one. Errors in the model often leave none, and λ then errs towards smoothness.
        """
        strengths, misfits, sizes, _ = self._curve(columns)
        allowed = (shares[0] <= _STRENGTHS) & (shares[1] >= _STRENGTHS)
        return float(strengths[allowed][np.argmin((misfits * sizes)[allowed])])

    def gcv_strength(self, columns: Array) -> float:
        """Returns the λ that would best predict leads left out: generalised cross-validation."""
        strengths, misfits, _, fitted = self._curve(columns)
        return float(strengths[np.argmin(misfits / (len(columns) - fitted + 1e-9) ** 2)])

    def l_curve(self, columns: Array, automatic: float) -> LCurve:
        strengths, misfits, sizes, _ = self._curve(columns)
        return LCurve.of(columns, strengths, misfits, sizes, automatic)

    def squared_norms(self, columns: Array, strengths: Array) -> tuple[Array, Array]:
        """Returns |H x - y|² and |L x|², for each of these λ."""
        kept = self._kept(strengths)
        scores = self.lead_modes.T @ columns
        powers = np.sum(scores**2, axis=1)
        unseen = np.sum((columns - self.lead_modes @ scores) ** 2)
        misfits, sizes = (1 - kept) ** 2 @ powers + unseen, (kept / self.gains) ** 2 @ powers
        return misfits + 1e-300, sizes + 1e-300

    def _curve(self, columns: Array) -> tuple[Array, Array, Array, Array]:
        """Returns each candidate λ, with its |H x - y|², |L x|² and degrees of freedom."""
        strengths = _STRENGTHS * self.gains[0]
        return strengths, *self.squared_norms(columns, strengths), self._kept(strengths).sum(axis=1)

    def _kept(self, strengths: Array) -> Array:
        return np.asarray(self.gains**2 / (self.gains**2 + strengths[:, None] ** 2))


def _inverse_laplacian(links: sparse.csr_array) -> Callable[[Array], Array]:
    laplacian = sparse.diags_array(links.sum(axis=1, dtype=float)) - links
    # H and L both ignore a constant, so one node can be grounded.
    grounded = splu(sparse.csc_array(laplacian)[1:, 1:], permc_spec="MMD_AT_PLUS_A")

    def pseudo_inverse(columns: Array) -> Array:
        solved = np.insert(grounded.solve((columns - columns.mean(axis=0))[1:]), 0, 0, axis=0)
        return np.asarray(solved - solved.mean(axis=0))

    return pseudo_inverse
