"""Turns the scale-free `alpha` of Elhamifar and Vidal into the penalty `lam`."""

import numpy as np

from sketchssc.compiled import kernel


def penalty_unit(X: np.ndarray, sparse_errors: bool) -> float:
    """The m in lam = alpha / m. Rows of X must have norm at most 1.

    For the squared loss, m = min over i of max over j != i of |x_i . x_j|, so that no point's
    coefficients vanish when alpha > 1. For sparse errors it is the largest 1-norm of a point.
    """
    return (
        float(np.abs(X).sum(axis=1).max()) if sparse_errors else weakest_link(X, np.zeros(len(X)))
    )


@kernel
def weakest_link(X: np.ndarray, floors: np.ndarray) -> float:
    """min over i of max(floors[i], max over j != i of |x_i . x_j|), or 1 if all are zero.

    Points that are zero, or orthogonal to all others, do not count. A point's search ends as soon
    as it cannot be the minimum, which is nearly always early.
    """
    n_points, weakest = len(X), np.inf
    for point in range(n_points):
        square, best = 0.0, floors[point]
        for k in range(X.shape[1]):
            square += X[point, k] ** 2
        for step in range(1, n_points if square else 0):
            ahead, product = point + step, 0.0
            other = np.uintp(ahead if ahead < n_points else ahead - n_points)
            for k in range(X.shape[1]):
                product += X[point, k] * X[other, k]
            best = max(best, abs(product))
            if best >= weakest:
                break
        if best > 1e-12 * np.sqrt(square):
            weakest = min(weakest, best)
    return weakest if weakest < np.inf else 1.0
