"""Our two estimators on the paper's simulation."""

import warnings
from typing import Any

from sketchssc.estimators.auto import AutoSubspaceClustering, NoSubspacesWarning
from sketchssc.estimators.minimal import MinimalSketchClustering, UnexplainedPointsWarning
from sketchssc.metrics import clustering_accuracy
from sketchssc.replication.config import Trial
from sketchssc.replication.experiments._simulation import N_SUBSPACES, SUBSPACE_DIM, draw_sketch

METHODS = ("auto", "minimal")


def score(trial: Trial, ambient_dim: int, delta_prime: int, rows: int) -> dict[str, Any]:
    """The accuracy of one trial. A point left without a label counts as wrong."""
    sample = draw_sketch(trial, ambient_dim, delta_prime, rows)
    model = (
        AutoSubspaceClustering(N_SUBSPACES, trial.seed)
        if trial.method == "auto"
        else MinimalSketchClustering(N_SUBSPACES, SUBSPACE_DIM, trial.seed)
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", NoSubspacesWarning)
        warnings.simplefilter("ignore", UnexplainedPointsWarning)
        labels = model.fit_predict(sample.X)
    return {"accuracy": clustering_accuracy(sample.labels, labels)}
