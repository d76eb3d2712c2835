"""A probabilistic model of points near a union of subspaces.

A cluster is a `Flat`: probabilistic PCA (a subspace, a variance along each of its axes and one
noise variance across it) whose dimension minimises the description length. Points are compared by
the heavy-tailed density with that shape, which a point's length or a few outliers cannot dominate.
All functions expect points of length about one, as a `Frame` returns them.
"""

from dataclasses import dataclass

import numpy as np

# The variance below which noise cannot be told from rounding.
FLOOR = 1e-14
# A point this many times further from its flat than the median point does not shape the flat.
STRAY = 4.0
# Beyond this many, a flat takes on no direction with less than this share of the first's energy.
_FREE_DIMS, _FAINT = 12, 0.02


def unit_rows(X: np.ndarray) -> np.ndarray:
    """Scale each row to length one; zero rows stay zero, and NaN counts for nothing."""
    known = np.nan_to_num(X)
    peaks = np.abs(known).max(axis=1, keepdims=True)
    peaks[peaks == 0] = 1
    lengths = np.linalg.norm(known / peaks, axis=1, keepdims=True)
    return X / peaks / np.maximum(lengths, 1)


@dataclass(frozen=True)
class Frame:
    """Brings points to a length of about one: unit rows if linear, else a shift and a scale."""

    centre: np.ndarray | None = None
    scale: float = 1.0

    @classmethod
    def of(cls, X: np.ndarray, affine: bool) -> "Frame":
        if not affine:
            return cls()
        centre = np.median(fill_with_means(X), axis=0)
        centred = np.nan_to_num(X - centre)
        peak = np.abs(centred).max() or 1.0
        return cls(centre, peak * (np.median(np.linalg.norm(centred / peak, axis=1)) or 1.0))

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return unit_rows(X) if self.centre is None else (X - self.centre) / self.scale


def fill_with_means(X: np.ndarray) -> np.ndarray:
    """Replace each NaN by the mean of its column."""
    missing = np.isnan(X)
    return np.where(missing, np.nansum(X, axis=0) / np.maximum((~missing).sum(axis=0), 1), X)


def principal_axes(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The non-zero eigenvalues of X'X, descending, and its eigenvectors, by the smaller Gram."""
    wide = X.shape[0] < X.shape[1]
    energies, vectors = np.linalg.eigh(X @ X.T if wide else X.T @ X)
    keep = np.flatnonzero(energies > FLOOR * max(energies[-1], 0))[::-1]
    energies, vectors = energies[keep], vectors[:, keep]
    return energies, X.T @ vectors / np.sqrt(energies) if wide else vectors


def description_lengths(
    energies: np.ndarray, n_points: int, ambient_dim: int, affine: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The cost in nats (BIC, less a constant a point) and the noise variance of each dimension.

    Entry r of both arrays describes the best r-dimensional flat for points whose scatter matrix
    has the eigenvalues `energies`.
    """
    freedom = max(n_points - affine, 1)
    dims = np.arange(min(len(energies) + 1, freedom, ambient_dim))
    left = np.append(np.cumsum(energies[::-1])[::-1], 0)[dims]
    noise = np.maximum(left / ((freedom - dims) * (ambient_dim - dims)), FLOOR)
    inside = np.append(0, np.cumsum(np.log(np.maximum(energies / freedom, FLOOR))))[dims]
    parameters = dims * (ambient_dim - (dims - 1) / 2) + 1 + affine * ambient_dim
    parameters = parameters * freedom / (freedom - dims)  # The small-sample factor of AICc.
    misfit = n_points * (inside + (ambient_dim - dims) * np.log(noise))
    costs = misfit / 2 + 1.25 * parameters + (dims + 1) * np.log(max(n_points, 8))
    # Real clusters trail off in ever fainter directions, which would be fitted to the last.
    padded = np.concatenate([[np.inf], energies, [0, 0]])
    strong = padded[dims] >= _FAINT * padded[1]
    cliff = (padded[dims] >= 100 * padded[dims + 1]) & (dims <= ambient_dim / 2)
    return np.where((dims <= _FREE_DIMS) | strong | cliff, costs, np.inf), noise


@dataclass(frozen=True)
class Flat:
    """One cluster's model. `offset` is None for a linear subspace."""

    basis: np.ndarray
    offset: np.ndarray | None
    variances: np.ndarray
    noise: float
    size: int
    cost: float

    def log_density(self, distances: np.ndarray) -> np.ndarray:
        """Log of the cluster's size times its density, up to a constant that flats share."""
        ambient_dim, dim = self.basis.shape
        volume = np.log(self.variances).sum() + (ambient_dim - dim) * np.log(self.noise)
        affine = self.offset is not None
        spread = (ambient_dim + affine) * np.log(distances + affine)
        return np.log(self.size) - (volume + spread) / 2

    def distances(self, X: np.ndarray, fitted: np.ndarray | None = None) -> np.ndarray:
        """Squared Mahalanobis distances of the rows.

        The rows marked in `fitted` shaped this flat. They are measured as if left out of the fit,
        or a point would always prefer the cluster that it is already in.
        """
        centred = X if self.offset is None else X - self.offset
        squares = (centred @ self.basis) ** 2
        energy = np.einsum("ij,ij->i", centred, centred)
        along = squares @ (1 / self.variances)
        across = np.maximum(energy - squares.sum(axis=1), FLOOR)
        if fitted is not None:
            # One less the leverage, as in the leave-one-out residual of a regression.
            free = np.maximum(1 - (along + (self.offset is not None)) / self.size, 1e-7)
            free = np.where(fitted, free, 1)
            along, across = along / free, np.minimum(across / free**2, energy + FLOOR)
        return along + across / self.noise


def fit_flat(X: np.ndarray, affine: bool) -> Flat:
    """The flat that describes the rows of X most briefly."""
    offset = X.mean(axis=0) if affine else None
    energies, axes = principal_axes(X if offset is None else X - offset)
    costs, noises = description_lengths(energies, *X.shape, affine)
    dim = int(costs.argmin())
    variances = np.maximum(energies[:dim] / len(X), noises[dim])
    return Flat(axes[:, :dim], offset, variances, noises[dim], len(X), costs[dim])


def fit_trimmed(X: np.ndarray, affine: bool) -> tuple[Flat, np.ndarray]:
    """`fit_flat` without stray points, and the mask of the rows that it used."""
    kept = np.ones(len(X), dtype=bool)
    flat = fit_flat(X, affine)
    for _ in range(3):
        distances = flat.distances(X, kept)
        close = distances <= STRAY**2 * (np.median(distances) + affine)
        if np.array_equal(close, kept):
            break
        kept = close
        flat = fit_flat(X[kept], affine)
    return flat, kept
