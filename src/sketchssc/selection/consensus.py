"""One labelling from many: k-means on their stacked, weighted cluster indicators.

This maximises the weighted category utility between the result and the labellings (Topchy, Jain
and Punch 2005).
"""

from collections.abc import Sequence
from heapq import nlargest
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from scipy import sparse

_FIRST_PASSES, _FINALISTS, _MOST_PASSES = 3, 3, 20


class Consensus(NamedTuple):
    """The labels, and each point's support.

    That is the weighted mean, over the labellings, of the Jaccard index between the point's cluster
    there and here. It is low at a border, and also in a part that is often split off or joined on.
    """

    labels: np.ndarray
    support: np.ndarray


def agreement(first: np.ndarray, second: np.ndarray) -> float:
    """The adjusted Rand index of labels from 0, at a twentieth of the cost of scikit-learn's."""
    width = int(second.max()) + 1
    both, one, other = (
        float(counts @ (counts - 1.0))
        for counts in map(np.bincount, (first * width + second, first, second))
    )
    chance = one * other / max(len(first) * (len(first) - 1), 1)
    return (both - chance) / room if (room := (one + other) / 2 - chance) > 0 else 1.0


def vote(labellings: Sequence[np.ndarray], weights: np.ndarray, n_clusters: int) -> Consensus:
    """The consensus of labellings, started from each that has `n_clusters` clusters."""
    weights = weights / weights.sum()
    widths = np.array([labels.max() + 1 for labels in labellings])
    columns = np.column_stack(labellings) + np.cumsum(widths) - widths
    # Points that every labelling treats alike move together.
    keys = columns @ np.random.default_rng(0).integers(2**62, size=len(widths))
    _, first, inverse, sizes = np.unique(keys, True, True, True)
    columns, scales = columns[first], np.repeat(weights, widths)
    starts = len(widths) * np.arange(len(first) + 1)
    indicators = sparse.csr_array((np.ones(columns.size), columns.ravel(), starts))
    copies = np.repeat(sizes, len(widths))

    def profiles(labels: np.ndarray) -> np.ndarray:
        """The share of each cluster's points (column) that each candidate cluster (row) holds."""
        cells = (columns * n_clusters + labels[:, None]).ravel()
        shared = np.bincount(cells, copies, widths.sum() * n_clusters).reshape(-1, n_clusters)
        return shared / np.bincount(labels, sizes, n_clusters)

    def lloyd(labels: np.ndarray, passes: int) -> tuple[float, np.ndarray]:
        for _ in range(passes):
            centres = profiles(labels)
            nearness = indicators @ (2 * scales[:, None] * centres) - scales @ centres**2
            moved = nearness.argmax(axis=1)
            if np.array_equal(moved, labels) or not np.bincount(moved, None, n_clusters).all():
                break
            labels = moved
        return float(sizes @ nearness[np.arange(len(labels)), labels]), labels

    full = (labels[first] for labels in labellings if _count(labels) == n_clusters)
    begun = nlargest(_FINALISTS, (lloyd(labels, _FIRST_PASSES) for labels in full), itemgetter(0))
    labels = max((lloyd(labels, _MOST_PASSES) for _, labels in begun), key=itemgetter(0))[1]
    totals = np.bincount(labels, sizes, n_clusters)
    both = profiles(labels) * totals
    either = both.sum(axis=1, keepdims=True) + totals - both
    support = (both / either)[columns, labels[:, None]] @ weights
    return Consensus(labels[inverse], np.minimum(support, 1)[inverse])


def _count(labels: np.ndarray) -> int:
    """The number of clusters, or 0 if a label is unused."""
    sizes = np.bincount(labels)
    return len(sizes) * bool(sizes.all())
