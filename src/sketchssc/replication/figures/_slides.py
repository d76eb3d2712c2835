"""One name and colour for each criterion of success in the figures on LS-SSC."""

from typing import Any

import pandas as pd

from sketchssc.replication.figures._style import GREEN, RED, SKY

CRITERIA: dict[str, dict[str, Any]] = {
    "detected": {"label": "Measured", "color": GREEN},
    "unprojected": {"label": "Certified, slides' incoherence", "color": RED},
    "projected": {"label": "Certified, Wang and Xu's", "color": SKY},
}


def model(table: pd.DataFrame) -> str:
    """The settings that a title should state."""
    size, count, points = (
        " or ".join(f"{value:,}" for value in table[column].unique())
        for column in ("ambient_dim", "n_subspaces", "points_per_dim")
    )
    trials = " or ".join(map(str, table.groupby("method")["trial"].nunique().unique()))
    return f"$n$ = {size}, {count} subspaces of {points}$d$ points, {trials} trials"
