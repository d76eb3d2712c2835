"""The usual measures of subspaces, with which the paper compares its own."""

import numpy as np
from numpy.typing import ArrayLike

from sketchssc.geometry.bases import as_basis, as_pair, orthonormal


def principal_angle_distance(first: ArrayLike, second: ArrayLike) -> float:
    """The sine of the largest principal angle between two d x r bases (Definition 2).

    It is taken from the part of one basis outside the other, so small angles stay accurate.
    """
    one, other = map(orthonormal, as_pair(first, second))
    return min(float(np.linalg.norm(other - one @ (one.T @ other), 2)), 1.0)


def subspace_affinity(first: ArrayLike, second: ArrayLike) -> float:
    """The root mean square cosine of the principal angles; the dimensions may differ.

    It is 0 for orthogonal subspaces and 1 when one holds the other. For orthonormal bases it is
    |U' V|_F / sqrt(r), with r the smaller dimension.
    """
    one, other = orthonormal(as_basis(first)), orthonormal(as_basis(second))
    if len(one) != len(other):
        raise ValueError(f"The bases must have equally many rows, not {len(one)} and {len(other)}.")
    cosines = one.T @ other
    return min(float(np.linalg.norm(cosines) / np.sqrt(min(cosines.shape))), 1.0)


def coherence(basis: ArrayLike) -> float:
    """d / r times the largest squared length of an axis projected on the span (Definition 3).

    It runs from 1, for a span spread evenly over the axes, to d / r, for one that holds an axis.
    """
    unit = orthonormal(as_basis(basis))
    return float(unit.shape[0] / unit.shape[1] * np.square(unit).sum(axis=1).max())
