"""The Hopkins 155 motion segmentation benchmark (Tron and Vidal 2007)."""

from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.io import loadmat

from sketchssc.datasets.download import DamagedData, Source, download, find_supplied, reading

SOURCE = Source(
    title="Hopkins 155",
    folder="hopkins155",
    url="https://raw.githubusercontent.com/AlexWufan/"
    "Robust-Subspace-Segmentation-By-Low-Rank-Representation/"
    "6ee4e123af2c847bfc58730b73647c39aab26e0a/data/Hopkins155/",
    checksums=dict(
        line.split()
        for line in (files("sketchssc.datasets") / "hopkins155.sha256").read_text().splitlines()
    ),
    contents="NAME/NAME_truth.mat for each of the 155 sequences",
)


class Sequence(NamedTuple):
    """Points tracked through one video."""

    name: str
    X: np.ndarray  # a trajectory a row: x and y in the first frame, then in the second, ...
    labels: np.ndarray  # motions, from 0


def locate_hopkins() -> Path:
    """The folder of sequences, downloaded if need be. Raises DataUnavailable."""
    file = find_supplied(SOURCE, ["*/*_truth.mat", "Hopkins155/*/*_truth.mat"])
    return file.parent.parent if file else download(SOURCE)


def load_hopkins(path: str | Path | None = None) -> list[Sequence]:
    """Read the 155 sequences in order of name, ignoring any others in the folder.

    `path` defaults to `locate_hopkins()`. A copy that is incomplete or cannot be read raises
    DamagedData, since a mean over fewer sequences is not the benchmark.
    """
    folder = locate_hopkins() if path is None else Path(path)
    absent = [name for name in SOURCE.checksums if not (folder / name).is_file()]
    if absent:
        raise DamagedData(
            f"{folder} lacks {len(absent)} of the sequences of Hopkins 155, such as {absent[0]}."
        )
    return [_read_sequence(folder / name) for name in SOURCE.checksums]


def _read_sequence(path: Path) -> Sequence:
    with reading(path, "a Hopkins 155 sequence"), path.open("rb") as file:
        variables = loadmat(file, variable_names=["x", "s"])
        tracks, motions = variables["x"], variables["s"].ravel()
        if tracks.ndim != 3 or tracks.shape[:2] != (3, len(motions)):
            raise ValueError(f"x has shape {tracks.shape} for {len(motions)} labels")
        if not np.isfinite(tracks).all():
            raise ValueError("it holds NaN or infinity")
        X = tracks[:2].transpose(1, 2, 0).reshape(len(motions), -1).astype(np.float64)
    return Sequence(path.parent.name, X, np.unique(motions, return_inverse=True)[1])
