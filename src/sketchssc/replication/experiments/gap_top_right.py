"""Our estimators on the grid and the data of Fig. 5, top right."""

from typing import Any

from pydantic import PositiveInt

from sketchssc.replication.config import Trial
from sketchssc.replication.experiments import _gap

METHODS = _gap.METHODS
SEEDED_AS = "fig5_top_right"


def run(trial: Trial, *, ambient_dim: PositiveInt, rows: PositiveInt) -> dict[str, Any]:
    return _gap.score(trial, ambient_dim, rows, rows)
