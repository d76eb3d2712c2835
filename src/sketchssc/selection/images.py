"""Recognises rows that are flattened images, and describes them by their edges."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from sketchssc._utils.matrices import dense, unit_rows
from sketchssc._utils.parallel import slices
from sketchssc.preprocessing.illumination import relative_brightness, without_shading
from sketchssc.selection.settings import Scaling, Settings

_LEAST_SIDE, _MOST_PIXELS = 6, 2**20
_SAMPLED_ENTRIES, _FEWEST_SAMPLED = 2**19, 8
_SAMPLED_IMAGES = 300
_PIXELS_AT_ONCE = 2**16
_SIDE = 32  # Longer sides are shrunk to this.
_DIRECTIONS = 8
_DARK, _FAINT = 0.3, 0.3  # Shares of the mean brightness and gradient that are not amplified.


def image_shape(X: Any, least_smoothness: float) -> tuple[int, int] | None:
    """The height and width of the images in the rows of X, or None if they are no images.

    In an image of width w, the columns j and j + w touch, as do j and j + 1. So the autocorrelation
    along a row is high at the lag 1, and peaks again at the lag w. A smooth curve has no such peak.
    """
    size = X.shape[1]
    if not _LEAST_SIDE**2 <= size <= _MOST_PIXELS:
        return None
    sample = dense(X[: max(_SAMPLED_ENTRIES // size, _FEWEST_SAMPLED)]).astype(float)
    sample = (sample / (np.abs(sample).max() or 1)).astype(np.float32)
    sample -= sample.mean(axis=0)
    sample -= sample.mean(axis=1, keepdims=True)

    def product(lag: int) -> float:
        return float(np.einsum("ij,ij->", sample[:, lag:], sample[:, : size - lag]))

    least = least_smoothness * product(0)
    if product(1) <= least:
        return None
    lags = np.arange(_LEAST_SIDE, size // _LEAST_SIDE + 1)
    heights = {width: product(width) for width in lags[size % lags == 0].tolist()}
    for width in sorted(heights, key=heights.__getitem__, reverse=True):
        if heights[width] > max(least, product(width - 1), product(width + 1)):
            return size // width, width
    return None


@dataclass(frozen=True)
class ImageFeatures:
    """A description of each image, at unit length.

    edges, outline: Histograms of oriented gradients, on a fine and on a coarse grid. They change
        little when a stroke or a contour moves.
    detail: The image without its shading, as from `IlluminationFilter`.
    mirrored edges, mirrored detail: Those of the image plus those of its reflection along the axis
        `mirror`. Light from the left and from the right then look alike, as do the two profiles.
    """

    shape: tuple[int, int]
    scaling: Scaling
    settings: Settings
    mirror: int | None = None

    @classmethod
    def fit(cls, X: Any, shape: tuple[int, int], scaling: Scaling, settings: Settings) -> Self:
        """Images may be stored by rows or by columns, so the mirror is that of the mean image."""
        if not scaling.startswith("mirrored"):
            return cls(shape, scaling, settings)
        mean = cls(shape, "detail", settings)(X[:_SAMPLED_IMAGES]).mean(axis=0)
        mean = mean.reshape(1, min(shape[0], _SIDE), -1)
        mirror = max((1, 2), key=lambda axis: np.sum(mean * np.flip(mean, axis)))
        return cls(shape, scaling, settings, mirror)

    def __call__(self, X: Any) -> np.ndarray:
        parts = slices(X.shape[0], _PIXELS_AT_ONCE // X.shape[1])
        return np.vstack([self._rows(dense(X[part])) for part in parts])

    def _rows(self, X: np.ndarray) -> np.ndarray:
        X = X - X.min(axis=1, keepdims=True).astype(float)
        images = _averaged(
            relative_brightness(X).astype(np.float32).reshape(-1, *self.shape), _SIDE
        )
        features = self._features(images)
        if self.mirror:
            features += self._features(np.flip(images, self.mirror))
        return unit_rows(features.reshape(len(X), -1))

    def _features(self, images: np.ndarray) -> np.ndarray:
        settings = self.settings
        if self.scaling.endswith("detail"):
            return without_shading(images, settings.blur)
        cells = settings.coarse_cells if self.scaling == "outline" else settings.fine_cells
        return gradient_histograms(images, cells)


def gradient_histograms(images: np.ndarray, cells: int) -> np.ndarray:
    """For each image, direction and cell of a grid, the root of the mean gradient that way.

    The gradient is that of the log brightness, over its mean length nearby. One at the angle t to
    a direction counts with the weight max(cos t, 0)^4.
    """
    down, across = np.gradient(np.log(images + _DARK), axis=(1, 2))
    lengths = np.sqrt(down * down + across * across) + 1e-6
    nearby = _averaged(lengths, _SIDE, max(images.shape[1:]) / 16)
    strengths = lengths / (nearby + _FAINT * lengths.mean(axis=(1, 2), keepdims=True))
    down, across = down / lengths, across / lengths
    histograms = []
    for angle in np.arange(_DIRECTIONS, dtype=np.float32) * np.float32(2 * np.pi / _DIRECTIONS):
        cosines = np.maximum(np.cos(angle) * across + np.sin(angle) * down, 0)
        histograms.append(_averaged(np.square(np.square(cosines)) * strengths, cells))
    return np.sqrt(np.stack(histograms, axis=1))


def _averaged(images: np.ndarray, cells: int, width: float = 0.5) -> np.ndarray:
    """Gaussian means on a grid of at most `cells` a side, whose deviation is `width` cells."""
    rows, columns = (_windows(size, min(size, cells), width) for size in images.shape[1:])
    return rows @ (images.reshape(-1, images.shape[2]) @ columns.T).reshape(*images.shape[:2], -1)


def _windows(size: int, cells: int, width: float) -> np.ndarray:
    offsets = ((np.arange(size) + 0.5) * cells / size - np.arange(cells)[:, None] - 0.5) / width
    # Cutting the tails off keeps subnormal numbers, which are slow, out of the products.
    weights = np.exp(-(offsets**2) / 2) * (np.abs(offsets) < 4)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
