"""Fig. 5, top right: accuracy over the ambient dimension and delta' = the number of rows."""

from typing import Any

from pydantic import PositiveInt

from sketchssc.replication.config import Trial
from sketchssc.replication.experiments import _simulation

METHODS = _simulation.METHODS


def run(trial: Trial, *, ambient_dim: PositiveInt, rows: PositiveInt) -> dict[str, Any]:
    return _simulation.score(trial, ambient_dim, rows, rows)
