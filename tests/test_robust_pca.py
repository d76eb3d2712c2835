import pickle

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from sketchssc import RobustPCA


def corrupted(shape, rank=2, size=10.0, seed=0):
    random = np.random.default_rng(seed)
    clean = random.normal(size=(shape[0], rank)) @ random.normal(size=(rank, shape[1]))
    return clean + size * (random.random(shape) < 0.05) * random.normal(size=shape), clean


def objective(X, low_rank):
    return np.linalg.norm(low_rank, "nuc") + np.nansum(abs(X - low_rank)) / np.sqrt(max(X.shape))


def awkward(name):
    random = np.random.default_rng(1)
    X = random.normal(size=(9, 7))
    if name == "ones":
        X = np.ones((5, 10))
        X[1, 2] = 2
    elif name == "missing":
        X[random.random(X.shape) < 0.2] = np.nan
        X[3] = np.nan
    elif name == "scaled columns":
        X *= np.geomspace(1, 1e3, 7)
    return X


@pytest.mark.parametrize("name", ["ones", "dense", "missing", "scaled columns"])
def test_reaches_the_optimum_that_cvxpy_finds(name):
    X = awkward(name)
    L = cp.Variable(X.shape)
    errors = cp.multiply(~np.isnan(X), np.nan_to_num(X) - L)
    problem = cp.Problem(cp.Minimize(cp.normNuc(L) + cp.sum(cp.abs(errors)) / max(X.shape) ** 0.5))
    problem.solve(solver=cp.CLARABEL)
    assert problem.status == cp.OPTIMAL
    model = RobustPCA().fit(X)
    assert model.converged_
    assert objective(X, model.low_rank_) == pytest.approx(problem.value, rel=1e-6)
    np.testing.assert_allclose(np.where(np.isnan(X), X, model.low_rank_ + model.sparse_), X)
    assert not model.sparse_[np.isnan(X)].any()

    with pytest.warns(ConvergenceWarning):
        early = RobustPCA(max_iter=3).fit(X)
    assert not early.converged_
    assert 0 < 1 - problem.value / objective(X, early.low_rank_) <= early.gap_


@pytest.mark.parametrize(
    "shape, size, scale",
    [((60, 80), 10, 1e-8), ((80, 60), 1e7, 1), ((60, 80), 10, 1e8), ((80, 700), 10, 1)],
)
def test_exact_recovery(shape, size, scale):
    X, clean = corrupted(shape, size=size)
    X *= scale
    X.setflags(write=False)
    model = RobustPCA().fit(X)
    np.testing.assert_allclose(model.low_rank_ / scale, clean, atol=1e-4)
    np.testing.assert_allclose(model.components_ @ model.components_.T, np.eye(2), atol=1e-9)


def test_new_rows_lose_their_errors_and_gain_their_missing_entries():
    X, clean = corrupted((120, 60))
    model = RobustPCA().fit(X[:100])
    new = X[100:].copy()
    new[:, :5] = np.nan
    np.testing.assert_allclose(model.transform(new), clean[100:], atol=1e-5)


def test_zeros_and_bytes():
    zeros = np.zeros((3, 4))
    assert not RobustPCA().fit(zeros).transform(zeros + 1).any()
    np.testing.assert_allclose(RobustPCA().fit_transform(np.full((6, 6), 255, np.uint8)), 255)


@pytest.mark.parametrize(
    "option", [{"weight": 0}, {"weight": np.nan}, {"tol": -1}, {"max_iter": 0}]
)
def test_bad_options_are_named(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        RobustPCA(**option).fit(np.eye(3))


def test_pipeline_on_a_data_frame():
    frame = pd.DataFrame(corrupted((30, 20))[0]).add_prefix("x")
    pipeline = make_pipeline(RobustPCA(), StandardScaler()).set_output(transform="pandas")
    fitted = pipeline.fit_transform(frame)
    again = pickle.loads(pickle.dumps(pipeline)).transform(frame)
    pd.testing.assert_frame_equal(fitted, again, atol=1e-3)
    assert list(again.columns) == list(frame.columns)


@parametrize_with_checks([RobustPCA()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)
