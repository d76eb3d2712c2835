"""Fig. 5, top left: accuracy over delta' and the number of rows, at a fixed ambient dimension."""

from typing import Any

from pydantic import PositiveInt

from sketchssc.replication.config import Trial
from sketchssc.replication.experiments import _simulation

METHODS = _simulation.METHODS


def run(
    trial: Trial, *, ambient_dim: PositiveInt, delta_prime: PositiveInt, rows: PositiveInt
) -> dict[str, Any]:
    return _simulation.score(trial, ambient_dim, delta_prime, rows)
