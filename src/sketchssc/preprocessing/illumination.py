"""A filter that removes most of the lighting from grey images."""

from typing import Any, Self

import numpy as np
from scipy.ndimage import gaussian_filter
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, check_non_negative

from sketchssc._utils.validation import check_points


def relative_brightness(images: np.ndarray) -> np.ndarray:
    """Each non-negative image over its own mean."""
    means = images.mean(axis=tuple(range(1, images.ndim)), keepdims=True)
    return images / np.where(means > 0, means, 1)


def without_shading(images: np.ndarray, blur: float) -> np.ndarray:
    """`IlluminationFilter` on a stack of non-negative images."""
    axes, logs = tuple(range(1, images.ndim)), np.log1p(relative_brightness(images))
    detail = gaussian_filter(logs, blur / 4, axes=axes) - gaussian_filter(logs, blur, axes=axes)
    contrast = np.abs(detail).mean(axis=axes, keepdims=True)
    return np.tanh(detail / np.maximum(contrast, 1e-6))


class IlluminationFilter(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Keep the fine structure of each image and drop its shading.

    Light multiplies reflectance and varies slowly. So the filter takes logarithms, subtracts a wide
    Gaussian blur from a narrow one, and squashes the edges of cast shadows with tanh. Each image is
    treated alone, and its overall brightness has no effect. Nothing is learnt in `fit`.

    Parameters
    ----------
    image_shape : (height, width), optional
        Each row of X is one image of non-negative intensities, in row-major order. With None, a
        row is a signal in one dimension.
    blur : float, default 2
        The standard deviation of the wide blur in pixels. The narrow one is a quarter of it.

    Examples
    --------
    >>> import numpy as np
    >>> image = np.random.default_rng(0).random((1, 64))
    >>> dim, bright = IlluminationFilter((8, 8)).fit_transform(np.r_[image, 9 * image])
    >>> np.allclose(dim, bright)
    True
    """

    def __init__(self, image_shape: tuple[int, int] | None = None, blur: float = 2.0) -> None:
        self.image_shape = image_shape
        self.blur = blur

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check that the rows of X are images of the stated shape."""
        self._images(X, reset=True)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """The filtered images, as rows of the same length with values between -1 and 1."""
        check_is_fitted(self)
        images = self._images(X, reset=False)
        return without_shading(images, self.blur).reshape(len(images), -1)

    def _images(self, X: Any, reset: bool) -> np.ndarray:
        X = check_points(X, self, ensure_all_finite=True, dtype=np.float64, reset=reset)
        check_non_negative(X, "IlluminationFilter")
        if not 0 < self.blur < np.inf:
            raise ValueError(f"blur must be a positive number of pixels, not {self.blur}.")
        shape = (X.shape[1],) if self.image_shape is None else tuple(self.image_shape)
        if np.prod(shape) != X.shape[1] or min(shape) < 1:
            raise ValueError(f"A row of {X.shape[1]} values is not an image of shape {shape}.")
        return X.reshape(len(X), *shape)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags
