"""How often the automatic estimator warns where it should, and where it should not.

    python -m benchmarks.trust FOLDER

FOLDER is the one that `sketchssc benchmark` reads. docs/automatic.md gives the result.
"""

import sys
import warnings
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.mixture import union
from sketchssc import AutoSubspaceClustering
from sketchssc.benchmark.sets import find_sets, read_set

Problem = tuple[np.ndarray, int]


def structureless(folder: Path) -> Iterator[Problem]:
    """Independent columns of five distributions, and each development set's columns shuffled."""
    rng = np.random.default_rng(0)
    kinds = rng.random, rng.lognormal, rng.normal, rng.exponential, rng.laplace
    for draw, n, d in product(kinds, (100, 400), (3, 10, 50, 300)):
        yield draw(size=(n, d)), int(rng.integers(2, 7))
    for one in find_sets(folder, ["development"]):
        X, labels = read_set(one.path)
        yield rng.permuted(X[rng.permutation(len(X))[:500]], axis=0), min(labels.max() + 1, 10)


def separable() -> Iterator[Problem]:
    """Random unions, of which an oracle that knows the subspaces labels at least 95% rightly."""
    shapes = (3, 1), (6, 2), (9, 6), (20, 3), (30, 10), (100, 5)
    grid = product(shapes, (2, 5), (40, 150), (0, 0.05, 0.3, 0.8))
    for seed, ((d, r), count, size, noise) in enumerate(grid):
        X, labels, best = union(d, count, r, size, 0, noise, seed)
        if np.mean(best == labels) >= 0.95:
            yield X, count


def warned(problems: Iterator[Problem]) -> str:
    """Each problem is fitted with K given, and with K unknown."""
    objections = [
        AutoSubspaceClustering(wanted, seed).fit(X).choice_["objection"] is not None
        for seed, (X, count) in enumerate(problems)
        for wanted in (count, None)
    ]
    return f"{sum(objections)} of {len(objections)} fits warned"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print("Structureless:", warned(structureless(Path(sys.argv[1]))), flush=True)
    print("Separable:", warned(separable()))
