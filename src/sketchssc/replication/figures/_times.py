"""The panel of times that Figs. 5 and 6 share."""

import pandas as pd
from matplotlib.axes import Axes

from sketchssc.replication.figures._style import GREY, METHODS


def plot_times(axes: Axes, table: pd.DataFrame, x: str) -> None:
    """Mean seconds against `x`: on the full data, on the sketch, and for sketching alone."""
    for (method, sketched, rows), part in table.groupby(["method", "sketched", "rows"]):
        style = METHODS[method]
        label = f"{style['label']}, " + (f"ℓ = {rows}" if sketched else "full data")
        line = {"linestyle": "--", "markerfacecolor": "white"} if sketched else {}
        axes.plot(part.groupby(x).seconds.mean(), **{**style, **line, "label": label})
    own = table[table.sketched].groupby(x).sketch_seconds.mean().dropna()
    axes.plot(own, ":", color=GREY, label="Of which the sketch itself")
    axes.set(yscale="log", ylabel="Seconds")
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=2, fontsize=8)
