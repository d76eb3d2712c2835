"""Extended Yale B (Georghiades, Belhumeur and Kriegman 2001; Lee, Ho and Kriegman 2005)."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy.io import loadmat

from sketchssc.datasets.download import DamagedData, Source, download, find_supplied, reading

HEIGHT, WIDTH = IMAGE_SHAPE = (48, 42)

SOURCE = Source(
    title="Extended Yale B",
    folder="yaleb",
    url="https://raw.githubusercontent.com/pietermarsman/subspace/"
    "fe0e2ede3030fd61dbc0f1fac498507be72c281a/libraries/SSSC_code%26Data_CVPR2013/data/",
    checksums={
        "YaleB_48_42.mat": "c6f081a1b946eb8bb81da64ebd205eaf02231f463adfadfebd3ced0fc859aa09"
    },
    contents="YaleB_48_42.mat, YaleBCrop025.mat or the CroppedYale folder",
)

_SUBJECT_FOLDER = "yaleB[0-9][0-9]"


class Faces(NamedTuple):
    """Images of several subjects under changing light, grouped by subject."""

    X: np.ndarray  # float64 grey levels; a row reshapes to `image_shape` in C order
    labels: np.ndarray  # subjects, from 0 with no gaps
    image_shape: tuple[int, int]
    name: str


def locate_yaleb() -> Path:
    """The file or folder that holds the faces, downloaded if need be. Raises DataUnavailable."""
    if file := find_supplied(SOURCE, ["YaleB_48_42.mat", "YaleBCrop025.mat"]):
        return file
    if subject := find_supplied(SOURCE, [f"CroppedYale/{_SUBJECT_FOLDER}", _SUBJECT_FOLDER]):
        return subject.parent
    return download(SOURCE) / "YaleB_48_42.mat"


def load_yaleb(path: str | Path | None = None) -> Faces:
    """Read 48 x 42 faces from either .mat form, or from a folder of subjects' folders.

    `path` defaults to `locate_yaleb()`. A copy that cannot be read raises DamagedData.
    """
    path = locate_yaleb() if path is None else Path(path)
    images, subjects = _read_folder(path) if path.is_dir() else _read_matlab(path)
    labels = np.unique(subjects, return_inverse=True)[1]
    order = np.argsort(labels, kind="stable")
    X = np.ascontiguousarray(images[order].reshape(len(order), -1), dtype=np.float64)
    return Faces(X, labels[order], IMAGE_SHAPE, SOURCE.title)


def _read_matlab(path: Path) -> tuple[np.ndarray, np.ndarray]:
    with reading(path, "a MATLAB file of 48 x 42 faces"), path.open("rb") as file:
        variables = loadmat(file, variable_names=["DATA", "labels", "Y"])
        if "DATA" in variables:
            columns, subjects = variables["DATA"], variables["labels"].ravel()
        elif "Y" in variables:
            pixels, lights, people = variables["Y"].shape
            columns = variables["Y"].reshape(pixels, -1, order="F")
            subjects = np.repeat(np.arange(people), lights)
        else:
            raise ValueError("it has no variable DATA or Y")
        if columns.shape != (HEIGHT * WIDTH, len(subjects)) or not len(subjects):
            raise ValueError(f"shape {columns.shape} for {len(subjects)} labels")
        if not (np.isfinite(columns).all() and np.isfinite(subjects).all()):
            raise ValueError("it holds NaN or infinity")
    return columns.T.reshape(-1, WIDTH, HEIGHT).transpose(0, 2, 1), subjects


def _read_folder(path: Path) -> tuple[np.ndarray, np.ndarray]:
    # The pattern leaves out each subject's Ambient image, and the files marked .bad.
    files = sorted(path.glob(f"{_SUBJECT_FOLDER}/*_P00A[+-]*.pgm"))
    if not files:
        raise DamagedData(f"{path} holds no images such as yaleB01/yaleB01_P00A+000E+00.pgm.")
    return np.array([_read_image(file) for file in files]), np.array([f.parent.name for f in files])


def _read_image(path: Path) -> np.ndarray:
    with reading(path, "a cropped 192 x 168 face"), Image.open(path) as image:
        if image.size != (4 * WIDTH, 4 * HEIGHT) or image.mode != "L":
            raise ValueError(f"it is {image.height} x {image.width}, in mode {image.mode}")
        return np.asarray(image.resize((WIDTH, HEIGHT), Image.Resampling.BICUBIC))
