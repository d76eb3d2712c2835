"""MATLAB files: version 7.3, which is HDF5, and the earlier ones."""

import math
from argparse import Namespace
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from scipy import io, sparse

from sketchssc.cli.reading.arrays import read_variables
from sketchssc.cli.reading.table import Samples, check_memory


def read_mat(path: Path, options: Namespace) -> Samples:
    if h5py.is_hdf5(path):
        with h5py.File(path) as file:
            shapes = {name: _shape(file[name]) for name in file if not name.startswith("#")}
            return read_variables(shapes, lambda name: _load(file[name]), options, True)
    listing = {name: (shape, kind) for name, shape, kind in io.whosmat(path)}

    def load(name: str) -> Any:
        shape, kind = listing[name]
        if kind != "sparse":
            check_memory(8 * math.prod(shape))
        value = io.loadmat(path, variable_names=[name])[name]
        if kind == "cell" and min(shape) == 1:
            return np.array(["".join(map(str, cell.flat)) for cell in value.flat])
        return value

    return read_variables({n: shape for n, (shape, _) in listing.items()}, load, options, True)


def _shape(variable: Any) -> tuple[int, ...]:
    """MATLAB's shape, which HDF5 stores reversed; () for a structure or a string."""
    if "MATLAB_sparse" in variable.attrs:
        return int(variable.attrs["MATLAB_sparse"]), len(variable["jc"]) - 1
    if isinstance(variable, h5py.Group) or _is_text(variable):
        return ()
    return variable.shape[::-1]


def _load(variable: Any) -> Any:
    if "MATLAB_sparse" in variable.attrs:
        parts = tuple(_load(variable[part]) for part in ("data", "ir", "jc"))
        return sparse.csc_array(parts, shape=_shape(variable))
    check_memory(2 * variable.nbytes)
    value = variable[()].T
    if _is_text(variable):
        return "".join(map(chr, value.flat))
    if h5py.check_ref_dtype(variable.dtype) and min(value.shape) == 1:
        return np.array([_load(variable.file[reference]) for reference in value.flat])
    return value


def _is_text(variable: Any) -> bool:
    return variable.attrs.get("MATLAB_class") in (b"char", "char")
