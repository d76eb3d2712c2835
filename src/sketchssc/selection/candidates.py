"""The candidate labellings: cuts of each view's graphs, each with the weight of its vote."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax

from sketchssc._utils.parallel import map_blocks
from sketchssc.graph.neighbours import Neighbours, approximate_neighbours
from sketchssc.selection.settings import Recipe, Settings
from sketchssc.selection.views import View, Views
from sketchssc.spectral import embedding_labels, leading_eigenpairs
from sketchssc.spectral.refine import Graph, cut

EIGEN_TOLERANCE = 0.02
_MOST_JUDGES = 10_000  # The neighbours of so many points show well enough what a cut severs.


@dataclass(frozen=True)
class Candidate:
    """Labellings from one graph or view, and the weight of each one's vote.

    `nearest` holds each point's few nearest neighbours in the view of `recipe`.
    """

    name: str
    labellings: list[np.ndarray]
    weights: np.ndarray
    graph: sparse.csr_array | None = None
    recipe: Recipe | None = None
    nearest: np.ndarray | None = None

    def purity(self, labels: np.ndarray) -> float:
        """The share of nearest neighbours that have their point's label; -1 without a view."""
        return -1.0 if self.nearest is None else np.mean(labels[self.nearest] == labels[:, None])


def neighbours_in_views(
    views: Views, recipes: Sequence[Recipe], count: int, n_jobs: int | None
) -> dict[Recipe, Neighbours]:
    """Each point's nearest neighbours in each view, when whitened for `count` clusters."""
    size = max(views.settings.spectral_neighbours, *(cut.neighbours for cut in views.design.cuts))
    distinct = list(dict.fromkeys(recipes))
    scalings = list(dict.fromkeys(recipe.scaling for recipe in distinct))
    map_blocks(lambda name: views.prepare(name, distinct, count), scalings, n_jobs, local=True)

    def search(recipe: Recipe) -> Neighbours:
        return neighbours_in(views.make(recipe, count), size, views.seed)

    found = map_blocks(search, distinct, n_jobs, "Views", local=True)
    return dict(zip(distinct, found, strict=True))


def neighbours_in(view: View, size: int, seed: int) -> Neighbours:
    return approximate_neighbours(view.points, size, seed, absolute=view.linear)


def neighbour_graph(nearest: np.ndarray, decay: float) -> sparse.csr_array:
    """Joins each point to its j-th neighbour with the weight j^-decay, whatever the distance."""
    return _symmetric(nearest, np.broadcast_to(_by_rank(nearest.shape[1], decay), nearest.shape))


def _by_rank(size: int, decay: float) -> np.ndarray:
    return np.arange(1.0, size + 1) ** -decay


def cosine_graph(neighbours: Neighbours, size: int, tied: int = 1) -> sparse.csr_array:
    """Joins each point to its `size` nearest by the fourth power of their cosine.

    The `tied` nearest all get the weight of the last of them. Then no smaller group, such as a
    few similar outliers, can form an island.
    """
    columns, cosines = (part[:, :size] for part in neighbours)
    ceilings = cosines[:, :tied].min(axis=1, keepdims=True, initial=1)
    return _symmetric(columns, np.maximum(np.minimum(cosines, ceilings), 1e-3) ** 4)


def _symmetric(columns: np.ndarray, weights: np.ndarray) -> sparse.csr_array:
    size, count = columns.shape
    parts = (weights.astype(float).ravel(), columns.flatten(), count * np.arange(size + 1))
    directed = sparse.csr_array(parts, shape=(size, size))
    return directed + directed.T


def balanced_labels(
    graph: Any, count: int, seed: int, settings: Settings, roots: int = 3
) -> np.ndarray:
    if not settings.tries:
        return spectral_candidate("", graph, count, seed, settings).labellings[0]
    return cut(Graph.of(graph), count, np.random.default_rng(seed), settings.tries, roots)


def spectral_candidate(
    name: str, graph: sparse.csr_array, count: int, seed: int, settings: Settings
) -> Candidate:
    """The spectral cut of a graph, which weighs little unless an eigengap shows K clusters."""
    values, vectors = leading_eigenpairs(graph, count + 1, seed, tol=EIGEN_TOLERANCE)
    labels = embedding_labels(vectors[:, :count], seed, n_init=3)
    return Candidate(name, [labels], gap_weights(values, len(labels), settings)[-1:] + 1e-6, graph)


def gap_weights(values: np.ndarray, n_points: int, settings: Settings) -> np.ndarray:
    """The weight of the spectral cut into K = 1, 2, ... clusters; see `Settings.gap_weight`."""
    floor = min(settings.gap_floor, settings.gap_points / n_points)
    numbers = np.maximum(np.arange(len(values)), 1e-9)
    gaps = np.maximum(np.diff(np.log((np.maximum(1 - values, 0) + floor) / numbers)), 0)
    return settings.gap_weight * gaps**2 * np.maximum(values[1:], 0) ** settings.gap_power


def leaks(nearest: np.ndarray, labels: np.ndarray, decay: float) -> float:
    """The share of a `neighbour_graph`'s weight that joins two clusters, over chance's share."""
    shares, rows = np.bincount(labels) / len(labels), nearest[:_MOST_JUDGES]
    severed = np.mean(labels[rows] != labels[: len(rows), None], axis=0)
    return np.average(severed, weights=_by_rank(len(severed), decay)) / (1 - shares @ shares)


def weighted(balanced: Sequence[Candidate], decay: float, settings: Settings) -> list[Candidate]:
    """The views' cuts, with votes that add up to 1; see `Settings.strictness`.

    Every view judges every cut. A view alone would favour its own cuts, most of all if it has few
    dimensions, where any cut severs few edges.
    """
    judges = [one.nearest for one in balanced if one.nearest is not None]
    table = [
        [[leaks(nearest, labels, decay) for nearest in judges] for labels in one.labellings]
        for one in balanced
    ]
    votes = softmax(-settings.strictness * np.log(np.add(table, settings.least_leak)).mean(axis=2))
    return [replace(one, weights=row) for one, row in zip(balanced, votes, strict=True)]


def view_candidates(
    views: Views, count: int, n_jobs: int | None
) -> tuple[list[Candidate], list[Candidate]]:
    """The spectral candidates, and the balanced ones with votes that are yet to be `weighted`."""
    settings, design, seed = views.settings, views.design, views.seed
    found = neighbours_in_views(views, design.views + design.spectral_views, count, n_jobs)

    def candidate(job: tuple[Recipe, int | None]) -> Candidate:
        recipe, tied = job
        columns = found[recipe][0]
        nearest = columns[:, : design.judging]
        if tied:
            name = f"{recipe}, spectral" + (f", {tied} tied" if tied > 1 else "")
            graph = cosine_graph(found[recipe], settings.spectral_neighbours, tied)
            made = spectral_candidate(name, graph, count, seed, settings)
            return replace(made, recipe=recipe, nearest=nearest)
        cuts = []
        for turn, (size, roots) in enumerate(design.cuts):
            graph = neighbour_graph(columns[:, :size], design.decay)
            cuts.append(balanced_labels(graph, count, seed + turn, settings, roots))
        return Candidate(str(recipe), cuts, np.ones(len(cuts)), graph, recipe, nearest)

    jobs = [*design.spectral_graphs, *((recipe, None) for recipe in design.views)]
    made = map_blocks(candidate, jobs, n_jobs, "Cuts", local=True)
    return made[: len(design.spectral_graphs)], made[len(design.spectral_graphs) :]
