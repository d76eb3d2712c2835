"""The automatic estimator on data that are no union of subspaces, and what it says of them."""

import pickle
import warnings
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.datasets import load_breast_cancer, load_digits, load_wine, make_blobs, make_circles
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score, roc_auc_score
from sklearn.neighbors import KNeighborsClassifier, kneighbors_graph

from sketchssc import AutoSubspaceClustering
from sketchssc.estimators.auto import NoSubspacesWarning
from sketchssc.metrics import clustering_accuracy
from sketchssc.selection.candidates import leaks, neighbour_graph, neighbours_in
from sketchssc.selection.consensus import agreement, vote
from sketchssc.selection.rows import fingerprints
from sketchssc.selection.search import Search
from sketchssc.selection.settings import Recipe, Settings
from sketchssc.selection.views import Views


def fit(X, n_clusters=None, **options):
    """Fit, and fail on any warning."""
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        return AutoSubspaceClustering(n_clusters, 0, **options).fit(X)


@pytest.fixture(scope="module")
def digits():
    X, y = load_digits(return_X_y=True)
    return X[:900], y[:900], fit(X[:900], 10), X[900:1200]


def test_agreement_is_the_adjusted_rand_index():
    rng = np.random.default_rng(0)
    for _ in range(20):
        first = rng.integers(rng.integers(1, 6), size=40)
        second = np.where(rng.random(40) < 0.5, first, rng.integers(7, size=40))
        assert agreement(first, second) == pytest.approx(adjusted_rand_score(first, second))


def test_the_vote_beats_every_voter_and_follows_the_weights():
    rng, truth = np.random.default_rng(0), np.arange(300) % 5
    noisy = (np.where(rng.random(300) < 0.3, rng.integers(5, size=300), truth) for _ in range(9))
    voters = [rng.permutation(5)[labels] for labels in noisy]
    assert clustering_accuracy(truth, vote(voters, np.ones(9), 5).labels) > 0.98
    assert clustering_accuracy(voters[3], vote(voters, np.eye(9)[3] + 0.01, 5).labels) == 1


def test_support_is_the_mean_jaccard_index():
    rng, weights = np.random.default_rng(0), np.array([0.5, 0.3, 0.2])
    truth = np.arange(40) % 3
    voters = [np.where(rng.random(40) < 0.3, rng.integers(k, size=40), truth) for k in (3, 4, 2)]
    labels, support = vote(voters, weights, 3)
    for point in range(40):
        here, there = labels == labels[point], [one == one[point] for one in voters]
        indices = [np.sum(here & other) / np.sum(here | other) for other in there]
        assert support[point] == pytest.approx(weights @ indices)


def test_a_leak_is_the_severed_share_of_the_graph_over_chance():
    rng = np.random.default_rng(0)
    labels, nearest = rng.choice(3, 50, p=[0.6, 0.3, 0.1]), rng.random((50, 50)).argsort()[:, :4]
    graph, apart = neighbour_graph(nearest, 0.75).toarray(), labels[:, None] != labels
    expected = graph[apart].sum() / graph.sum() / apart.mean()
    assert leaks(nearest, labels, 0.75) == pytest.approx(expected)


def test_local_whitening_keeps_the_direction_that_tells_clusters_apart():
    rng, y = np.random.default_rng(0), np.arange(300) % 2
    X = np.column_stack([rng.normal(0, 10, (300, 5)), 10 * y + rng.normal(0, 0.3, 300)])
    views, wrong = Views(X @ np.linalg.qr(rng.normal(size=(6, 6)))[0], 0, Settings()), []
    for recipe in Recipe("raw", 3), Recipe("raw", 3, local=True):
        views.prepare("raw", [recipe], 2)
        view = views.make(recipe, 2)
        assert np.allclose(view.embed(views.X[:9]), view.points[:9], atol=1e-4)
        wrong.append(np.mean(y[neighbours_in(view, 20, 0)[0]] != y[:, None]))
    assert wrong[1] < wrong[0] / 2


def test_fingerprints_follow_the_values_alone():
    X = np.array([[1, 0, 2], [-0.0, np.nan, 1], [1, 0, 2], [0, -np.nan, 1], [2, 0, 1], [-1, 0, -2]])
    keys = fingerprints(X)
    assert keys[0] == keys[2] and keys[1] == keys[3] and len(set(keys)) == 4
    assert np.array_equal(keys, fingerprints(sparse.csr_array(X)))
    assert np.array_equal(keys, fingerprints(X.astype(np.float32)))


def test_digits_and_the_confidence_in_them(digits):
    _, y, model, *_ = digits
    assert clustering_accuracy(y, model.labels_) > 0.85
    assert not model.choice_["fits_subspaces"] and "not flat subspaces" in model.summary()
    majority = np.array([np.bincount(y[model.labels_ == k]).argmax() for k in range(10)])
    assert roc_auc_score(majority[model.labels_] == y, model.confidence_) > 0.72
    assert sum(model.choice_["votes"].values()) == pytest.approx(1)


def test_new_digits_noise_and_an_empty_row(digits):
    X, _, model, new = digits
    model = pickle.loads(pickle.dumps(model))
    assert np.array_equal(model.predict(X), model.labels_)
    nearest = KNeighborsClassifier(3).fit(X, model.labels_).predict(new)
    assert np.mean(model.predict(new) == nearest) > 0.9
    noise = np.random.default_rng(0).uniform(0, 16, (20, 64))
    shares = model.predict_proba(np.vstack([noise, np.full(64, np.nan), new]))
    assert np.allclose(shares.sum(axis=1), 1)
    assert shares[:21].max() < 0.2 and np.median(shares[21:].max(axis=1)) > 0.8


def test_order_copies_and_threads_change_nothing(digits):
    X, _, model, *_ = digits
    rows = np.append(np.random.default_rng(0).permutation(len(X)), [7] * 30)
    assert clustering_accuracy(model.labels_[rows], fit(X[rows], 10, n_jobs=2).labels_) == 1


def test_digits_are_counted(digits):
    X, y, *_ = digits
    model = fit(X)
    assert 8 <= model.n_clusters_ <= 14 and adjusted_rand_score(y, model.labels_) > 0.7
    assert len(model.runners_up_) == 3 and model.n_clusters_ not in model.runners_up_


def test_digits_with_gaps_are_clustered_and_filled(digits):
    X, y, *_ = digits
    hidden = np.random.default_rng(0).random(X.shape) < 0.3
    gapped = np.where(hidden, np.nan, X)
    model = fit(gapped, 10)
    assert clustering_accuracy(y, model.labels_) > 0.75
    errors, plain = model.impute(gapped) - X, np.nanmean(gapped, axis=0) - X
    assert not errors[~hidden].any() and errors[hidden].std() < 0.75 * plain[hidden].std()


def test_rows_beyond_the_graphs_follow_their_neighbours(digits):
    X, y, *_ = digits
    choice = Search(X, 0, replace(Settings(), most_points=400)).from_graphs(10)
    assert len(choice.rows) == 400 and clustering_accuracy(y, choice.labels) > 0.75


def test_columns_in_different_units():
    X, y = load_wine(return_X_y=True)
    assert clustering_accuracy(y, fit(X, 3).labels_) > 0.9


def test_ties_in_a_few_discrete_columns_are_no_subspaces(digits):
    X, *_ = digits
    assert not fit(X[:500, 18:46:2], 10).choice_["fits_subspaces"]


@pytest.mark.parametrize("n_clusters", [3, None])
def test_a_binary_column_makes_no_subspaces(n_clusters):
    X = np.column_stack(
        [load_wine().data[:, [0, 6, 9, 11]], np.random.default_rng(0).random(178) < 0.5]
    )
    assert not fit(X, n_clusters).choice_["fits_subspaces"]


def test_clumps_in_a_few_principal_components_are_no_subspaces():
    X = PCA(6).fit_transform(load_digits(n_class=5).data)[:500]
    assert not fit(X).choice_["fits_subspaces"]


def test_parallel_planes_stay_subspaces():
    y = np.arange(200) % 2
    model = fit(np.column_stack([np.random.default_rng(0).normal(size=(200, 2)), 3 * y]), 2)
    assert model.choice_["fits_subspaces"] and clustering_accuracy(y, model.labels_) == 1


def test_coordinate_planes_are_subspaces():
    y = np.arange(120) % 3
    X = np.random.default_rng(0).normal(size=(120, 3)) * (y[:, None] != np.arange(3))
    model = fit(X, 3)
    assert model.choice_["fits_subspaces"] and clustering_accuracy(y, model.labels_) == 1


@pytest.mark.parametrize("n_clusters", [3, None])
def test_a_redundant_column_is_no_subspace(n_clusters):
    X, y = load_wine(return_X_y=True)
    model = fit(np.column_stack([X, X[:, 0] + X[:, 1]]), n_clusters)
    assert not model.choice_["fits_subspaces"] and model.n_clusters_ > 1
    assert n_clusters is None or clustering_accuracy(y, model.labels_) > 0.9


def test_word_counts_dense_or_sparse():
    rng, y = np.random.default_rng(0), np.arange(300) % 3
    topics = rng.dirichlet(np.full(1500, 0.05), 3) * 0.2 + 0.8 / np.arange(1, 1501) / 8
    counts = rng.poisson(rng.lognormal(4, 0.7, (300, 1)) * topics[y])
    labels = fit(sparse.csr_matrix(counts), 3).labels_
    assert clustering_accuracy(y, labels) > 0.9
    assert np.array_equal(labels, fit(counts, 3).labels_)


def test_rings_are_found_and_not_called_subspaces():
    X, y = make_circles(400, noise=0.03, factor=0.4, random_state=0)
    model = fit(X, 2)
    assert clustering_accuracy(y, model.labels_) == 1 and not model.choice_["fits_subspaces"]


@pytest.mark.parametrize(
    "sizes, spreads, shear",
    [([200] * 3, 1, [[0.6, -0.6], [-0.4, 0.8]]), ([1500, 200, 40], [1, 0.6, 0.5], np.eye(2))],
)
def test_long_or_very_unequal_blobs_in_a_plane(sizes, spreads, shear):
    X, y = make_blobs(sizes, cluster_std=spreads, random_state=170)
    assert clustering_accuracy(y, fit(X @ shear, 3).labels_) > 0.99


STRUCTURELESS = {
    "uniform": lambda rng: rng.random((300, 10)),
    "lognormal": lambda rng: rng.lognormal(size=(300, 10)),
    "offset": lambda rng: rng.normal(5, 1, (300, 30)),
    "shuffled": lambda rng: rng.permuted(load_breast_cancer().data, axis=0),
}


@pytest.mark.parametrize("kind", STRUCTURELESS)
@pytest.mark.parametrize("n_clusters", [3, None])
def test_structureless_data_bring_a_warning(kind, n_clusters):
    with pytest.warns(NoSubspacesWarning):
        model = AutoSubspaceClustering(n_clusters, 0).fit(
            STRUCTURELESS[kind](np.random.default_rng(0))
        )
    assert model.n_clusters_ == (n_clusters or 1) and not model.choice_["fits_subspaces"]
    assert model.summary().startswith("Trust: none")


def test_users_candidates_vote_and_see_the_rows_in_order():
    X, y = load_wine(return_X_y=True)
    thirds = np.arange(len(X)) % 3

    def by_position(points):
        assert np.array_equal(points, X)
        return (thirds[:, None] == thirds) + kneighbors_graph(points, 2).toarray() / 1000

    model = AutoSubspaceClustering(3, 0, candidates=[KMeans(), "thresholding"]).fit(X)
    assert {"KMeans (1)", "thresholding (2)"} < set(model.choice_["votes"])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        swayed = AutoSubspaceClustering(3, 0, candidates=[by_position] * 12).fit(X)
    assert clustering_accuracy(thirds, swayed.labels_) == 1
    with pytest.raises(ValueError, match="thresholding"):
        fit(X, 3, candidates=["unknown"])
