"""Fig. 6 without its use of the labels: the same subsets, with no RPCA for each subject."""

from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np
from pydantic import Field, PositiveInt

from sketchssc.estimators.auto import AutoSubspaceClustering
from sketchssc.replication.config import Trial
from sketchssc.replication.experiments import _faces

METHODS = ("admm-2013", "auto")
DATA = "faces"


def run(
    trial: Trial, *, subjects: Annotated[int, Field(ge=2, le=10)], rows: PositiveInt
) -> Iterator[dict[str, Any]]:
    method = _automatic if trial.method == "auto" else _faces.cluster
    return _faces.score(trial, subjects, rows, rpca=False, method=method)


def _automatic(trial: Trial, subjects: int, X: np.ndarray) -> np.ndarray:
    return AutoSubspaceClustering(subjects, random_state=trial.seed).fit_predict(X)
