"""Flats for points with missing entries (NaN), by expectation and maximisation."""

import numpy as np

from sketchssc.automatic.mixture import FLOOR, Flat, Frame, fill_with_means, fit_trimmed


def impute(flat: Flat, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row with its likeliest missing entries, and the log density of its observed ones."""
    observed = ~np.isnan(X)
    counts = observed.sum(axis=1)
    offset = 0 if flat.offset is None else flat.offset
    centred = np.where(observed, X - offset, 0)
    axes = flat.basis * np.sqrt(flat.variances)
    dim = axes.shape[1]
    outer = (axes[:, :, None] * axes[:, None, :]).reshape(len(axes), dim * dim)
    normal = (observed @ outer).reshape(len(X), dim, dim) + flat.noise * np.eye(dim)
    weights = np.linalg.solve(normal, (centred @ axes)[..., None])[..., 0]
    fitted = weights @ axes.T
    across = np.sum((observed * (centred - fitted)) ** 2, axis=1) + FLOOR
    distances = np.sum(weights**2, axis=1) + across / flat.noise
    volume = np.linalg.slogdet(normal)[1] + (counts - dim) * np.log(flat.noise)
    affine = flat.offset is not None
    density = np.log(flat.size) - (volume + (counts + affine) * np.log(distances + affine)) / 2
    return np.where(observed, X, fitted + offset), density


def fill_in(
    X: np.ndarray, labels: np.ndarray, affine: bool, move: bool = False, passes: int = 40
) -> tuple[np.ndarray, np.ndarray]:
    """X with each missing entry taken from its cluster's flat, and the labels.

    Labels run from 0 to K - 1. With `move`, points also change to their likeliest flat.
    """
    frame = Frame.of(X, affine)
    points = frame(X)
    filled = fill_with_means(points)
    n_clusters = labels.max() + 1
    for _ in range(passes):
        flats = [fit_trimmed(filled[labels == k], affine)[0] for k in range(n_clusters)]
        if move:
            moved = np.argmax([impute(flat, points)[1] for flat in flats], axis=0)
            labels = moved if len(set(moved)) == n_clusters else labels
        previous = filled.copy()
        for k, flat in enumerate(flats):
            filled[labels == k] = impute(flat, points[labels == k])[0]
        if np.abs(filled - previous).max() < 1e-9:
            break
    if frame.centre is not None:
        return filled * frame.scale + frame.centre, labels
    lengths = np.sum(np.nan_to_num(X * points), axis=1, keepdims=True)
    return filled * lengths, labels
