"""Each rival's way to the same coefficients.

A peer is a generator of the rows of the coefficient matrix, in order, so that a slow one can be
stopped and its time extrapolated. Each zeroes the point's own atom in place, copying nothing.
"""

from collections.abc import Callable, Iterator
from functools import partial

import celer
import cvxpy as cp
import numpy as np
import spams
from scipy import sparse
from sklearn.linear_model import lars_path

from sketchssc import self_representation

Rows = Iterator[sparse.csr_array]


def ours(X: np.ndarray, lam: float, threads: int) -> Rows:
    yield self_representation(X, lam=lam, n_jobs=threads).coef


def _point_by_point(solve: Callable, X: np.ndarray, lam: float, threads: int) -> Rows:
    atoms = np.array(X.T, order="F")
    for point, x in enumerate(X):
        atoms[:, point] = 0
        yield sparse.csr_array(solve(atoms, x, lam).reshape(1, -1))
        atoms[:, point] = x


def _spams(atoms: np.ndarray, x: np.ndarray, lam: float) -> sparse.csc_matrix:
    return spams.lasso(np.asfortranarray(x[:, None]), atoms, lambda1=1 / lam, numThreads=1).T


def _lars(atoms: np.ndarray, x: np.ndarray, lam: float) -> np.ndarray:
    options = {"method": "lasso", "return_path": False, "max_iter": 10_000}
    return lars_path(atoms, x, alpha_min=1 / (lam * len(x)), **options)[2]


def _celer(atoms: np.ndarray, x: np.ndarray, lam: float) -> np.ndarray:
    return celer.celer_path(atoms, x, "lasso", alphas=[1 / (lam * len(x))], tol=1e-8, prune=1)[1]


def spams_batched(X: np.ndarray, lam: float, threads: int) -> Rows:
    """Many points in one threaded call, with a prohibitive weight on each point's own atom.

    Each call forms the Gram matrix, so the batches are as large as 200 MB of weights allow.
    """
    atoms, size = np.asfortranarray(X.T), 25_000_000 // len(X)
    for start in range(0, len(X), size):
        targets = atoms[:, start : start + size]
        weights = np.asfortranarray(1 + 1e9 * np.eye(len(X), targets.shape[1], -start))
        solved = spams.lassoWeighted(targets, atoms, weights, lambda1=1 / lam, numThreads=threads)
        yield sparse.csr_array(solved.T)


def cvxpy(X: np.ndarray, lam: float, threads: int) -> Rows:
    """One parametrised program, compiled once: HiGHS for problem (1), Clarabel for the lasso."""
    x, own = cp.Parameter(X.shape[1]), cp.Parameter(len(X))
    plus, minus = cp.Variable(len(X), nonneg=True), cp.Variable(len(X), nonneg=True)
    cost, residual = (1 + 1e3 * own) @ (plus + minus), x - (plus - minus) @ X
    if np.isinf(lam):
        program, solver = cp.Problem(cp.Minimize(cost), [residual == 0]), cp.HIGHS
    else:
        program = cp.Problem(cp.Minimize(cost + lam / 2 * cp.sum_squares(residual)))
        solver = cp.CLARABEL
    for point in range(len(X)):
        x.value, own.value = X[point], np.eye(1, len(X), point)[0]
        program.solve(solver=solver)
        yield sparse.csr_array([(plus.value - minus.value) * (1 - own.value)])


RIVALS: dict[str, Callable[[np.ndarray, float, int], Rows]] = {
    "sketchssc": ours,
    "SPAMS": partial(_point_by_point, _spams),
    "SPAMS, batched": spams_batched,
    "scikit-learn LARS": partial(_point_by_point, _lars),
    "celer": partial(_point_by_point, _celer),
    "cvxpy": cvxpy,
}
THREADED = ("SPAMS, batched",)  # Peers that are also tried on several threads, on the largest work.


def applies(rival: str, points: int, features: int, lam: float) -> bool:
    """Only two solve problem (1), and one point takes cvxpy seconds on the larger workloads."""
    if rival == "cvxpy":
        return points * features <= 50_000
    return rival == "sketchssc" or bool(np.isfinite(lam))
