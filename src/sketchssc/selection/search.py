"""The automatic choice: a union of subspaces if the data are one, else a consensus of cuts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from sketchssc._utils.memory import check_memory
from sketchssc.selection.assignment import NeighbourVote
from sketchssc.selection.candidates import (
    Candidate,
    cosine_graph,
    neighbours_in,
    view_candidates,
    weighted,
)
from sketchssc.selection.consensus import agreement, vote
from sketchssc.selection.counting import count_scores
from sketchssc.selection.custom import custom_candidate
from sketchssc.selection.diagnosis import Structure, structure
from sketchssc.selection.rows import Filler, fingerprints
from sketchssc.selection.settings import LINEAR, Recipe, Settings
from sketchssc.selection.views import Views
from sketchssc.spectral import renumber
from sketchssc.spectral.refine import Graph
from sketchssc.subspaces import Subspaces, find_subspaces, fit_subspaces

_MOST_ENTRIES = 3 * 10**8  # The graphs' rows are copied, so very wide data give fewer of them.
_SHOWN_POINTS = 2000  # Subspaces need no graph. One is built for show on this many points at most.
_ALIKE = 0.99  # Labellings with this adjusted Rand index say the same.
_RUNNERS_UP, _VOTING_VIEWS = 3, 3


@dataclass(frozen=True)
class Choice:
    """What a search found.

    Attributes:
        labels, confidence: One for each row.
        stability: The expected share of right labels under the subspaces; or the weighted mean
            adjusted Rand index between the consensus and its candidates.
        subspaces: The model of the clusters, whichever way they were found.
        graph, rows: A graph, and the rows of X that its nodes stand for.
        voters: What labels new points; None if the subspaces do.
        source: The start that led to the subspaces, or the view that best shows the clusters.
        votes: Each candidate's share of the vote.
        structure: The tests against structureless data; None if subspaces were found.
        runners_up: Other numbers of clusters, best first, if the number was to be found.
        image_shape: The height and width of the images, if the views took the rows for images.
        plain: Whether the subspaces leave no doubt that the data are their union.
    """

    labels: np.ndarray
    confidence: np.ndarray
    stability: float
    subspaces: Subspaces
    graph: sparse.csr_array
    rows: np.ndarray
    voters: NeighbourVote | None
    source: str
    votes: dict[str, float] = field(default_factory=dict)
    structure: Structure | None = None
    runners_up: list[int] = field(default_factory=list)
    image_shape: tuple[int, int] | None = None
    plain: bool = False


class Search:
    """Finds the best partition of the rows of X, whatever order they come in."""

    def __init__(
        self,
        X: Any,
        seed: int,
        settings: Settings,
        custom: dict[str, Any] | None = None,
        unstored: str = "zero",
        n_jobs: int | None = None,
    ) -> None:
        self.X, self.seed, self.settings, self.custom = X, seed, settings, custom or {}
        self.unstored, self.n_jobs = unstored if sparse.issparse(X) else "zero", n_jobs
        # Each row's twin among the distinct rows, which are in the order of their hashes.
        _, self.distinct, self.twins = np.unique(fingerprints(X), True, True)

    def best(self, n_clusters: int | None) -> Choice:
        """The partition into `n_clusters` clusters, or into as many as the data show."""
        found = self.from_subspaces(n_clusters)
        if found is None:
            return self.from_graphs(n_clusters)
        # One subspace may only mean that some features are redundant, and may hold clusters.
        lone = n_clusters is None and not found.labels.any() and found.subspaces.dimensions[0] > 2
        if found.plain and not lone:
            return found
        rival, settings = self.from_graphs(n_clusters), self.settings
        needed = settings.stability_over_one if lone else settings.stability_over_doubt
        structured = rival.structure is not None and max(rival.structure) < settings.significance
        differs = agreement(rival.labels, found.labels) < _ALIKE
        return rival if structured and differs and rival.stability >= needed else found

    def from_subspaces(self, n_clusters: int | None) -> Choice | None:
        """The union of subspaces, if the data are one."""
        found = find_subspaces(
            self.X, n_clusters, (), self.seed, self.n_jobs, unstored=self.unstored
        )
        if not found.supported:
            return None
        labels, subspaces = found.labels, found.subspaces
        confidence = subspaces.predict_proba(self.X)[np.arange(len(labels)), labels]
        rows = self.distinct[:_SHOWN_POINTS]
        graph = self._graph_within(rows, labels[rows], subspaces)
        parts = (labels, confidence, float(confidence.mean()), subspaces, graph, rows)
        return Choice(
            *parts, None, found.start, runners_up=list(found.runners_up), plain=found.plain
        )

    def from_graphs(self, n_clusters: int | None) -> Choice:
        """The consensus. With K unknown, data that show no structure are one cluster."""
        filler, points, views = self.prepared()
        tested = structure(self.X, np.argsort(self.twins, kind="stable"), self.seed)

        count, runners_up = n_clusters, []
        if count is None:
            scores = count_scores(views, self.n_jobs) if len(views) > 2 else {1: 1.0}
            count, *runners_up = sorted(scores, key=scores.__getitem__, reverse=True)
        count = min(count, len(views))
        candidates = self._candidates(views, points, count)
        labels, confidence, stability = consensus_of(candidates, count)
        ranked = sorted(candidates, key=lambda one: one.purity(labels), reverse=True)
        leader, recipes = ranked[0], [*dict.fromkeys(one.recipe for one in ranked if one.recipe)]
        assert leader.graph is not None
        if n_clusters is None and max(tested) >= self.settings.significance:
            # Clusters that one column tells apart survive shuffling, but they share no edge.
            islands = Graph.of(leader.graph).inside(labels).sum() > 1 - 1e-9
            if not islands or len(views) <= 2:
                labels, confidence = np.zeros_like(labels), np.ones(len(labels))
                runners_up = [count, *runners_up] if count > 1 else []

        names = self._first_seen(labels)
        purest = [views.make(recipe, count) for recipe in recipes[:_VOTING_VIEWS]]
        voters = NeighbourVote(filler, purest, names[labels], confidence)
        labels, confidence = self._spread(voters)
        affine = not purest[0].linear
        total = sum(one.weights.sum() for one in candidates)
        return Choice(
            labels,
            confidence,
            stability,
            fit_subspaces(self.X, labels, affine, unstored=self.unstored, n_jobs=self.n_jobs),
            leader.graph,
            self.distinct[: len(views)],
            voters,
            leader.name,
            {one.name: float(one.weights.sum() / total) for one in candidates},
            tested,
            runners_up[:_RUNNERS_UP],
            views.image_shape,
        )

    def prepared(self) -> tuple[Filler, Any, Views]:
        """The rows for the graphs, which are the first of `distinct`, filled; and their views."""
        width = max(self.X.size // self.X.shape[0], 1)
        rows = self.distinct[: min(self.settings.most_points, max(_MOST_ENTRIES // width, 2500))]
        check_memory(len(rows) * (16 * width + 8000), "Cluster a sample, and predict the rest.")
        points = self.X[rows]
        filler = Filler.fit(points, self.unstored, self.n_jobs)
        points = filler(points)
        return filler, points, Views(points, self.seed, self.settings)

    def _candidates(self, views: Views, points: Any, count: int) -> list[Candidate]:
        if count in (1, len(views)):
            recipe, labels = views.design.views[0], np.arange(len(views)) % count
            graph = _one_graph(views, recipe, count)
            return [Candidate(str(recipe), [labels], np.ones(1), graph, recipe)]
        order = np.argsort(self.distinct[: len(views)])
        added = [
            custom_candidate(name, source, points, order, count, views)
            for name, source in self.custom.items()
        ]
        spectral, balanced = view_candidates(views, count, self.n_jobs)
        return spectral + weighted(balanced, views.design.decay, self.settings) + added

    def _first_seen(self, labels: np.ndarray) -> np.ndarray:
        """New names for the graphs' clusters, in order of first appearance in X."""
        seen = labels[self.twins[self.twins < len(labels)]]
        names = np.zeros(labels.max() + 1, int)
        names[seen] = renumber(seen)
        return names

    def _spread(self, voters: NeighbourVote) -> tuple[np.ndarray, np.ndarray]:
        """Every row's label and confidence. A row that the graphs left out asks its neighbours."""
        labels, confidence = [voters.labels], [voters.confidence]
        for start in range(len(voters.labels), len(self.distinct), 2 * len(voters.labels)):
            rows = self.distinct[start : start + 2 * len(voters.labels)]
            shares = voters.predict_proba(self.X[rows], self.n_jobs)
            labels.append(shares.argmax(axis=1))
            confidence.append(shares.max(axis=1))
        return np.concatenate(labels)[self.twins], np.concatenate(confidence)[self.twins]

    def _graph_within(
        self, rows: np.ndarray, labels: np.ndarray, subspaces: Subspaces
    ) -> sparse.csr_array:
        """The graph of fourth powers of cosines, without the edges between subspaces."""
        points, count = self.X[rows], len(subspaces.classes)
        if not sparse.issparse(points) and np.isnan(points).any():
            points = subspaces.impute(points, labels)
        views = Views(Filler.fit(points, self.unstored, 1)(points), self.seed, self.settings)
        recipe = LINEAR._replace(rank=int(subspaces.dimensions.sum()))
        edges = _one_graph(views, recipe, count).tocoo()
        edges.data *= labels[edges.row] == labels[edges.col]
        edges.eliminate_zeros()
        return edges.tocsr()


def _one_graph(views: Views, recipe: Recipe, count: int) -> sparse.csr_array:
    views.prepare(recipe.scaling, [recipe], count)
    size = views.settings.spectral_neighbours
    return cosine_graph(neighbours_in(views.make(recipe, count), size, views.seed), size)


def consensus_of(
    candidates: Sequence[Candidate], count: int
) -> tuple[np.ndarray, np.ndarray, float]:
    """The labels, the confidence in each, and the stability of the whole.

    Confidence is the mean of a point's support and its neighbours', where a neighbour in another
    cluster counts as 0.
    """
    labellings = [labels for one in candidates for labels in one.labellings]
    weights = np.concatenate([one.weights for one in candidates])
    labels, support = vote(labellings, weights, count)
    stability = np.average([agreement(labels, other) for other in labellings], weights=weights)
    inside, total = np.zeros((2, len(labels)))
    for one in candidates:
        if one.graph is not None:
            edges = one.graph.tocoo()
            shares = one.weights.sum() * edges.data / one.graph.sum(axis=1)[edges.row]
            kept = support[edges.col] * (labels[edges.row] == labels[edges.col])
            inside += np.bincount(edges.row, shares * kept, len(labels))
            total += np.bincount(edges.row, shares, len(labels))
    confidence = (support + inside / np.maximum(total, 1e-300)) / 2
    return labels, np.clip(confidence, 1.001 / count, 1), max(float(stability), 0.0)
