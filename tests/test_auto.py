"""AutoSubspaceClustering on data whose answer is known by construction."""

import json
import pickle
import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.linalg import subspace_angles
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from sketchssc import AutoSubspaceClustering, RotationSketch
from sketchssc.datasets.synthetic import make_sketched_nearby_subspaces, make_union_of_subspaces
from sketchssc.estimators.auto import NoSubspacesWarning
from sketchssc.metrics import clustering_accuracy

BROKEN_CHECKS = {
    f"check_estimator_sparse_{kind}": "It takes whatever has predict_proba for a classifier."
    for kind in ("array", "matrix")
}


def fit(X, n_clusters=None):
    """Fit, and fail on any warning."""
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        return AutoSubspaceClustering(n_clusters, random_state=0).fit(X)


def fit_with_warning(X, n_clusters, category=NoSubspacesWarning, match=None):
    with pytest.warns(category, match=match):
        return AutoSubspaceClustering(n_clusters, random_state=0).fit(X)


def accuracy(model, labels):
    return clustering_accuracy(labels, model.labels_[: len(labels)])


@pytest.fixture(scope="module")
def noisy():
    return make_union_of_subspaces(20, [2, 4, 6], [30, 50, 80], noise=0.05, random_state=0)


@pytest.fixture(scope="module")
def model(noisy):
    return fit(noisy.X, 3)


@pytest.mark.filterwarnings("ignore::sketchssc.estimators.auto.NoSubspacesWarning")
@parametrize_with_checks(
    [AutoSubspaceClustering(2)], expected_failed_checks=lambda _: BROKEN_CHECKS
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("ambient_dim, delta_prime", [(100_000, 2), (1_000_000, 10)])
def test_nearby_subspaces_from_ten_rows(ambient_dim, delta_prime):
    sample = make_sketched_nearby_subspaces(ambient_dim, delta_prime, 10, random_state=1)
    assert accuracy(fit(sample.X, 5), sample.labels) == 1


@pytest.mark.parametrize("n_clusters", [5, None])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_nearby_subspaces_from_one_row_more_than_their_dimension(n_clusters, dtype):
    sample = make_sketched_nearby_subspaces(100_000, 2, 6, random_state=1)
    model = fit(sample.X.astype(dtype), n_clusters)
    assert accuracy(model, sample.labels) == 1
    assert model.dimensions_.tolist() == [5] * 5
    assert model.choice_["fits_subspaces"]


def test_noisy_hyperplanes():
    sample = make_union_of_subspaces(6, 5, 100, 5, noise=0.01, random_state=1)
    model = fit(sample.X, 5)
    assert accuracy(model, sample.labels) > 0.94
    assert model.stability_ == pytest.approx(accuracy(model, sample.labels), abs=0.03)


def test_noisy_planes_that_look_curved_by_chance():
    rng, planes = np.random.default_rng(3), []
    for _ in range(5):
        basis = np.linalg.qr(rng.normal(size=(3, 2)))[0]
        points = rng.normal(size=(150, 2)) @ basis.T / np.sqrt(2)
        planes.append(points + 0.02 * rng.normal(size=(150, 3)) / np.sqrt(3))
    assert accuracy(fit(np.vstack(planes), 5), np.arange(750) // 150) > 0.9


def test_wide_subspaces_of_unlike_noise():
    sample = make_union_of_subspaces(10, 7, 150, 4, random_state=0)
    sizes = np.geomspace(3e-4, 1e-2, 4)[sample.labels, None]
    model = fit(sample.X + sizes * np.random.default_rng(0).normal(size=sample.X.shape), 4)
    assert model.choice_["fits_subspaces"] and accuracy(model, sample.labels) > 0.99


def test_subspaces_that_all_intersect():
    sample = make_union_of_subspaces(9, 6, 100, 5, random_state=0)
    assert accuracy(fit(sample.X, 5), sample.labels) == 1


def test_bases_dimensions_and_residuals(noisy, model):
    assert accuracy(model, noisy.labels) == 1
    assert model.dimensions_.tolist() == [2, 4, 6]
    assert not model.offsets_.any()
    for k, (found, true) in enumerate(zip(model.bases_, noisy.bases, strict=True)):
        assert np.allclose(found.T @ found, np.eye(found.shape[1]))
        assert subspace_angles(found, true).max() < 0.05
        members = noisy.X[model.labels_ == k]
        distances = np.sqrt(np.linalg.lstsq(found, members.T)[1])
        assert np.allclose(model.residuals_[model.labels_ == k], distances)


def test_graph_spectrum_and_choice(noisy, model):
    graph = model.affinity_matrix_.toarray()
    assert np.array_equal(graph, graph.T)
    assert graph[noisy.labels[:, None] == noisy.labels].sum() > 0.9 * graph.sum()
    assert model.spectrum_[0] == pytest.approx(1, abs=1e-4)
    assert model.spectrum_[2] > model.spectrum_[3]
    assert json.loads(json.dumps(model.choice_))["fits_subspaces"]


def test_predict_survives_pickling_and_takes_missing_entries(noisy, model):
    rng = np.random.default_rng(0)
    new = np.vstack([rng.normal(size=(20, b.shape[1])) @ b.T for b in noisy.bases])
    copy = pickle.loads(pickle.dumps(model))
    assert copy.predict(new).tolist() == np.repeat(range(3), 20).tolist()
    new[rng.random(new.shape) < 0.2] = np.nan
    assert copy.predict(new).tolist() == np.repeat(range(3), 20).tolist()


def test_pipeline_on_a_data_frame(noisy):
    pipeline = make_pipeline(RotationSketch(15, random_state=0), AutoSubspaceClustering(3, 0))
    assert clustering_accuracy(noisy.labels, pipeline.fit_predict(pd.DataFrame(noisy.X))) == 1


@pytest.mark.parametrize(
    "dims, sizes, noise",
    [
        ([4], [60], 0),
        ([4], [60], 0.1),
        ([1, 1, 3], [20, 30, 40], 0),
        ([2, 3, 8, 5, 1, 6], [30, 40, 90, 60, 30, 50], 0.2),
    ],
)
def test_finds_the_number_of_clusters(dims, sizes, noise):
    sample = make_union_of_subspaces(25, dims, sizes, noise=noise, random_state=2)
    model = fit(sample.X)
    assert model.dimensions_.tolist() == dims
    assert accuracy(model, sample.labels) == 1


@pytest.mark.parametrize("n_clusters", [3, None])
def test_outliers_score_highest_and_harm_nothing(noisy, n_clusters):
    outliers = np.random.default_rng(0).normal(size=(25, 20)) / np.sqrt(20)
    model = fit(np.vstack([noisy.X, outliers]), n_clusters)
    assert accuracy(model, noisy.labels) == 1
    assert model.dimensions_.tolist() == [2, 4, 6]
    assert model.outlier_scores_[-25:].min() > model.outlier_scores_[:-25].max()


def test_thirty_percent_missing():
    sample = make_union_of_subspaces(25, 5, 100, 5, missing=0.3, random_state=0)
    model = fit(sample.X, 5)
    assert accuracy(model, sample.labels) >= 0.99
    assert model.dimensions_.tolist() == [5] * 5
    assert np.median(model.residuals_) < 1e-3


def test_an_empty_row_and_an_empty_column(noisy):
    X = np.vstack([noisy.X, np.full(20, np.nan)])
    X[:, 3] = np.nan
    model = fit(X, 3)
    assert accuracy(model, noisy.labels) == 1
    assert np.isfinite(model.residuals_).all()


@pytest.mark.parametrize("slope, noise", [(1, 0), (-1, 0), (-0.5, 0.01)])
def test_two_lines_that_miss_the_origin(slope, noise):
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, 600)
    X = np.column_stack([x, np.where(np.arange(600) < 300, x + 1, slope * x + 1.5)])
    model = fit(X + noise * rng.normal(size=X.shape), 2)
    assert accuracy(model, np.arange(600) // 300) >= (0.98 if noise else 1)
    assert model.choice_["affine"] and model.dimensions_.tolist() == [1, 1]
    assert model.offsets_[0] @ [-1, 1] == pytest.approx(1, abs=0.01)


def test_a_shapeless_cloud_brings_a_warning():
    fit_with_warning(np.random.default_rng(0).normal(size=(150, 10)), 3)


def test_surplus_components_are_merged_by_their_spans():
    rng = np.random.default_rng(0)
    angles = np.repeat([0, 1, 2, 0, 1, 2], 20) + rng.uniform(0, 0.05, 120)
    plane = np.column_stack([np.cos(angles), np.sin(angles)])
    X = np.block([[plane[:60], np.zeros((60, 2))], [np.zeros((60, 2)), plane[60:]]])
    assert accuracy(fit(X, 2), np.arange(120) // 60) == 1


@pytest.mark.parametrize("n_clusters", [2, None])
def test_twins_a_zero_row_and_an_orthogonal_row(n_clusters):
    sample = make_union_of_subspaces(8, 3, 25, 2, random_state=0)
    X = np.pad(np.vstack([sample.X, -sample.X, 3 * sample.X]), ((0, 2), (0, 1)))
    X[-1, -1] = 1
    model = fit(X, n_clusters)
    assert accuracy(model, np.tile(sample.labels, 3)) == 1
    assert model.dimensions_.tolist() == [3, 3]
    assert model.outlier_scores_.argmax() == len(X) - 1


@pytest.mark.parametrize("scale", [1e-8, 1e8])
def test_scale_changes_nothing_and_the_input_is_not_written(noisy, model, scale):
    X = noisy.X * scale
    X.flags.writeable = False
    scaled = fit(X, 3)
    assert np.array_equal(scaled.labels_, model.labels_)
    assert np.allclose(scaled.outlier_scores_, model.outlier_scores_)


def test_bytes_do_not_overflow():
    rng = np.random.default_rng(0)
    X = np.vstack([rng.random((40, 3)) @ rng.random((3, 30)) for _ in range(3)])
    assert accuracy(fit((255 * X / X.max()).astype(np.uint8), 3), np.arange(120) // 40) == 1


@pytest.mark.parametrize("X", [np.zeros((6, 3)), np.ones((6, 3))])
def test_identical_points_cannot_be_split(X):
    assert fit_with_warning(X, 2, match="only 1").n_clusters_ == 1


@pytest.mark.parametrize("n_clusters", [0, 2.5, 161, 501])
def test_bad_cluster_counts_are_refused(noisy, n_clusters):
    with pytest.raises((ValueError, TypeError), match="n_clusters"):
        fit(noisy.X, n_clusters)


def peak_memory(X, n_clusters):
    tracemalloc.start()
    model = fit(X, n_clusters)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return model, peak


def test_many_points_with_a_rare_cluster():
    sample = make_union_of_subspaces(12, 4, [25_000, 25_000, 100], random_state=0)
    model, peak = peak_memory(sample.X, 3)
    assert accuracy(model, sample.labels) == 1
    assert peak < 100e6


def test_wide_sparse_data_stays_sparse():
    rng = np.random.default_rng(0)
    bases = [sparse.random_array((3, 200_000), density=1e-3, rng=rng) for _ in range(2)]
    X = sparse.vstack([sparse.csr_array(rng.normal(size=(100, 3))) @ basis for basis in bases])
    model, peak = peak_memory(X, 2)
    assert accuracy(model, np.arange(200) // 100) == 1
    assert peak < 200 * 200_000 * 8 / 2
    assert subspace_angles(model.bases_[0], bases[0].T.toarray()).max() < 1e-6
    assert np.array_equal(model.predict(X), model.labels_)


def test_wide_memory_map(tmp_path):
    sample = make_union_of_subspaces(5000, 3, 30, 2, random_state=0)
    np.save(tmp_path / "X.npy", (sample.X + 0.01).astype(np.float32))
    model = fit(np.load(tmp_path / "X.npy", mmap_mode="r"), 2)
    assert accuracy(model, sample.labels) == 1
    assert model.dimensions_.tolist() == [3, 3] and model.residuals_.max() < 1e-5


def test_missing_entries_in_wide_data_far_from_the_origin():
    sample = make_union_of_subspaces(3000, 4, 40, 3, missing=0.3, random_state=0)
    model = AutoSubspaceClustering(3, random_state=0).fit(sample.X + 0.1)
    assert clustering_accuracy(sample.labels, model.labels_) == 1
    assert np.median(model.residuals_) < 0.1
