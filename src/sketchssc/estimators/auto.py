"""Subspace clustering with nothing to tune."""

import warnings
from collections.abc import Sequence
from functools import cached_property, partial
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted

from sketchssc._utils.parallel import one_blas_thread
from sketchssc.completion import Completer, fit_completion
from sketchssc.estimators.mixture import ModelClusterer
from sketchssc.selection.custom import check_candidates
from sketchssc.selection.report import objection, summary
from sketchssc.selection.rows import observed_counts
from sketchssc.selection.search import Search
from sketchssc.selection.settings import Settings
from sketchssc.spectral import leading_eigenpairs
from sketchssc.subspaces import NoSubspacesWarning

_MOST_CLUSTERS = 500
_MOST_KEPT_ENTRIES = 10**7
_OUTLIERS_SAY = 0.01  # How much of its neighbours' vote an outlier keeps; the rest is uniform.


class AutoSubspaceClustering(ModelClusterer):
    """Cluster points without tuning, and say how far to believe the result.

    If the points lie near a union of linear or affine subspaces, a mixture model finds them.
    Otherwise, as for most images, text and measurements, the labels are the consensus of balanced
    cuts of neighbour graphs, built on several rescaled and whitened views of the data. Rows that
    are flattened images are recognised, and also viewed by their edges.
    X may be dense, masked, memory-mapped or sparse, and NaN marks a missing entry.

    Parameters
    ----------
    n_clusters : int, default=None
        The number of clusters, at most 500. With None it is found.
    random_state : int, RandomState or None, default=None
        Seeds every random step.
    candidates : list, default=()
        More voters for the consensus: graph builders (callables from points to weights, or the
        names in `sketchssc.graph.graph_builder`) and clusterers with `fit_predict`.
    unstored : {"zero", "missing"}, default="zero"
        What the entries that a sparse X does not store are.
    n_jobs : int, default=None
        Threads; by default every core, or OMP_NUM_THREADS. The result does not depend on it.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Integers from 0 to `n_clusters_` - 1, for outliers too.
    n_clusters_ : int
        The number of clusters.
    runners_up_ : list of int
        With `n_clusters=None`, the next likeliest numbers of clusters, best first.
    confidence_ : ndarray of shape (n_samples,)
        From 0 to 1: each label's posterior probability, or its support among the cuts.
    stability_ : float
        From 0 to 1: the mean posterior probability, or the mean adjusted Rand index between the
        consensus and the cuts.
    outliers_ : ndarray of shape (n_samples,)
        Whether each point more likely belongs to no cluster.
    outlier_scores_ : ndarray of shape (n_samples,)
        Each residual over the median of its cluster.
    subspaces_ : sketchssc.subspaces.Subspaces
        A subspace for each cluster, with its noise.
    bases_ : list of ndarrays of shape (n_features, dimension)
        An orthonormal basis of each subspace.
    offsets_ : ndarray of shape (n_clusters_, n_features)
        A point of each subspace; zero for linear ones.
    dimensions_ : ndarray of shape (n_clusters_,)
        The dimension of each subspace.
    residuals_ : ndarray of shape (n_samples,)
        Each point's distance to its subspace, in the units of X.
    affinity_matrix_ : sparse array of shape (n_samples, n_samples)
        The neighbour graph that best shows the clusters. Twins and unsampled points have no edge.
    spectrum_ : ndarray
        The leading eigenvalues of that graph's normalised adjacency matrix, descending.
    choice_ : dict
        Plain values that say what was chosen, and why.

    References
    ----------
    M. Tipping and C. Bishop, "Mixtures of probabilistic principal component analysers", Neural
    Computation, 1999. I. Dhillon, Y. Guan and B. Kulis, "Weighted graph cuts without
    eigenvectors: a multilevel approach", IEEE TPAMI, 2007.

    Examples
    --------
    >>> from sketchssc.datasets.synthetic import make_union_of_subspaces
    >>> X = make_union_of_subspaces(20, [2, 3, 6], 60, noise=0.05, random_state=0).X
    >>> model = AutoSubspaceClustering(random_state=0).fit(X)
    >>> model.n_clusters_, model.dimensions_.tolist()
    (3, [2, 3, 6])
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        random_state: Any = None,
        *,
        candidates: Sequence[Any] = (),
        unstored: str = "zero",
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.random_state = random_state
        self.candidates = candidates
        self.unstored = unstored
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of X, of shape (n_samples, n_features). y is ignored.

        Warns with `NoSubspacesWarning` if the clusters may mean little.
        """
        X, wanted, settings = self._checked(X, reset=True), self.n_clusters, Settings()
        if wanted is not None:
            check_scalar(wanted, "n_clusters", Integral, min_val=1, max_val=_MOST_CLUSTERS)
            if wanted > X.shape[0]:
                raise ValueError(f"n_samples={X.shape[0]} is fewer than n_clusters={wanted}.")
        custom = check_candidates(self.candidates)
        seed = int(check_random_state(self.random_state).randint(2**30))
        with one_blas_thread():
            choice = Search(X, seed, settings, custom, self.unstored, self.n_jobs).best(wanted)
            self._keep(X, choice.labels, choice.subspaces)

        self._voters = choice.voters
        self.runners_up_, self.stability_ = choice.runners_up, choice.stability
        self.confidence_ = choice.confidence
        if self._voters is not None:
            self.confidence_ = self._discounted(choice.confidence, X, self.outliers_)
            self._training = _Training(X, self.labels_, self.unstored, self.n_jobs)
        edges, size = choice.graph.tocoo(), X.shape[0]
        places = (choice.rows[edges.row], choice.rows[edges.col])
        self.affinity_matrix_ = sparse.csr_array((edges.data, places), (size, size))
        self.__dict__.pop("spectrum_", None)
        reason = objection(choice, wanted, settings)
        self.choice_ = {
            "fits_subspaces": choice.voters is None,
            "affine": bool(self.subspaces_.affine),
            "source": choice.source,
            "image_shape": choice.image_shape and list(choice.image_shape),
            "votes": choice.votes,
            "p_values": choice.structure and choice.structure._asdict(),
            "points_in_graph": len(choice.rows),
            "objection": reason,
        }
        self._summary = summary(choice, wanted, self.outliers_, settings)
        if reason:
            warnings.warn(f"The clusters may mean little: {reason}.", NoSubspacesWarning, 2)
        return self

    @cached_property
    def spectrum_(self) -> np.ndarray:
        """Found on first use, since the labels do not need it."""
        graph = self.affinity_matrix_
        return leading_eigenpairs(graph, min(self.n_clusters_ + 2, graph.shape[0]), 0, tol=0.02)[0]

    def summary(self) -> str:
        """A few plain sentences on how far to believe the result."""
        check_is_fitted(self)
        return self._summary

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest label of each row."""
        return self._labels(self._checked(X))

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each label, n x K: from the subspaces, or else from the neighbours.

        It is nearly uniform for an outlier, and for a row with no observed entry.
        """
        X = self._checked(X)
        if self._voters is None:
            return self.subspaces_.predict_proba(X)
        shares = self._voters.predict_proba(X, self.n_jobs)
        return self._discounted(shares.T, X, self.subspaces_.outliers(X)).T

    def project(self, X: Any) -> np.ndarray:
        """Each row's nearest point on the subspace of its cluster."""
        X = self._checked(X)
        return self.subspaces_.project(X, self._labels(X))

    def impute(self, X: Any, return_std: bool = False) -> Any:
        """A dense copy of X with its gaps filled; with `return_std`, each cell's standard error."""
        X = self._checked(X)
        if self._voters is None:
            return self.subspaces_.impute(X, None, return_std)
        return self._training.completer.impute(X, self._labels(X), return_std)

    def _labels(self, X: Any) -> np.ndarray:
        if self._voters is None:
            return self.subspaces_.predict(X)
        return self._voters.predict_proba(X, self.n_jobs).argmax(axis=1)

    def _discounted(self, shares: np.ndarray, X: Any, outliers: np.ndarray) -> np.ndarray:
        """Neighbours vouch neither for an outlier nor for a row with no entry."""
        say = np.where(outliers | (observed_counts(X, self.unstored) == 0), _OUTLIERS_SAY, 1)
        return say * shares + (1 - say) / self.n_clusters_

    def _checked(self, X: Any, reset: bool = False) -> Any:
        X = super()._checked(X, reset)
        return sparse.csr_array(X) if sparse.issparse(X) else X


class _Training:
    """A copy of evenly spaced rows of each cluster, from which to learn to fill gaps on demand."""

    def __init__(self, X: Any, labels: np.ndarray, unstored: str, n_jobs: int | None) -> None:
        rows = np.sort(np.argsort(labels, kind="stable")[:: 1 + X.size // _MOST_KEPT_ENTRIES])
        self._fit = partial(fit_completion, X[rows], labels[rows], unstored=unstored, n_jobs=n_jobs)

    @cached_property
    def completer(self) -> Completer:
        return self._fit()
