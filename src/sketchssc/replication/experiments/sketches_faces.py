"""Four sketches before the paper's pipeline, on faces after RPCA for each subject."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field, PositiveInt

from sketchssc.metrics import clustering_accuracy
from sketchssc.replication.config import Trial
from sketchssc.replication.experiments import _faces, _sketches
from sketchssc.replication.real_data import faces

METHODS = _sketches.METHODS
DATA = "faces"


def run(
    trial: Trial, *, subjects: Annotated[int, Field(ge=2, le=10)], rows: PositiveInt
) -> Iterator[dict[str, Any]]:
    for subset in _faces.subsets(subjects)[trial.number : trial.number + 1]:
        X, labels = _faces.images(subset, trial.rendered, rpca=True)
        points = _sketches.sketch(trial, X, rows)
        found = _faces.cluster(replace(trial, method="admm-2013"), subjects, points)
        yield {
            "dataset": faces(trial.rendered).name,
            "accuracy": clustering_accuracy(labels, found),
        }
