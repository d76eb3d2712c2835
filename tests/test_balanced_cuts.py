"""The multilevel cut against the objective written out, and against brute force."""

from itertools import product

import numpy as np
import pytest
from scipy import sparse

from sketchssc.metrics import clustering_accuracy
from sketchssc.spectral.refine import Graph, cut, nested_cuts


def objective(weights, labels, exponent=7 / 8):
    weights = weights / weights.sum()
    groups = [labels == k for k in np.unique(labels)]
    return sum(weights[g][:, g].sum() / weights[g].sum() ** exponent for g in groups)


def planted(rng, sizes, inside, outside):
    labels = rng.permutation(np.repeat(range(len(sizes)), sizes))
    chances = np.where(labels[:, None] == labels, inside, outside)
    weights = np.triu(rng.random(chances.shape) * (rng.random(chances.shape) < chances), 1)
    return weights + weights.T, labels


@pytest.mark.parametrize("roots, exponent", [(3, 7 / 8), (5, 31 / 32)])
@pytest.mark.parametrize("seed", range(4))
def test_no_single_move_improves_the_cut(seed, roots, exponent):
    rng = np.random.default_rng(seed)
    weights, _ = planted(rng, [20, 25, 15], 0.4, 0.25)
    graph = Graph.of(weights)
    labels = cut(graph, 4, rng, roots=roots)
    found = objective(weights, labels, exponent)
    assert graph.association(labels, roots) == pytest.approx(found)
    assert np.bincount(labels).tolist().count(0) == 0 and labels.max() == 3
    for node, label in product(range(60), range(4)):
        moved = np.where(np.arange(60) == node, label, labels)
        assert objective(weights, moved, exponent) <= found + 1e-9


def test_small_graphs_reach_the_best_of_all_cuts():
    rng, ratios = np.random.default_rng(0), []
    for _ in range(10):
        weights, _ = planted(rng, [4, 5], 1, 0.5)
        best = max(objective(weights, np.array([0, *rest])) for rest in product((0, 1), repeat=8))
        ratios.append(objective(weights, cut(Graph.of(weights), 2, rng)) / best)
    assert np.median(ratios) == pytest.approx(1) and min(ratios) > 0.95


def test_planted_clusters_of_unequal_size():
    rng = np.random.default_rng(0)
    weights, labels = planted(rng, [200, 120, 60, 300], 0.25, 0.004)
    assert clustering_accuracy(labels, cut(Graph.of(weights), 4, rng)) == 1
    cuts = nested_cuts(Graph.of(weights), [2, 4, 9], rng)
    assert [len(np.unique(one)) for one in cuts] == [2, 4, 9]
    assert clustering_accuracy(labels, cuts[1]) == 1


def test_contraction_keeps_every_edge():
    rng = np.random.default_rng(0)
    weights, groups = planted(rng, [5, 9, 7], 0.5, 0.3)
    coarse, members = Graph.of(weights).contracted(groups), np.eye(3)[groups]
    found = sparse.csr_array((coarse.weights, coarse.columns, coarse.starts)).toarray()
    assert np.allclose(found, members.T @ weights @ members / weights.sum())


@pytest.mark.parametrize("n_clusters", [1, 3, 40])
def test_thousands_of_islands_stay_whole(n_clusters):
    pairs = sparse.block_diag([[[0, 1], [1, 0]]] * 2000)
    labels = cut(Graph.of(pairs), n_clusters, np.random.default_rng(0))
    assert np.array_equal(labels[::2], labels[1::2]) and len(np.unique(labels)) == n_clusters
