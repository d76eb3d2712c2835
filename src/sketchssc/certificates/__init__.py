"""When LS-SSC provably links each point to its own subspace only, and whether it did."""

from sketchssc.certificates.certifier import Certificate, Certifier
from sketchssc.certificates.detection import cross_weight_ratio, has_subspace_detection
from sketchssc.certificates.dual import dual_directions
from sketchssc.certificates.inradii import Inradius, inradius
from sketchssc.certificates.intervals import Interval, projected_interval, unprojected_interval

__all__ = [
    "Certificate",
    "Certifier",
    "Inradius",
    "Interval",
    "cross_weight_ratio",
    "dual_directions",
    "has_subspace_detection",
    "inradius",
    "projected_interval",
    "unprojected_interval",
]
