"""NumPy, MATLAB and Parquet files, and folders of images."""

import pickle
from pathlib import Path
from types import SimpleNamespace

import h5py
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import io, sparse

from sketchssc.cli.arguments import parse
from sketchssc.cli.reading import read_samples

X = np.random.default_rng(0).normal(size=(30, 6))
LABELS = np.repeat([1.0, 2.0, 3.0], 10)
IDS = [f"plot {i}" for i in range(30)]


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(name, *options):
    return read_samples(Path(name), parse(["cluster", name, *options]))


def save_v73(name, variables):
    """HDF5 as MATLAB lays it out: after a user block, with the axes reversed."""
    with h5py.File(name, "w", userblock_size=512) as file:
        for key, value in variables.items():
            if sparse.issparse(value):
                group = file.create_group(key)
                group.attrs["MATLAB_sparse"] = value.shape[0]
                group.update(data=value.data, ir=value.indices, jc=value.indptr)
            elif value.dtype == object:
                cells = [file.create_dataset(f"#refs#/{t}", data=[*map(ord, t)]) for t in value]
                for cell in cells:
                    cell.attrs["MATLAB_class"] = np.bytes_("char")
                file.create_dataset(key, data=[[c.ref for c in cells]], dtype=h5py.ref_dtype)
            else:
                file[key] = np.atleast_2d(value).T


def test_npy_stays_on_disk_without_its_row_numbers():
    np.save("x.npy", np.column_stack([np.arange(30), X]))
    samples = read("x.npy")
    assert isinstance(samples.X, np.memmap)
    np.testing.assert_array_equal(samples.X, X)


def test_transposed_npy_takes_an_option():
    holes = np.where(X > 1.5, np.nan, X)
    np.save("x.npy", holes.T.copy())
    with pytest.raises(ValueError, match="--samples-in"):
        read("x.npy")
    samples = read("x.npy", "--samples-in", "columns")
    np.testing.assert_array_equal(samples.X, holes)
    assert samples.n_missing == (X > 1.5).sum()


def test_stack_is_flattened():
    np.save("x.npy", X.reshape(30, 2, 3))
    np.testing.assert_array_equal(read("x.npy", "--samples-in", "rows").X, X)


def test_npz_variables():
    np.savez("x.npz", first=X, second=2 * X, kind=LABELS, ids=IDS)
    with pytest.raises(ValueError, match=r"--variable.*second \(30, 6\)"):
        read("x.npz")
    samples = read("x.npz", "--variable", "second", "--label-column", "kind")
    np.testing.assert_array_equal(samples.X, 2 * X)
    assert (samples.ids, samples.labels[9:11]) == (IDS, ["1", "2"])


def test_sparse_npz_stays_sparse():
    sparse.save_npz("x.npz", sparse.csr_array(X))
    np.testing.assert_array_equal(read("x.npz").X.toarray(), X)


@pytest.mark.parametrize("save", [io.savemat, save_v73])
def test_mat_labels_tell_the_orientation(save):
    for stored in (X, X.T):
        save("x.mat", {"data": stored, "labels": LABELS, "names": np.array(IDS, dtype=object)})
        samples = read("x.mat")
        np.testing.assert_array_equal(samples.X, X)
        assert (samples.ids, samples.labels[9:11]) == (IDS, ["1", "2"])


@pytest.mark.parametrize("save", [io.savemat, save_v73])
def test_mat_without_labels_takes_an_option(save):
    save("x.mat", {"data": sparse.csc_array(X.T), "wavelengths": np.arange(6.0)})
    with pytest.raises(ValueError, match="--samples-in"):
        read("x.mat")
    np.testing.assert_array_equal(read("x.mat", "--samples-in", "columns").X.toarray(), X)


def test_parquet():
    frame = pd.DataFrame(X, columns=list("abcdef"), index=IDS)
    long_ids = [2**60 + 3 * i for i in range(30)]
    vectors = pd.DataFrame({"id": long_ids, "vector": list(X)})
    for stored, options, ids in [
        (frame, [], IDS),
        (frame.T, ["--samples-in", "columns"], IDS),
        (vectors, [], list(map(str, long_ids))),
    ]:
        stored.to_parquet("x.parquet")
        samples = read("x.parquet", *options)
        np.testing.assert_array_equal(samples.X, X)
        assert samples.ids == ids


def test_images():
    pixels = np.random.default_rng(0).integers(2**16, size=(4, 5, 3), dtype=np.uint16)
    names = ["a/1.png", "a/2.tif", "b/1.pgm", "b/2.PNG"]
    for name, image in zip([*names, "b/ambient.png"], [*pixels, pixels[0].T], strict=True):
        Path("set", name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(Path("set", name))
    Path("set/notes.txt").write_text("no image")
    with pytest.raises(ValueError, match="ambient.png is 5 x 3.*--ignore"):
        read("set")
    samples = read("set", "--ignore", "amb*")
    np.testing.assert_array_equal(samples.X, pixels.reshape(4, 15))
    assert (samples.ids, samples.labels) == (names, list("aabb"))


class LeavesATrace:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


def test_nothing_is_unpickled():
    objects = np.full((3, 3), LeavesATrace())
    np.save("x.npy", objects)
    np.savez("x.npz", X=objects)
    for name in ("x.pkl", "renamed.npy"):
        Path(name).write_bytes(pickle.dumps(LeavesATrace()))
    for name in ("x.npy", "x.npz", "x.pkl", "renamed.npy"):
        with pytest.raises(ValueError, match="pickle"):
            read(name)
    assert not Path("unpickled").exists()


SAVERS = {
    "x.npy": np.save,
    "x.npz": np.savez,
    "x.mat": lambda name, X: io.savemat(name, {"X": X}),
    "v73.mat": lambda name, X: save_v73(name, {"X": X}),
    "x.parquet": lambda name, X: pd.DataFrame(X).rename(columns=str).to_parquet(name),
}


@pytest.mark.parametrize("name", SAVERS)
def test_truncated_file(name):
    SAVERS[name](name, X)
    Path(name).write_bytes(Path(name).read_bytes()[:-200])
    with pytest.raises(ValueError, match="truncated"):
        read(name, "--samples-in", "rows")


@pytest.mark.parametrize("name", ["x.npz", "x.mat", "v73.mat", "x.parquet", "x.csv"])
def test_too_large_for_memory(name, monkeypatch):
    SAVERS.get(name, np.savetxt)(name, X)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=1000))
    with pytest.raises(MemoryError, match=".npy"):
        read(name, "--samples-in", "rows")


@pytest.mark.parametrize(
    ("array", "message"), [(X + 1j, "not real"), (X[0], "not a matrix"), (X[:0], "empty")]
)
def test_unusable_array(array, message):
    np.save("x.npy", array)
    with pytest.raises(ValueError, match=message):
        read("x.npy")
