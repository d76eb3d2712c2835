"""Fig. 5: the simulations, beside the published values."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sketchssc.replication.figures._style import GREY, METHODS, heat_map
from sketchssc.replication.figures._times import plot_times
from sketchssc.replication.thresholds import required_fraction_fit, required_rows


def draw(
    fig5_top_left: pd.DataFrame,
    fig5_top_right: pd.DataFrame,
    fig5_time: pd.DataFrame,
    published_fig5_top_left: pd.DataFrame,
    published_fig5_top_right: pd.DataFrame,
) -> Figure:
    figure = Figure(figsize=(10, 9.6))
    maps, curves = figure.subfigures(2, 1, squeeze=False, height_ratios=[2, 1.1])[:, 0]
    lefts = {"published": published_fig5_top_left, **dict(list(fig5_top_left.groupby("method")))}
    rights = {"published": published_fig5_top_right, **dict(list(fig5_top_right.groupby("method")))}
    grid = maps.subplots(2, max(len(lefts), len(rights)), sharex="row", sharey="row", squeeze=False)
    dims = ", ".join(f"{dim:,}" for dim in fig5_top_left.ambient_dim.unique())
    for axes, (method, table) in zip(grid[0], lefts.items(), strict=False):
        mesh = heat_map(axes, table, "delta_prime", "rows")
        at = "100,000" if method == "published" else dims
        axes.set(title=f"(a) {_name(method, table)}\nd = {at}", xlabel="Differing rows δ′")
    for axes, (method, table) in zip(grid[1], rights.items(), strict=False):
        heat_map(axes, table, "ambient_dim", "rows", log="x")
        axes.plot(required_rows(table), "o", color="black", markeredgecolor="white", markersize=4.5)
        axes.set(
            title=f"(b) {_name(method, table)}\nδ′ = ℓ; dots mark 95%", xlabel="Ambient dimension d"
        )
    for row, published, axis in zip(
        grid, (lefts, rights), ("delta_prime", "ambient_dim"), strict=True
    ):
        shown = pd.concat(published.values())
        row[0].set(ylabel="Sketch rows ℓ", ylim=(shown.rows.min() - 0.5, shown.rows.max() + 0.5))
        low, high = shown[axis].min(), shown[axis].max()
        row[0].set_xlim(
            (low - 0.5, high + 0.5) if axis == "delta_prime" else (low / 1.12, high * 1.12)
        )
    maps.colorbar(mesh, ax=grid, label="Mean accuracy (0.2 is chance)", shrink=0.7, aspect=30)

    fraction, time = curves.subplots(1, 2)
    _required_fraction(fraction, rights)
    plot_times(time, fig5_time, "ambient_dim")
    time.set(title="(d) Time to cluster 500 points, δ′ = ℓ", xlabel="Ambient dimension d")
    return figure


def _name(method: str, table: pd.DataFrame) -> str:
    trials = table.trial.nunique() if "trial" in table else 100
    return f"{METHODS[method]['label']}, {trials} trial{'s' * (trials > 1)}"


def _required_fraction(axes: Axes, tables: dict[str, pd.DataFrame]) -> None:
    for method, table in tables.items():
        required, style = required_rows(table), METHODS[method]
        if len(required) > 1:
            dims, (scale, exponent) = (
                required.index.to_numpy(float),
                required_fraction_fit(required),
            )
            label = f"{style['label']}: {scale:.2g} $d^{{{exponent:.2f}}}$"
            marks = {**style, "label": label, "zorder": 3 if method == "published" else 2}
            axes.plot(dims, required / dims, linestyle="", **marks)
            axes.plot(dims, scale * dims**exponent, color=style["color"], linewidth=1)
    dims = np.array(sorted(tables["published"].ambient_dim.unique()), float)
    axes.plot(dims, 6 / dims, ":", color=GREY, label="Theorem 1: (r + 1) / d")
    axes.set(
        xscale="log", yscale="log", xlabel="Ambient dimension d", ylabel="Fraction of rows ℓ / d"
    )
    axes.set_title("(c) Fraction needed for 95%: the dots of (b), with fits")
    axes.legend(loc="lower left")
