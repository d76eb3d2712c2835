"""Whether the automatic estimator finds the number of subspaces.

Each trial draws 2 to 20 subspaces of dimension 1 to 8, with 30 to 120 points each.
"""

from typing import Any

from pydantic import NonNegativeFloat, PositiveInt

from sketchssc.datasets.synthetic import make_union_of_subspaces
from sketchssc.estimators.auto import AutoSubspaceClustering
from sketchssc.metrics import clustering_accuracy
from sketchssc.replication.config import Trial

METHODS = ("auto",)


def run(trial: Trial, *, ambient_dim: PositiveInt, noise: NonNegativeFloat) -> dict[str, Any]:
    rng = trial.rng
    count = int(rng.integers(2, 21))
    dims, sizes = rng.integers(1, 9, count).tolist(), rng.integers(30, 121, count).tolist()
    sample = make_union_of_subspaces(ambient_dim, dims, sizes, noise=noise, random_state=rng)
    model = AutoSubspaceClustering(random_state=trial.seed).fit(sample.X)
    accuracy = clustering_accuracy(sample.labels, model.labels_)
    return {"clusters": count, "found": model.n_clusters_, "accuracy": accuracy}
