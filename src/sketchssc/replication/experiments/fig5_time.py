"""Fig. 5, bottom right: time against the ambient dimension, with delta' = the number of rows."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from pydantic import PositiveInt

from sketchssc.datasets.synthetic import make_nearby_subspaces
from sketchssc.replication.config import Trial
from sketchssc.replication.experiments import _simulation
from sketchssc.replication.experiments._timing import time_both

METHODS = _simulation.METHODS
KEYS = ("sketched",)
TIMED = True


def run(trial: Trial, *, ambient_dim: PositiveInt, rows: PositiveInt) -> Iterator[dict[str, Any]]:
    sample = make_nearby_subspaces(
        ambient_dim, rows, _simulation.N_SUBSPACES, _simulation.SUBSPACE_DIM, random_state=trial.rng
    )
    return time_both(trial, sample.X, sample.labels, rows, partial(_simulation.cluster, trial))
