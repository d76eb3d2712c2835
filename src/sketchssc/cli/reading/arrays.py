"""NumPy and MATLAB files. Nothing is unpickled, and sizes are checked before loading."""

import math
import zipfile
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from scipy import sparse

from sketchssc.cli.reading.columns import ID_NAME, LABEL_NAME, sort_columns
from sketchssc.cli.reading.table import Samples, Table, check_memory, spell

Shapes = dict[str, tuple[int, ...]]
PICKLED = "holds pickled objects, which are never loaded; save an array of numbers"
ASK_AXIS = "give --samples-in rows or --samples-in columns"


def read_npy(path: Path, options: Namespace) -> Samples:
    with path.open("rb") as file:
        shape, dtype = _npy_header(file)
        if dtype.hasobject:
            raise ValueError(f"it {PICKLED}")
        if path.stat().st_size < file.tell() + math.prod(shape) * dtype.itemsize:
            raise ValueError(f"it is truncated: too short for an array of shape {shape}")
    matrix = np.load(path, mmap_mode="r", allow_pickle=False)
    return sort_columns(Table(_samples_by_features(matrix, options.samples_in)), options)


def read_npz(path: Path, options: Namespace) -> Samples:
    with zipfile.ZipFile(path) as archive:
        headers = {
            name.removesuffix(".npy"): _npy_header(archive.open(name))
            for name in archive.namelist()
            if name.endswith(".npy")
        }
        size = sum(entry.file_size for entry in archive.infolist())
    if {"format", "shape", "data"} <= headers.keys():
        check_memory(2 * size)
        matrix = _samples_by_features(sparse.load_npz(path), options.samples_in)
        return sort_columns(Table(matrix), options)

    def load(name: str) -> np.ndarray:
        if headers[name][1].hasobject:
            raise ValueError(f"variable {name!r} {PICKLED}")
        check_memory(2 * math.prod(headers[name][0]) * headers[name][1].itemsize)
        with np.load(path, allow_pickle=False) as variables:
            return variables[name]

    return read_variables({name: shape for name, (shape, _) in headers.items()}, load, options)


def read_variables(
    shapes: Shapes, load: Callable[[str], Any], options: Namespace, axis_is_open: bool = False
) -> Samples:
    """Read the matrix among a file's variables, with the vectors that hold its ids and labels.

    With `axis_is_open`, the format has no rule that rows are samples: the length of those
    vectors decides, or else the user must.
    """
    vectors = {n: math.prod(s) for n, s in shapes.items() if sum(size > 1 for size in s) == 1}
    matrices = [n for n, s in shapes.items() if sum(size > 1 for size in s) > 1]
    name = options.variable or (matrices[0] if len(matrices) == 1 else None)
    if name not in matrices:
        listing = ", ".join(f"{n} {s}" for n, s in list(shapes.items())[:12]) or "nothing"
        problem = f"no matrix {name!r}" if name else f"{len(matrices)} matrices"
        raise ValueError(f"it has {problem}; name one with --variable (it holds {listing})")
    sides = {"rows": shapes[name][0], "columns": shapes[name][-1]}
    lengths = [sides[options.samples_in]] if options.samples_in else sides.values()

    def vector(given: str | None, is_named: Callable[[str], Any]) -> str | None:
        if given is None:
            return next((n for n in vectors if is_named(n) and vectors[n] in lengths), None)
        if given not in vectors and not given.isdecimal():
            raise ValueError(f"it has no vector {given!r}, only: {', '.join(vectors) or 'none'}")
        return given if given in vectors else None

    ids = vector(options.id_column, lambda n: ID_NAME.search(n.removesuffix("s")))
    labels = vector(options.label_column, lambda n: LABEL_NAME.search(n) or n in ("y", "Y", "s"))
    axis = options.samples_in
    if axis is None and (guide := labels or ids) and sides["rows"] != sides["columns"]:
        axis = next((side for side, size in sides.items() if size == vectors[guide]), None)
    if axis is None and axis_is_open:
        raise ValueError(
            f"{name!r} has shape {shapes[name]}, and MATLAB code often puts samples in columns; "
            + ASK_AXIS
        )

    notes = [f"variable {name!r}, with samples in {axis or 'rows'}"]
    table = Table(_samples_by_features(load(name), axis), notes=notes)
    rest = Namespace(**vars(options))
    rest.id_column = None if ids else options.id_column
    rest.label_column = None if labels else options.label_column
    samples = sort_columns(table, rest)
    for role, source in (("ids", ids), ("labels", labels)):
        if source:
            text = spell(np.asarray(load(source)))
            if len(text) != samples.X.shape[0]:
                raise ValueError(
                    f"{source!r} has {len(text)} values for {samples.X.shape[0]} samples; "
                    "check --samples-in"
                )
            setattr(samples, role, text)
            samples.notes.append(f"variable {source!r} holds the {role}")
    return samples


def _npy_header(file: Any) -> tuple[tuple[int, ...], np.dtype]:
    if file.read(len(npy.MAGIC_PREFIX)) != npy.MAGIC_PREFIX:
        raise ValueError("it is not in NumPy's format (and a pickle is never loaded)")
    is_first_version = file.read(2) == b"\1\0"
    read = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, _, dtype = read(file)
    return shape, dtype


def _samples_by_features(array: Any, samples_in: str | None) -> Any:
    """View an array as a matrix. In a stack, "rows" is the first axis and "columns" the last."""
    if array.dtype.kind not in "biuf":
        raise ValueError(f"the array holds {array.dtype}, not real numbers")
    if array.ndim < 2 or 0 in array.shape:
        raise ValueError(f"the array has shape {array.shape}, so it is empty or not a matrix")
    if sparse.issparse(array):
        return sparse.csr_array(array.T if samples_in == "columns" else array)
    if array.ndim > 2 and samples_in is None:
        raise ValueError(
            f"the array has shape {array.shape}; {ASK_AXIS} to take samples along "
            "its first or last axis"
        )
    if samples_in == "columns":
        return array.reshape(-1, array.shape[-1], order="A").T
    return array.reshape(len(array), -1, order="A")
