"""Checks on the labels and points that certificates are given."""

import numpy as np
from numpy.typing import ArrayLike


def group_numbers(labels: ArrayLike, n_points: int) -> np.ndarray:
    """Labels of any kind as 0, 1, ..., in their sorted order."""
    labels = np.asarray(labels)
    if labels.shape != (n_points,):
        raise ValueError(f"Expected one label for each of {n_points} points, not {labels.shape}.")
    if labels.dtype.kind == "f" and np.isnan(labels).any():
        raise ValueError("The labels hold NaN: every point needs a subspace.")
    return np.unique(labels, return_inverse=True)[1]


def checked_points(X: ArrayLike) -> np.ndarray:
    """A float64 copy of the points, with zeros for NaN."""
    if np.iscomplexobj(X):
        raise ValueError("X must be real.")
    points = np.array(X, dtype=np.float64)
    if points.ndim != 2 or not points.size:
        raise ValueError(f"X must be samples x features, not of shape {points.shape}.")
    if np.isinf(points).any():
        raise ValueError("X holds infinity.")
    points[np.isnan(points)] = 0
    return points
