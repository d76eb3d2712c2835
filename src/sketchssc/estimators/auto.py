"""Subspace clustering with nothing to tune."""

import warnings
from contextlib import nullcontext
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from sketchssc.automatic.candidates import strongest
from sketchssc.automatic.diagnosis import misfit, needs_offsets
from sketchssc.automatic.missing import fill_in
from sketchssc.automatic.mixture import fill_with_means
from sketchssc.automatic.partition import renumber
from sketchssc.automatic.rows import MAX_FEATURES, Reader
from sketchssc.automatic.search import Candidate, Search
from sketchssc.parallel import one_blas_thread
from sketchssc.subspaces import fit_subspaces

# The search sees 100 points for each cluster, within these bounds; the rest are assigned after it.
_FEWEST_SEARCHED, _MOST_SEARCHED = 1000, 5000
_SEARCHED_FOR_COUNT = 2500
_MOST_CLUSTERS = 500


class NoSubspacesWarning(UserWarning):
    """The data do not look like a union of subspaces, so the clusters may mean little."""


class AutoSubspaceClustering(ClusterMixin, BaseEstimator):
    """Cluster points that lie near a union of linear or affine subspaces, without tuning.

    It cuts a few graphs of the points (more or less whitened, linear or affine), refines each cut
    by fitting subspaces, and keeps the one whose subspaces tell the points apart most clearly.
    X may be dense, memory-mapped or sparse, and NaN marks a missing entry.

    Parameters
    ----------
    n_clusters : int or None
        The number of subspaces, at most 500. With None it is found, up to 50.
    random_state : int, RandomState or None
        Seeds the eigensolver and, for large data, the sample and the sketch.

    Attributes
    ----------
    labels_ : (n_samples,) integers from 0 to `n_clusters_` - 1.
    n_clusters_ : the number of clusters.
    bases_ : for each cluster, an orthonormal array of shape (n_features, dimension).
    offsets_ : (n_clusters_, n_features), a point of each subspace; zero for linear ones.
    dimensions_ : (n_clusters_,), the dimension of each subspace.
    residuals_ : (n_samples,), each point's distance to its subspace, in the units of X.
    outlier_scores_ : (n_samples,), each residual over the median of its cluster.
    affinity_matrix_ : sparse (n_samples, n_samples), the strongest edges of the chosen graph.
        A point that the search left out, as a twin or outside its sample, has no edge.
    spectrum_ : the leading eigenvalues of that graph's normalised adjacency matrix, descending.
    choice_ : a dict of plain values that says what was chosen.
    """

    def __init__(self, n_clusters: int | None = None, random_state: Any = None) -> None:
        self.n_clusters = n_clusters
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> "AutoSubspaceClustering":
        """Cluster the rows of X."""
        X = self._validated(X, reset=True)
        n_samples, n_features = X.shape
        wanted = self.n_clusters
        if wanted is not None:
            check_scalar(wanted, "n_clusters", Integral, min_val=1, max_val=_MOST_CLUSTERS)
            if wanted > n_samples:
                raise ValueError(f"n_samples={n_samples} is fewer than n_clusters={wanted}.")
        rng = check_random_state(self.random_state)
        seed = int(rng.randint(2**31 - 1))
        size = _SEARCHED_FOR_COUNT if wanted is None else 100 * wanted
        sample = np.sort(
            rng.permutation(n_samples)[: np.clip(size, _FEWEST_SEARCHED, _MOST_SEARCHED)]
        )

        points = Reader(n_features, seed).read(X, sample)
        with one_blas_thread() if points.size < 10**6 else nullcontext():
            best = _search(points, wanted, seed)
        affine = needs_offsets(best.view.X[best.view.rows], best.partition)
        labels = np.full(n_samples, -1)
        labels[sample] = renumber(best.labels)
        self.subspaces_ = fit_subspaces(X, labels, affine)
        if len(sample) < n_samples:
            labels = np.where(labels < 0, self.subspaces_.predict(X), labels)

        self.labels_ = labels
        self.n_clusters_ = len(self.subspaces_.classes)
        self.bases_, self.offsets_ = self.subspaces_.bases, self.subspaces_.offsets
        self.dimensions_ = self.subspaces_.dimensions
        self.residuals_ = self.subspaces_.residuals(X, labels)
        self.outlier_scores_ = _outlier_scores(self.residuals_, labels, points)
        self.affinity_matrix_ = _embedded(best.graph, sample[best.view.rows], n_samples)
        self.spectrum_ = best.spectrum
        self.choice_ = {
            "graph": best.recipe.graph,
            "whitened_directions": int(best.recipe.whitening),
            "affine": affine,
            "margin": best.partition.margin,
            "points_searched": len(best.view.rows),
            "sketch_rows": MAX_FEATURES if n_features > MAX_FEATURES else None,
        }
        self._warn(best, points.shape[1])
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The label of the fitted subspace under which each row is likeliest."""
        check_is_fitted(self)
        return self.subspaces_.predict(self._validated(X, reset=False))

    def _validated(self, X: Any, reset: bool) -> Any:
        return validate_data(
            self, X, accept_sparse="csr", ensure_all_finite="allow-nan", reset=reset
        )

    def _warn(self, best: Candidate, n_features: int) -> None:
        if self.n_clusters is not None and self.n_clusters_ < self.n_clusters:
            reason: str | None = f"only {self.n_clusters_} clusters can be told apart"
        else:
            lone_subspace = self.n_clusters_ == 1 and best.view.points.shape[1] < min(
                n_features, len(best.view.rows) - 1
            )
            reason = misfit(best.partition, lone_subspace)
        self.choice_["fits_subspaces"] = reason is None
        if reason:
            message = f"The data fit no union of subspaces: {reason}."
            warnings.warn(message, NoSubspacesWarning, stacklevel=3)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        return tags


def _search(points: np.ndarray, n_clusters: int | None, seed: int) -> Candidate:
    """Search; if entries are missing, fill them from the subspaces found and search again."""
    if not np.isnan(points).any():
        return Search(points, seed).best(n_clusters)
    first = Search(fill_with_means(points), seed).best(n_clusters)
    filled, _ = fill_in(points, renumber(first.labels), first.recipe.affine, move=True)
    return Search(filled, seed).best(n_clusters)


def _outlier_scores(residuals: np.ndarray, labels: np.ndarray, points: np.ndarray) -> np.ndarray:
    rounding = 1e-7 * (np.abs(np.nan_to_num(points)).max() or 1.0)
    typical = np.array([np.median(residuals[labels == k]) for k in range(labels.max() + 1)])
    return residuals / np.maximum(typical, rounding)[labels]


def _embedded(graph: Any, rows: np.ndarray, n_samples: int) -> sparse.csr_array:
    """The graph on `rows` as a sparse graph on all the samples."""
    if not sparse.issparse(graph):
        graph = strongest(graph, 20)
        graph = graph.maximum(graph.T)
    edges = sparse.coo_array(graph)
    return sparse.csr_array(
        (edges.data, (rows[edges.row], rows[edges.col])), shape=(n_samples, n_samples)
    )
