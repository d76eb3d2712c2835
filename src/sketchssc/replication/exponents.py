"""Power laws fitted to the tolerances of LS-SSC."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from sketchssc.replication.verdicts import Estimate, OffGrid

# The slides' table, as powers of the subspace dimension.
PUBLISHED = {
    ("noise", "unprojected"): -0.5,
    ("noise", "projected"): -1.0,
    ("missing", "unprojected"): -1.0,
    ("missing", "projected"): -2.0,
}


def exponent(rows: pd.DataFrame) -> Estimate:
    """The slope of log tolerance on log dimension, with an interval robust to unequal spread (HC3).

    A dimension at which some trial tolerated nothing is left out, since zero has no logarithm.
    """
    rows = rows[rows.groupby("subspace_dim")["tolerance"].transform("min") > 0]
    if rows["subspace_dim"].nunique() < 3:
        raise OffGrid("Fewer than three dimensions have a positive tolerance in every trial.")
    logs = np.log(rows[["subspace_dim", "tolerance"]].to_numpy(float))
    x, y = (logs - logs.mean(axis=0)).T
    slope = x @ y / (x @ x)
    residuals = (y - slope * x) / (1 - 1 / len(x) - x**2 / (x @ x))
    margin = stdtrit(len(x) - 2, 0.975) * np.linalg.norm(x * residuals) / (x @ x)
    return Estimate(slope, slope - margin, slope + margin)
