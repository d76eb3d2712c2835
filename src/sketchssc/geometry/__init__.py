"""Distances between subspaces. A basis is any d x r array of rank r; a vector spans a line."""

from sketchssc.geometry.angles import (
    coherence,
    principal_angle_distance,
    subspace_affinity,
)
from sketchssc.geometry.discrepancy import (
    Discrepancy,
    nearby_discrepancy,
    nearby_discrepancy_bound,
    partial_coordinate_discrepancy,
)

__all__ = [
    "Discrepancy",
    "coherence",
    "nearby_discrepancy",
    "nearby_discrepancy_bound",
    "partial_coordinate_discrepancy",
    "principal_angle_distance",
    "subspace_affinity",
]
