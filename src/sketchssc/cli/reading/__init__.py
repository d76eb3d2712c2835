"""From a user's file to a matrix of samples. What could be read in two ways is refused."""

import re
from argparse import Namespace
from pathlib import Path

import numpy as np
from scipy import sparse

from sketchssc.cli.reading.arrays import ASK_AXIS, read_npy, read_npz
from sketchssc.cli.reading.columns import sort_columns
from sketchssc.cli.reading.table import Samples

TEXT = ("", ".csv", ".tsv", ".tab", ".txt", ".dat", ".data")
SAMPLE_NAME = re.compile(r"(sample|subject|patient|point|obs|image)[ _.-]?\d+", re.IGNORECASE)
FEW_ARRAY_ROWS = 50
BLOCK_CELLS = 2**22


def read_samples(path: Path, options: Namespace) -> Samples:
    """Read `path`, or raise a ValueError that names it, the cause and the remedy."""
    if not path.exists():
        raise FileNotFoundError(f"{path}: no such file or folder")
    try:
        samples = _read(path, options)
        _check_orientation(samples, path, options)
        samples.n_missing = _count_missing(samples)
    except MemoryError:
        raise
    except Exception as error:  # Each format's library has its own errors for a damaged file.
        cause = error if type(error) is ValueError else f"unreadable or truncated ({error})"
        raise ValueError(f"{path}: {cause}") from error
    return samples


def _read(path: Path, options: Namespace) -> Samples:
    suffix = path.suffix.lower()
    if path.is_file() and not path.stat().st_size:
        raise ValueError("it is empty")
    if options.variable and suffix not in (".mat", ".npz"):
        raise ValueError("--variable is for .mat and .npz files")
    if path.is_dir():
        from sketchssc.cli.reading.images import read_images

        return read_images(path, options)
    if suffix in TEXT:
        from sketchssc.cli.reading.delimited import read_delimited

        return sort_columns(read_delimited(path, options), options)
    if options.missing and suffix not in (".parquet", ".pq"):
        raise ValueError("--missing is for text; in an array, NaN marks a missing value")
    if suffix in (".parquet", ".pq"):
        from sketchssc.cli.reading.parquet import read_parquet

        return sort_columns(read_parquet(path, options), options)
    if suffix == ".mat":
        from sketchssc.cli.reading.matlab import read_mat

        return read_mat(path, options)
    if suffix in (".npy", ".npz"):
        return (read_npy if suffix == ".npy" else read_npz)(path, options)
    pickle = " (a pickle is never loaded)" if suffix in (".pkl", ".pickle", ".joblib") else ""
    raise ValueError(
        f"{suffix} files are not read{pickle}; "
        "give .csv, .tsv, .txt, .parquet, .npy, .npz, .mat, or a folder of images"
    )


def _check_orientation(samples: Samples, path: Path, options: Namespace) -> None:
    """Ask which way round a file is, if nothing settles it and it looks transposed."""
    rows, columns = samples.X.shape
    if rows < 2:
        raise ValueError(f"it has {rows} sample(s), too few to cluster")
    if options.samples_in or samples.labels is not None or path.is_dir():
        return
    if samples.names and all(map(SAMPLE_NAME.fullmatch, samples.names)):
        raise ValueError(f"its columns have names like {samples.names[0]!r}; {ASK_AXIS}")
    if columns > rows and (path.suffix.lower() in TEXT or rows <= FEW_ARRAY_ROWS):
        raise ValueError(f"it has more columns ({columns}) than rows ({rows}); {ASK_AXIS}")


def _count_missing(samples: Samples) -> int:
    """Count NaN in one pass over the matrix, and refuse infinities and samples with no value."""
    X = samples.X
    if X.dtype.kind != "f":
        return 0
    if sparse.issparse(X):
        if not np.isfinite(X.data).all():
            raise ValueError("a sparse matrix cannot hold infinite or missing values")
        return 0

    def name(row: int) -> str:
        return f"sample {row + 1}" + (f" ({samples.ids[row]!r})" if samples.ids else "")

    # Blocks follow the order in memory, so a memory map is read once.
    by_column = abs(X.strides[0]) < abs(X.strides[1])
    stored = X.T if by_column else X
    step = max(BLOCK_CELLS // stored.shape[1], 1)
    missing = np.zeros(len(X), dtype=int)
    for start in range(0, len(stored), step):
        block = stored[start : start + step]
        if np.isfinite(block).all():
            continue
        for place in np.argwhere(np.isinf(block))[:1] + [start, 0]:
            row, column = place[::-1] if by_column else place
            feature = repr(samples.names[column]) if samples.names else column + 1
            raise ValueError(
                f"{name(row)} is infinite in feature {feature}; correct it or make it missing"
            )
        if by_column:
            missing += np.isnan(block).sum(axis=0)
        else:
            missing[start : start + step] = np.isnan(block).sum(axis=1)
    for row in np.flatnonzero(missing == X.shape[1])[:1]:
        raise ValueError(f"{name(row)} has no values; remove it")
    return int(missing.sum())
