"""Scores each number of clusters by how well independent views agree on that many."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from sketchssc._utils.parallel import map_blocks
from sketchssc.graph.neighbours import Neighbours
from sketchssc.selection.candidates import (
    EIGEN_TOLERANCE,
    cosine_graph,
    gap_weights,
    neighbour_graph,
    neighbours_in_views,
)
from sketchssc.selection.consensus import agreement
from sketchssc.selection.settings import Recipe, Settings
from sketchssc.selection.views import Views
from sketchssc.spectral import embedding_labels, leading_eigenpairs
from sketchssc.spectral.refine import Graph, nested_cuts

_SHORTLIST = 8  # The wide graphs are cut only at so many counts, the best on the narrow ones.


def count_scores(views: Views, n_jobs: int | None) -> dict[int, float]:
    """The score of each likely count K, ascending in K.

    Each view gives a narrow and a wide graph, which are cut into K clusters. With A the mean
    adjusted Rand index between two views' cuts, Q their mean modularity and I the mean share of
    edges inside clusters, the score is A Q I / K^parsimony, scaled to a largest value of 1. The
    widest eigengap of the last spectral graph adds its weight times (1 - A)^2: it counts where it
    shows what the views do not.
    """
    settings, design, seed = views.settings, views.design, views.seed
    most = int(np.clip(len(views) // 4, 2, settings.most_counted))
    guess = max(round(np.sqrt(len(views)) / 3), 2)  # The views are whitened for this count.
    spectral = design.spectral_views[-1]
    found = neighbours_in_views(views, [*design.views, spectral], guess, n_jobs)
    gap, weight = _widest_gap(found[spectral], min(most, 4 * guess), seed, settings, n_jobs)
    ladder = np.geomspace(2, most, int(8 * np.log(most))).round().astype(int)
    counts = sorted({*ladder.tolist(), gap})

    def judged(size: int, counts: list[int]) -> np.ndarray:
        """A, Q and I for each count, from graphs of `size` neighbours."""

        def cuts(recipe: Recipe) -> tuple[list[np.ndarray], list[tuple[float, float]]]:
            graph = Graph.of(neighbour_graph(found[recipe][0][:, :size], design.decay))
            labellings = nested_cuts(graph, counts, np.random.default_rng(seed))
            return labellings, [_shares(graph, labels) for labels in labellings]

        labellings, shares = zip(*map_blocks(cuts, design.views, n_jobs, local=True), strict=True)
        agreements = [_mean_agreement(alike) for alike in zip(*labellings, strict=True)]
        return np.maximum([agreements, *np.mean(shares, axis=0).T], 1e-3)

    narrow = judged(design.judging, counts)
    ranked = np.argsort(-narrow.prod(axis=0) / np.power(counts, settings.parsimony))
    kept = np.union1d(ranked[:_SHORTLIST], [counts.index(gap)])
    counts = [counts[place] for place in kept]
    factors = (narrow[:, kept] + judged(2 * design.judging, counts)) / 2
    scores = factors.prod(axis=0) / np.power(counts, settings.parsimony)
    scores /= scores.max()
    scores[counts.index(gap)] += weight * (1 - factors[0, counts.index(gap)]) ** 2
    return dict(zip(counts, scores.tolist(), strict=True))


def _shares(graph: Graph, labels: np.ndarray) -> tuple[float, float]:
    """The modularity, and the share of the edges that lie inside clusters."""
    inside = graph.inside(labels).sum()
    return inside - np.sum(np.bincount(labels, graph.volumes) ** 2), inside


def _mean_agreement(labellings: Sequence[np.ndarray]) -> float:
    return float(np.mean([agreement(*pair) for pair in combinations(labellings, 2)]))


def _widest_gap(
    neighbours: Neighbours, most: int, seed: int, settings: Settings, n_jobs: int | None
) -> tuple[int, float]:
    """The count from 2 to `most` with the weightiest eigengap, and that weight.

    One small island also makes a gap, so the weight falls with the square of the cut's balance:
    the chance that two points are in different clusters, over its largest possible value.
    """
    graph = cosine_graph(neighbours, settings.spectral_neighbours)
    values, vectors = leading_eigenpairs(graph, most + 1, seed, n_jobs, tol=5 * EIGEN_TOLERANCE)
    weights = gap_weights(values, len(vectors), settings)
    count = int(weights[1:].argmax()) + 2
    shares = np.bincount(embedding_labels(vectors[:, :count], seed, n_init=3)) / len(vectors)
    balance = (1 - shares @ shares) / (1 - 1 / count)
    return count, float(settings.counted_gap * weights[count - 1] * balance**2)
