"""The search among candidates, for a given or an unknown number of clusters."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import sparse
from tqdm import tqdm

from sketchssc.automatic.candidates import RECIPES, Recipe, View, build_graph, embed, leak
from sketchssc.automatic.partition import Partition, renumber
from sketchssc.spectral import embedding_labels

# The most clusters that the search looks for by itself.
MAX_CLUSTERS = 50
# A later candidate must lead by this much, and an affine one by this much.
_TIE, _AFFINE_HANDICAP = 0.02, 0.25
# The graphs whose spectra suggest the number of clusters, with their whitened directions.
_SCOUTS = (
    Recipe("neighbours", 40),
    Recipe("neighbours", 200),
    Recipe("neighbours", 0),
    Recipe("neighbours", 0, affine=True),
)


@dataclass(frozen=True)
class Candidate:
    """A partition of a view's points, and where it came from."""

    recipe: Recipe
    view: View
    graph: np.ndarray | sparse.csr_array
    spectrum: np.ndarray
    partition: Partition

    @property
    def labels(self) -> np.ndarray:
        """A label for each row of the data, twins included."""
        return self.partition.labels[self.view.inverse]


class Search:
    """Finds the best partition of the rows of X, a dense array of at most a few thousand rows."""

    def __init__(
        self, X: np.ndarray, seed: int, recipes: Sequence[Recipe] = RECIPES, refine: bool = True
    ) -> None:
        self.seed, self.recipes, self.passes = seed, recipes, 20 * refine
        self.view = cache(lambda affine: View(X, affine))
        # No affine subspace lies on a sphere: flats would only follow its curvature.
        scaled = X / (np.abs(X).max() or 1.0)
        spread = np.linalg.norm(scaled.std(axis=0))
        self.on_sphere = np.linalg.norm(scaled, axis=1).std() < 0.02 * spread

    def best(self, n_clusters: int | None) -> Candidate:
        """The first candidate that fits exactly, or else the one of greatest merit."""
        found = []
        if n_clusters is None:
            found.append(self.count_clusters())
            n_clusters = len(found[0].partition.flats)
            if n_clusters == 1 or found[0].partition.exact:
                return found[0]
        for candidate in self.candidates(n_clusters):
            if candidate.partition.exact and len(candidate.partition.flats) == n_clusters:
                return candidate
            found.append(candidate)
        most = max(len(candidate.partition.flats) for candidate in found)
        return self.choose([c for c in found if len(c.partition.flats) == most], most)

    def choose(self, candidates: list[Candidate], n_clusters: int) -> Candidate:
        """The best linear candidate, unless the best affine one is clearly better.

        Each measure fails alone: the margin favours a small tight cluster, the saving favours
        halving a large one, and the leak depends on one graph.
        """
        view = self.view(False)
        graph = build_graph(view.whitened(3 * n_clusters), "cosines")
        winners: dict[bool, tuple[float, float, Candidate]] = {}
        for candidate in candidates:
            partition, affine = candidate.partition, candidate.recipe.affine
            clarity = np.log(partition.margin) - 3 * leak(graph, candidate.labels[view.rows])
            # Savings are measured from a different origin in each view.
            merit = clarity + partition.saving / partition.points.shape[1] / 2
            if affine not in winners or merit > winners[affine][0] + _TIE:
                winners[affine] = merit, clarity - affine * _AFFINE_HANDICAP, candidate
        return max(winners.values(), key=lambda winner: winner[1])[2]

    def candidates(self, n_clusters: int) -> Iterator[Candidate]:
        """One refined candidate for each recipe, leaving out repeats."""
        labellings = set()
        for recipe, view, graph in self._graphs(self.recipes, n_clusters):
            spectrum, vectors = embed(graph, n_clusters + 1, self.seed)
            labels = renumber(embedding_labels(vectors[:, :n_clusters], self.seed))
            if (labelling := (recipe.affine, labels.tobytes())) not in labellings:
                labellings.add(labelling)
                partition = Partition.of(view.points, labels, recipe.affine)
                yield Candidate(recipe, view, graph, spectrum, partition.refined(self.passes))

    def count_clusters(self) -> Candidate:
        """The thriftiest of the scouts. An affine one must also have the wider margin."""
        winners: dict[bool, Candidate] = {}
        for scout in self._scouts():
            partition, rival = scout.partition, winners.get(scout.recipe.affine)
            if partition.exact and len(partition.flats) > 1 and not partition.affine:
                return scout
            if rival is None or partition.thrift > rival.partition.thrift:
                winners[partition.affine] = scout
        linear = winners[False].partition
        affine = winners.get(True, winners[False]).partition
        clearer = len(linear.flats) == 1 or np.log(affine.margin / linear.margin) > _AFFINE_HANDICAP
        return winners[bool(clearer and affine.thrift > linear.thrift)]

    def _scouts(self) -> Iterator[Candidate]:
        """Cut graphs at their widest spectral gap, and more finely; then merge what belongs."""
        for recipe, view, graph in self._graphs(_SCOUTS, 1):
            most = min(MAX_CLUSTERS, max(len(view.points) // 6, 2))
            spectrum, vectors = embed(graph, most + 1, self.seed)
            guess = int(np.argmax(-np.diff(spectrum, append=spectrum[-1]))) + 1
            for pieces in sorted({guess, min(2 * guess + 4, most, len(spectrum))}):
                labels = embedding_labels(vectors[:, :pieces], self.seed)
                partition = self._settle(Partition.of(view.points, labels, recipe.affine))
                yield Candidate(recipe, view, graph, spectrum, partition)

    def _graphs(
        self, recipes: Sequence[Recipe], n_clusters: int
    ) -> Iterator[tuple[Recipe, View, np.ndarray | sparse.csr_array]]:
        """Each distinct graph, with its recipe's whitening as a total number of directions."""
        made = set()
        for recipe in tqdm(recipes, "Candidates", leave=False, delay=3):
            if recipe.affine and self.on_sphere:
                continue
            view = self.view(recipe.affine)
            recipe = recipe._replace(whitening=view.rank(recipe.whitening * n_clusters))
            if recipe not in made:
                made.add(recipe)
                yield recipe, view, build_graph(view.whitened(recipe.whitening), recipe.graph)

    def _settle(self, partition: Partition) -> Partition:
        while True:
            partition = partition.refined(self.passes // 2)
            merged = partition.merged()
            if merged is partition:
                return partition
            partition = merged
