"""The paper's simulation (Section IV-A): K = 5 subspaces of dimension r = 5, 100 points each."""

from typing import Any

import numpy as np

from sketchssc.datasets.synthetic import Sample, make_sketched_nearby_subspaces
from sketchssc.estimators.sparse import SparseSubspaceClustering
from sketchssc.metrics import clustering_accuracy
from sketchssc.replication.config import Trial

N_SUBSPACES = SUBSPACE_DIM = 5
METHODS = ("admm-2013", "exact")


def draw_sketch(trial: Trial, ambient_dim: int, delta_prime: int, rows: int) -> Sample:
    """The trial's sketched points."""
    return make_sketched_nearby_subspaces(
        ambient_dim, delta_prime, rows, N_SUBSPACES, SUBSPACE_DIM, random_state=trial.rng
    )


def cluster(trial: Trial, X: np.ndarray) -> np.ndarray:
    """Labels from the paper's pipeline, or from the same with problem (1) solved exactly."""
    model = SparseSubspaceClustering(N_SUBSPACES, n_edges=SUBSPACE_DIM, random_state=trial.seed)
    if trial.method == "exact":
        return model.set_params(lam=np.inf).fit_predict(X)
    return model.set_params(solver="admm-2013", alpha=800).fit_predict(X.astype(np.float32))


def score(trial: Trial, ambient_dim: int, delta_prime: int, rows: int) -> dict[str, Any]:
    """The accuracy of one trial."""
    sample = draw_sketch(trial, ambient_dim, delta_prime, rows)
    return {"accuracy": clustering_accuracy(sample.labels, cluster(trial, sample.X))}
