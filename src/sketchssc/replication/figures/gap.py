"""Fig. 5 again: the paper's pipeline, exact SSC and our two estimators, on the same data."""

import pandas as pd
from matplotlib.figure import Figure

from sketchssc.replication.figures._style import GREY, METHODS, heat_map

_COLUMNS = {
    "admm-2013": "the paper's pipeline",
    "exact": "problem (1), solved",
    "auto": "nothing to tune",
    "minimal": "Theorem 1, for noiseless data",
}


def draw(
    fig5_top_left: pd.DataFrame,
    fig5_top_right: pd.DataFrame,
    gap_top_left: pd.DataFrame,
    gap_top_right: pd.DataFrame,
) -> Figure:
    figure = Figure(figsize=(11, 5.9))
    grid = figure.subplots(
        2, 4, sharex="row", sharey=True, gridspec_kw={"wspace": 0.05, "hspace": 0.06}
    )
    lefts, rights = (
        pd.concat([fig5_top_left, gap_top_left]),
        pd.concat([fig5_top_right, gap_top_right]),
    )
    dims = ", ".join(f"{dim:,}" for dim in lefts.ambient_dim.unique())
    for (top, bottom), (method, gloss) in zip(grid.T, _COLUMNS.items(), strict=True):
        left, right = lefts[lefts.method == method], rights[rights.method == method]
        mesh = heat_map(top, left, "delta_prime", "rows")
        heat_map(bottom, right, "ambient_dim", "rows", log="x")
        top.set_title(METHODS[method]["label"], fontsize=12, fontweight="bold", pad=17)
        top.text(0.5, 1.035, gloss, transform=top.transAxes, ha="center", color=GREY)
        top.set(xlabel=f"Differing rows δ′  (d = {dims})")
        top.set_xlim(lefts.delta_prime.min() - 0.5, lefts.delta_prime.max() + 0.5)
        bottom.set(xlabel="Ambient dimension d  (δ′ = ℓ)")
        bottom.set_xlim(rights.ambient_dim.min() / 1.12, rights.ambient_dim.max() * 1.12)
        for axes, table in ((top, left), (bottom, right)):
            mean = table.accuracy.mean()
            box = {"boxstyle": "round,pad=0.3", "facecolor": "white", "edgecolor": "none"}
            axes.text(
                0.95,
                0.93,
                f"mean {mean:.2%}",
                transform=axes.transAxes,
                ha="right",
                va="top",
                bbox=box,
            )
            axes.spines[:].set_visible(False)
            axes.minorticks_off()
    for axes in grid[:, 0]:
        axes.set_ylabel("Rows kept ℓ")
    grid[0, 0].set_yticks([6, 10, 15, 20, 25, 30], ["r + 1 = 6", "10", "15", "20", "25", "30"])
    grid[0, 0].set_ylim(lefts.rows.min() - 0.5, lefts.rows.max() + 0.5)
    bar = figure.colorbar(mesh, ax=grid, shrink=0.75, aspect=30, pad=0.015)
    bar.set_ticks([0.2, 0.4, 0.6, 0.8, 1], labels=["chance", "40%", "60%", "80%", "100%"])
    bar.set_label("Points clustered correctly")
    bar.outline.set_visible(False)
    return figure
