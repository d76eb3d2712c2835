"""A folder of images, one sample each."""

import warnings
from argparse import Namespace
from fnmatch import fnmatch
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from sketchssc.cli.reading.table import Samples, check_memory

SUFFIXES = {".bmp", ".gif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
FORMATS = ["BMP", "GIF", "JPEG", "PNG", "PPM", "TIFF", "WEBP"]


def read_images(folder: Path, options: Namespace) -> Samples:
    """Grey levels of the images in order of their paths; subfolders give the true labels."""
    found = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    visible = [path for path in found if not any(part.startswith(".") for part in path.parts)]
    paths = [
        path
        for path in visible
        if path.suffix.lower() in SUFFIXES
        and not any(fnmatch(text, p) for p in options.ignore for text in (path.name, str(path)))
    ]
    if not paths:
        raise ValueError(f"the folder has no images ({', '.join(sorted(SUFFIXES))})")
    height, width = _grey(folder, paths[0]).shape
    check_memory(4 * len(paths) * height * width, "Shrink the images.")
    X = np.empty((len(paths), height * width), dtype=np.float32)
    for row, path in enumerate(paths):
        image = _grey(folder, path)
        if image.shape != (height, width):
            raise ValueError(
                f"{path} is {image.shape[1]} x {image.shape[0]} pixels and {paths[0]} is "
                f"{width} x {height}; resize, or leave files out with --ignore 'PATTERN'"
            )
        X[row] = image.ravel()

    samples = Samples(X, ids=[path.as_posix() for path in paths])
    samples.notes.append(f"images of {width} x {height} pixels, as grey levels")
    if len(visible) > len(paths):
        samples.notes.append(f"left out {len(visible) - len(paths)} other file(s)")
    subfolders = [path.parent.as_posix() for path in paths]
    if len(set(subfolders)) > 1:
        samples.labels = subfolders
        samples.notes.append("the subfolders are taken as true labels")
    return samples


def _grey(folder: Path, path: Path) -> np.ndarray:
    try:
        with (
            warnings.catch_warnings(action="error", category=Image.DecompressionBombWarning),
            Image.open(folder / path, formats=FORMATS) as image,
        ):
            if image.format != "MPO" and getattr(image, "n_frames", 1) > 1:
                raise ValueError("it has several frames; save one a file")
            return np.asarray(ImageOps.exif_transpose(image).convert("F"))
    except (OSError, ValueError, Image.DecompressionBombError, Warning) as error:
        raise ValueError(f"cannot use {path}: {error}") from error
