"""The problems that every rival is given."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn.preprocessing import normalize

from sketchssc.datasets.synthetic import make_sketched_nearby_subspaces, make_union_of_subspaces


class Data(NamedTuple):
    X: np.ndarray
    labels: np.ndarray


@dataclass(frozen=True)
class Workload:
    """Unit points from one of three families, shuffled, and the penalty lam."""

    family: str
    points: int
    features: int
    lam: float = 50.0

    def data(self) -> Data:
        if self.family == "sketched":
            sample = make_sketched_nearby_subspaces(
                1000, 20, self.features, n_points=self.points // 5, random_state=0
            )
        else:
            count, dim, noise = {"crowded": (5, 6, 0.0), "noisy": (10, 10, 0.2)}[self.family]
            sample = make_union_of_subspaces(
                self.features, dim, self.points // count, count, noise, random_state=0
            )
        order = np.random.default_rng(0).permutation(self.points)
        return Data(normalize(sample.X[order]), sample.labels[order])


WORKLOADS = [
    Workload("sketched", 500, 20, np.inf),
    Workload("sketched", 500, 20),
    *(Workload("crowded", points, 9) for points in (500, 5_000, 50_000)),
    *(Workload("noisy", 5_000, features) for features in (30, 100, 300)),
]
