"""find_subspaces on data whose answer is known by construction."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_digits, load_wine, make_moons

from sketchssc.datasets.synthetic import make_sketched_nearby_subspaces, make_union_of_subspaces
from sketchssc.metrics import clustering_accuracy
from sketchssc.subspaces import find_subspaces
from sketchssc.subspaces.annealing import anneal_complete
from sketchssc.subspaces.estimation import Settings
from sketchssc.subspaces.mixture import start_from
from sketchssc.subspaces.view import View

pytestmark = pytest.mark.filterwarnings("error")
BASE = make_union_of_subspaces(30, 4, 100, 4, noise=0.05, random_state=0)


def accuracy(X, labels, n_clusters, **options):
    found = find_subspaces(X, n_clusters, **options)
    assert found.supported
    return clustering_accuracy(labels, found.labels[: len(labels)])


@pytest.mark.parametrize(
    "model, noise, missing, least",
    [
        ((6, 5, 100, 5), 0.01, 0, 0.96),
        ((10, 9, 200, 5), 0, 0, 1),
        ((8, [7, 6, 4, 2], 150), 0.01, 0, 0.98),
        ((30, 20, 251, 10), 0, 0, 1),
        ((25, 5, 100, 5), 0, 0.68, 0.98),
    ],
)
def test_subspaces_that_no_graph_separates(model, noise, missing, least):
    sample = make_union_of_subspaces(*model, noise=noise, missing=missing, random_state=0)
    assert accuracy(sample.X, sample.labels, len(sample.bases)) >= least


@pytest.mark.parametrize("rows, noise", [(6, 0), (8, 0), (20, 0), (7, 7e-4)])
def test_nearby_subspaces(rows, noise):
    X, labels = make_sketched_nearby_subspaces(100_000, 20, rows, random_state=4)[:2]
    X = X + noise * np.random.default_rng(4).normal(size=X.shape)
    assert accuracy(X, labels, 5) >= (0.99 if noise else 1)


def test_a_sparse_list_of_entries():
    X = make_union_of_subspaces(25, 5, 100, 5, missing=0.5, random_state=0).X
    seen = np.nonzero(~np.isnan(X))
    listed = sparse.csr_array((X[seen], seen))
    assert accuracy(listed, np.arange(500) // 100, 5, unstored="missing") == 1


@pytest.mark.parametrize("n_clusters", [4, None])
def test_wrong_cells_and_outliers(n_clusters):
    rng = np.random.default_rng(0)
    wrong = np.where(rng.random(BASE.X.shape) < 0.1, rng.choice([-5, 5], BASE.X.shape), BASE.X)
    assert accuracy(wrong, BASE.labels, n_clusters) >= 0.99
    X = np.vstack([BASE.X, rng.normal(size=(171, 30)) / np.sqrt(30)])
    found = find_subspaces(X, n_clusters)
    assert np.array_equal(found.labels[:400], BASE.labels)
    assert np.array_equal(found.subspaces.outliers(X), np.arange(571) >= 400)


@pytest.mark.parametrize("offset", [10, 1000])
def test_gaps_far_from_the_origin(offset):
    X = np.where(np.random.default_rng(0).random(BASE.X.shape) < 0.2, np.nan, BASE.X + offset)
    assert accuracy(X, BASE.labels, 4) == 1


@pytest.mark.parametrize("rounded", [False, True])
def test_short_points_are_no_noisier_than_long_ones(rounded):
    rng = np.random.default_rng(0)
    X = np.vstack([rng.normal(size=(100, 2)) @ rng.normal(size=(2, 64)) for _ in range(3)])
    X = np.round(127 * X / np.abs(X).max()) if rounded else X + 1e-4 * rng.normal(size=X.shape)
    found = find_subspaces(X, 3)
    assert found.subspaces.dimensions.tolist() == [2, 2, 2]
    assert np.array_equal(found.labels, np.arange(300) // 100)


def test_counts_sixty_subspaces():
    sample = make_union_of_subspaces(50, 2, 20, 60, noise=0.05, random_state=0)
    assert accuracy(sample.X, sample.labels, None) == 1


def test_annealing_takes_fewer_points_than_features():
    rng = np.random.default_rng(0)
    assert anneal_complete(rng.normal(size=(8, 31)), 2, 5, rng).shape == (8,)


def test_a_given_start_is_tried_first():
    assert find_subspaces(BASE.X, 4, [BASE.labels]).start == "given"


def ordinary_data():
    rng = np.random.default_rng(0)
    yield rng.normal(5, 1, (150, 6)), 3
    yield rng.lognormal(size=(400, 10)), 4
    yield rng.poisson(0.05, (200, 400)), 2
    yield make_moons(200, noise=0.05, random_state=0)[0], 2
    yield load_wine().data, 3
    yield load_digits().data, 10
    yield np.where(rng.random((400, 64)) < 0.3, np.nan, load_digits().data[:400]), 10


@pytest.mark.parametrize("X, n_clusters", list(ordinary_data()))
def test_other_data_are_not_supported(X, n_clusters):
    found = find_subspaces(X, n_clusters)
    assert not found.supported and found.labels is None


@pytest.mark.parametrize("n_clusters", [1, 4])
def test_a_count_is_forced_on_a_fit_whose_rows_are_all_strays(n_clusters):
    X = make_union_of_subspaces(8, 2, 30, 4, noise=0.01, random_state=0).X
    view = View(X, Settings(), "zero", 0)
    fit = start_from(view.entries, np.arange(120) // 60, view.settings)
    lost = replace(fit, log_joint=fit.log_joint + [0, 0, 1e6])
    assert lost.strays.all() and view.moves.forced(lost, n_clusters).n_clusters == n_clusters
