import numpy as np
import pytest
from scipy import linalg, stats

from sketchssc import RotationSketch
from sketchssc.datasets.synthetic import (
    make_nearby_subspaces,
    make_sketched_nearby_subspaces,
    make_union_of_subspaces,
    rotation_corner,
)


def test_nearby_bases_differ_on_twice_delta_prime_rows():
    sample = make_nearby_subspaces(60, 4, n_points=9, random_state=0)
    assert np.any(sample.bases[1] != sample.bases[3], axis=1).sum() == 8
    assert np.linalg.matrix_rank(np.hstack([sample.bases[2], sample.X[sample.labels == 2].T])) == 5


@pytest.mark.parametrize("ambient_dim", [10, 300])
def test_the_shortcut_has_the_distribution_of_the_literal_sketch(ambient_dim):
    def statistics(X):
        angles = linalg.subspace_angles(X[:2].T, X[2:4].T)
        return [X[0, 0], np.linalg.norm(X), *angles, *linalg.svdvals(X)[[0, -1]]]

    model = {"n_subspaces": 3, "subspace_dim": 2, "n_points": 2}
    literal, shortcut = [], []
    for seed in range(400):
        X = make_nearby_subspaces(ambient_dim, 3, **model, random_state=seed).X
        literal.append(statistics(RotationSketch(5, seed).fit_transform(X)))
        quick = make_sketched_nearby_subspaces(ambient_dim, 3, 5, **model, random_state=1000 + seed)
        shortcut.append(statistics(quick.X))
    assert stats.ks_2samp(literal, shortcut).pvalue.min() > 0.002


@pytest.mark.parametrize(("rows", "columns"), [(2, 5), (5, 2), (4, 4)])
def test_a_corner_is_distributed_as_that_of_a_whole_rotation(rows, columns):
    rng = np.random.default_rng(0)
    whole = stats.ortho_group.rvs(7, size=500, random_state=rng)[:, :rows, :columns]
    corners = np.array([rotation_corner(rows, columns, 7, rng) for _ in range(500)])
    ours, theirs = (np.c_[M[:, -1, -1], np.linalg.svdvals(M)[:, -1]] for M in (corners, whole))
    assert stats.ks_2samp(ours, theirs).pvalue.min() > 0.002


def test_the_slides_model():
    noisy = make_union_of_subspaces(20, [2, 5], [7, 9], noise=0.3, random_state=0)
    np.testing.assert_allclose(np.linalg.norm(noisy.clean, axis=1), 1)
    np.testing.assert_allclose(np.linalg.norm(noisy.X - noisy.clean, axis=1), 0.3)
    assert [np.linalg.matrix_rank(noisy.clean[noisy.labels == k]) for k in range(2)] == [2, 5]
    gappy = make_union_of_subspaces(20, [2, 5], [7, 9], missing=0.3, random_state=0)
    assert set(np.isnan(gappy.X).sum(axis=1)) == {6}
    assert np.array_equal(gappy.clean, noisy.clean)


def test_impossible_models_are_refused():
    with pytest.raises(ValueError, match="too small"):
        make_nearby_subspaces(20, 5)
    with pytest.raises(ValueError, match="rows must be"):
        make_sketched_nearby_subspaces(30, 2, 31)
    with pytest.raises(ValueError, match="subspace_dim"):
        make_union_of_subspaces(3, 4, 10, 2)
