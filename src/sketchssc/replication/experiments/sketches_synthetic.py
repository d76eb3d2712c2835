"""Four sketches before exact SSC, on five 5-dimensional subspaces of R^1000."""

from dataclasses import replace
from typing import Any, Literal

from pydantic import PositiveInt

from sketchssc.datasets.synthetic import make_nearby_subspaces, make_union_of_subspaces
from sketchssc.geometry import coherence
from sketchssc.metrics import clustering_accuracy
from sketchssc.replication.config import Trial
from sketchssc.replication.experiments import _simulation, _sketches

METHODS = _sketches.METHODS


def run(
    trial: Trial, *, subspaces: Literal["incoherent", "coherent"], rows: PositiveInt
) -> dict[str, Any]:
    count, dim = _simulation.N_SUBSPACES, _simulation.SUBSPACE_DIM
    if subspaces == "incoherent":
        X, labels, bases, _ = make_union_of_subspaces(1000, dim, 50, count, random_state=trial.rng)
    else:
        # The subspaces differ on 25 coordinates alone, which hold most of each point's length.
        X, labels, bases, _ = make_nearby_subspaces(1000, 5, count, dim, 50, trial.rng)
        X[:, :25] *= 30
        bases[0][:25] *= 30
    found = _simulation.cluster(replace(trial, method="exact"), _sketches.sketch(trial, X, rows))
    return {"coherence": coherence(bases[0]), "accuracy": clustering_accuracy(labels, found)}
