"""Finds a union of subspaces with no labels: searches a sample, and extends the answer to all."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils import check_scalar

from sketchssc._utils.parallel import one_blas_thread
from sketchssc._utils.validation import check_labels, check_points
from sketchssc.preprocessing.duplicates import distinct_points
from sketchssc.spectral import renumber
from sketchssc.subspaces import evidence
from sketchssc.subspaces.entries import Entries, cheapest_form
from sketchssc.subspaces.fit import check_settings, fit_subspaces
from sketchssc.subspaces.model import Subspaces
from sketchssc.subspaces.search import FEW_FEATURES, Search
from sketchssc.subspaces.trial import Trial

# The search sees this many points, or this many for each cluster, and four times as many whenever
# that seems too few.
_FIRST_SAMPLE, _FOR_EACH, _LARGEST_SAMPLE = 1000, 25, 8000
_FEWEST_STRAYS = 10  # So many outliers beyond the sample's share may be a cluster that it missed.


class NoSubspacesWarning(UserWarning):
    """The data do not look like a union of subspaces, so the clusters may mean little."""


class Discovery(NamedTuple):
    """The result of `find_subspaces`.

    Attributes
    ----------
    supported : bool
        Whether the data are a union of these subspaces plus noise, as far as they can tell.
    labels : ndarray of shape (n_samples,) or None
        Each point's cluster, outliers too, numbered from 0 in order of first appearance.
    subspaces : Subspaces or None
        The model.
    gain : float
        The nats a point by which the model beats one subspace; NaN if there is no model.
    start : str
        The kind of start that led to the model.
    runners_up : list of int
        Other numbers of clusters that were tried, likeliest first.
    plain : bool
        Whether ties cannot explain the subspaces, and they are thin, or else show no sign of
        bending and are linear or end in gaps. If not, supported data may be ordinary clusters.
    """

    supported: bool
    labels: Any
    subspaces: Any
    gain: float
    start: str
    runners_up: list[int]
    plain: bool = False


def find_subspaces(
    X: Any,
    n_clusters: int | None = None,
    starts: Sequence[Any] = (),
    seed: int = 0,
    n_jobs: int | None = None,
    *,
    affine: bool | None = None,
    dimensions: int | None = None,
    unstored: str = "zero",
    insist: bool = False,
) -> Discovery:
    """Find the likeliest union of subspaces, and say whether the data support it.

    Cuts of graphs, annealing, posterior sampling and exact searches give starts, cheapest first.
    EM refines each, with merges and splits, and the leave-one-out likelihood chooses.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_samples, n_features)
        The points. NaN or a mask marks a missing entry.
    n_clusters : int, default=None
        The number of subspaces. By default it is found.
    starts : sequence of array-likes of shape (n_samples,), default=()
        Labellings to try first, as integers. A negative label means no cluster.
    seed : int, default=0
        Seeds the sample and the starts.
    n_jobs : int, default=None
        Threads; by default every core, or OMP_NUM_THREADS. The result does not depend on it.
    affine : bool, default=None
        Whether the subspaces may miss the origin. By default the likelihood decides.
    dimensions : int, default=None
        The dimension of every subspace. By default each is found.
    unstored : {"zero", "missing"}, default="zero"
        What the entries that a sparse X does not store are.
    insist : bool, default=False
        Finish the search and return its model, even if the data do not support it. Otherwise
        `labels` and `subspaces` are then None, and ordinary data are turned away quickly.

    Returns
    -------
    Discovery
        The labels, the model and the verdict.

    Examples
    --------
    >>> from sketchssc.datasets.synthetic import make_union_of_subspaces
    >>> sample = make_union_of_subspaces(20, [2, 3, 6], 60, noise=0.1, random_state=0)
    >>> found = find_subspaces(sample.X)
    >>> found.supported, found.subspaces.dimensions
    (True, array([2, 3, 6]))
    """
    X = check_points(X, accept_sparse="csr")
    n_samples = X.shape[0]
    if n_clusters is not None:
        check_scalar(n_clusters, "n_clusters", Integral, min_val=1)
        if n_clusters > n_samples:
            raise ValueError(f"n_samples={n_samples} is fewer than n_clusters={n_clusters}.")
    settings = check_settings(dimensions, None, unstored, n_jobs)
    starts = [check_labels(labels, n_samples, name="starts").astype(int) for labels in starts]
    order = np.random.default_rng(seed).permutation(n_samples)
    size, extra = max(_FIRST_SAMPLE, _FOR_EACH * (n_clusters or 0)), order[:0]
    if X.shape[1] <= FEW_FEATURES:  # Subspaces may fill most of the space, and need many points.
        size = max(size, min(8 * X.shape[1] * (n_clusters or 0), 2 * _FIRST_SAMPLE))
    with one_blas_thread():
        while True:
            size = n_samples if n_samples <= 1.5 * size else size
            rows = np.union1d(_worth_searching(X, np.sort(order[:size]), n_clusters), extra)
            search = Search(
                X[rows] if unstored == "missing" else cheapest_form(X[rows]),
                n_clusters,
                settings,
                affine,
                unstored,
                seed,
            )
            trial = search.run([labels[rows] for labels in starts], insist)
            if trial is None:
                return Discovery(False, None, None, np.nan, "", [])
            supported, count = trial.supported(search.finished), trial.fit.n_clusters
            enough = search.finished and (n_clusters is not None or size >= 3 * _FOR_EACH * count)
            larger = (
                not enough and size < min(n_samples, _LARGEST_SAMPLE) and trial.wants_more_points
            )
            if not (supported or insist or larger):
                return Discovery(False, None, None, np.nan, "", [])
            model = trial.explanation.model(np.arange(count), trial.fit.labels)
            labels = _labels(X, rows, trial, model)
            if larger:
                size, starts = min(4 * size, _LARGEST_SAMPLE), [labels, *starts[-1:]]
                continue
            if len(rows) == n_samples or len(extra):
                break
            outlying = model.outliers(X, labels)
            extra = order[outlying[order] & ~np.isin(order, rows)][: _FIRST_SAMPLE // 2]
            if len(extra) < _FEWEST_STRAYS:
                break
            starts = [np.where(outlying, -1, labels)]
        if size < n_samples:
            options: dict[str, Any] = {
                "dimensions": dimensions,
                "unstored": unstored,
                "n_jobs": n_jobs,
            }
            model = fit_subspaces(X, labels, model.affine, **options)
            labels = model.predict(X) if search.finished else labels
        gain = trial.gain
        plain = trial.plain(search.finished)
    numbers = renumber(labels)
    model = model.reordered(labels[np.unique(numbers, return_index=True)[1]])
    return Discovery(supported, numbers, model, gain, trial.start, search.runners_up(trial), plain)


def _worth_searching(X: Any, rows: np.ndarray, n_clusters: int | None) -> np.ndarray:
    """The distinct rows; and if plenty are complete, those alone, which is far cheaper."""
    rows = _distinct(X, rows)
    whole = Entries.of(X[rows].astype(float)).counts == X.shape[1]
    plenty = max(0.5 * len(rows), (n_clusters or 10) * 15 * min(X.shape[1], 8))
    return rows[whole] if whole.sum() >= min(plenty, max(0.85 * len(rows), 20)) else rows


def _distinct(X: Any, rows: np.ndarray) -> np.ndarray:
    """The rows without twins, which would vouch for each other. Many twins are a line, and stay."""
    if sparse.issparse(X):
        return rows
    points = X[rows]
    leaders, sets = distinct_points(points[:, :: 1 + X.shape[1] // 2000])
    counts = np.bincount(sets + 1)[1:]
    many = max(8, min(4 * np.median(np.append(counts, 1)), len(rows) / 25))
    kept = np.union1d(leaders, np.flatnonzero(np.isin(sets, np.flatnonzero(counts >= many))))
    return rows[kept] if len(kept) >= max(len(rows) / 8, 20) else rows


def _labels(X: Any, rows: np.ndarray, trial: Trial, model: Subspaces) -> np.ndarray:
    """Every row's cluster: the search's own where it has one, and else the model's."""
    fit = trial.fit
    labels, sure = np.full(X.shape[0], -1), fit.shares[:, :-1].max(axis=1) > 0.999
    labels[rows] = fit.members
    if len(rest := np.flatnonzero(labels < 0)):
        labels[rest] = model.predict(X if len(rest) == len(labels) else X[rest])
    # Distances have more digits than densities, which matters where exact subspaces cross.
    if evidence.exact(fit) and len(doubtful := rows[~sure & ~fit.strays]):
        distances = model.transform(X[doubtful])
        own = distances[np.arange(len(doubtful)), labels[doubtful]]
        wrong = own > 10 * distances.min(axis=1) + 1e-12 * model.frame.units.max()
        labels[doubtful[wrong]] = distances[wrong].argmin(axis=1)
    return labels
