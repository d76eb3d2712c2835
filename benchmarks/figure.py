"""Draws the table of peers: time and memory against points, features and threads."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from sketchssc.replication.figures._style import PALETTE

PANELS = [
    ("points", "family == 'crowded' and threads == 1", "Five 6-dimensional subspaces of $R^9$"),
    ("features", "family == 'noisy' and threads == 1", "5,000 noisy points, ten subspaces"),
    ("threads", "family == 'crowded' and points == 50_000", "50,000 points of $R^9$"),
]


def draw(table: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(10, 6))
    grid = figure.subplots(2, len(PANELS), sharex="col")
    styles = dict(zip(table.rival.unique(), zip(PALETTE, "osD^v<>", strict=True), strict=False))
    for (time, memory), (x, query, title) in zip(grid.T, PANELS, strict=True):
        shown = table.query(query)
        for rival, rows in shown.groupby("rival", sort=False):
            style = dict(zip(("color", "marker"), styles[rival], strict=True))
            time.plot(rows[x], rows.seconds, label=rival, **style)
            cut = rows[rows.solved < rows.points]
            time.plot(cut[x], cut.seconds, linestyle="", markerfacecolor="white", **style)
            memory.plot(rows[x], rows.megabytes, **style)
        time.set(xscale="log", yscale="log", title=title, ylabel="Seconds for all coefficients")
        memory.set(xlabel=x.capitalize(), ylabel="Peak memory added (MB)")
        memory.set_yscale("symlog", linthresh=1)
        memory.set_ylim(bottom=0)
        memory.set_xticks(shown[x].unique(), [f"{value:,}" for value in shown[x].unique()])
        memory.xaxis.set_minor_locator(NullLocator())
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=6)
    figure.suptitle("The same lasso, on one thread unless said. Hollow points are extrapolated.")
    return figure
