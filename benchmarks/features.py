"""Times each public feature at its usual size and ten times that: python -m benchmarks.features"""

import os
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

import sketchssc as ssc
from benchmarks.measure import RESULTS, measure
from sketchssc.certificates import Certifier
from sketchssc.completion import cluster_and_complete
from sketchssc.datasets.synthetic import Sample, make_nearby_subspaces, make_union_of_subspaces
from sketchssc.geometry import partial_coordinate_discrepancy
from sketchssc.replication.tables import machine, write_table

Work = Callable[[], Any]


def union(points: int, features: int = 30, **corruption: float) -> Sample:
    return make_union_of_subspaces(features, 5, points // 5, 5, random_state=1, **corruption)


def sparse_fit(points: int, missing: float = 0, noise: float = 0.1, **options: Any) -> Work:
    model = ssc.SparseSubspaceClustering(5, random_state=0, **options)
    return partial(model.fit, union(points, noise=noise, missing=missing).X)


def automatic_fit(points: int, n_clusters: int | None = 5, missing: float = 0) -> Work:
    model = ssc.AutoSubspaceClustering(n_clusters, random_state=0)
    return partial(model.fit, union(points, noise=0.1, missing=missing).X)


def predict(points: int) -> Work:
    X = union(points, noise=0.1).X
    return partial(ssc.AutoSubspaceClustering(5, 0).fit(X[:: points // 500]).predict, X)


def certify(points: int) -> Work:
    X, labels, _, clean = make_union_of_subspaces(200, 3, points // 3, 3, 0.05, random_state=1)
    return lambda: Certifier(clean, labels).certify(X, 3.0)


def robust_pca(points: int) -> Work:
    X = union(points, 500).X
    return partial(ssc.RobustPCA().fit, X + (np.random.default_rng(1).random(X.shape) < 0.05))


# Each feature: what its size counts, its usual size, and how to prepare work of a given size.
FEATURES: dict[str, tuple[str, int, Callable[[int], Work]]] = {
    "SSC, lasso": ("points", 500, sparse_fit),
    "SSC, problem (1)": ("points", 500, partial(sparse_fit, noise=0, lam=np.inf)),
    "SSC, affine": ("points", 500, partial(sparse_fit, affine=True)),
    "SSC, sparse errors": ("points", 500, partial(sparse_fit, sparse_errors=True)),
    "SSC, 30% NaN": ("points", 500, partial(sparse_fit, missing=0.3)),
    "SSC, `admm`": ("points", 500, partial(sparse_fit, solver="admm")),
    "SSC, `admm-2013`": ("points", 500, partial(sparse_fit, solver="admm-2013", alpha=800)),
    "Automatic": ("points", 500, automatic_fit),
    "Automatic, K unknown": ("points", 500, partial(automatic_fit, n_clusters=None)),
    "Automatic, 30% NaN": ("points", 500, partial(automatic_fit, missing=0.3)),
    "`predict`": ("points", 10_000, predict),
    "Minimal sketch": (
        "points",
        500,
        lambda n: partial(ssc.MinimalSketchClustering(5, 5, 0).fit, union(n).X),
    ),
    "Cluster and complete": (
        "points",
        500,
        lambda n: partial(cluster_and_complete, union(n, missing=0.3).X, 5, random_state=0),
    ),
    "Robust PCA, 500 features": ("points", 200, robust_pca),
    "Discrepancy δ": (
        "coordinates",
        10_000,
        lambda d: partial(
            partial_coordinate_discrepancy,
            *make_nearby_subspaces(d, 20, n_points=1, random_state=1).bases[:2],
        ),
    ),
    "Certificate": ("points", 90, certify),
}


def process_rows(folder: Path) -> Iterator[tuple[str, str, float]]:
    """Whole processes: start-up, compilation, and the command."""

    def seconds(*arguments: str, **env: str) -> float:
        options: dict[str, Any] = {"env": os.environ | env, "check": True, "capture_output": True}
        return measure(partial(subprocess.run, [sys.executable, *arguments], **options))[1]

    imports = "import numpy as n; from sketchssc import SparseSubspaceClustering as S"
    fit = f"{imports}; S().fit(n.random.default_rng(0).random((500, 20)))"
    cache = {"NUMBA_CACHE_DIR": str(folder)}
    yield "Import an estimator", "new process", seconds("-c", imports)
    yield "First SSC fit ever, which compiles", "500 points", seconds("-c", fit, **cache)
    yield "First SSC fit of a process", "500 points", seconds("-c", fit, **cache)
    yield "`sketchssc --help`", "new process", seconds("-m", "sketchssc", "--help")
    for points in 500, 5_000:
        path = folder / f"{points}.csv"
        np.savetxt(path, union(points, noise=0.1).X, delimiter=",")
        command = (
            "-m",
            "sketchssc",
            "cluster",
            str(path),
            "--out",
            str(folder / f"{points}.out.csv"),
        )
        yield "`sketchssc cluster`", f"{points:,} rows", seconds(*command)


def call_rows() -> Iterator[tuple[str, str, float]]:
    for name, (unit, usual, prepare) in FEATURES.items():
        prepare(usual)()  # Warm up.
        for size in usual, 10 * usual:
            yield name, f"{size:,} {unit}", measure(prepare(size))[1]


def main() -> None:
    warnings.filterwarnings("ignore", 'Solver "admm-2013"')
    rows = []
    with TemporaryDirectory() as folder:
        for part in call_rows(), process_rows(Path(folder)):
            for row in part:
                print(*row, flush=True)
                rows.append(row)
    table = pd.DataFrame(rows, columns=["feature", "size", "seconds"])
    write_table(table, RESULTS / "features.parquet", runs=[machine()])


if __name__ == "__main__":
    main()
