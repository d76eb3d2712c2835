"""Subspace detection over the share of missing entries and the subspace dimension."""

import pandas as pd
from matplotlib.figure import Figure

from sketchssc.replication.figures._slides import CRITERIA, model
from sketchssc.replication.figures._style import heat_map

_TICKS = pd.Series([0.001, 0.01, 0.1, 0.5, 0.9, 0.98])


def draw(lsssc_missing: pd.DataFrame) -> Figure:
    table = lsssc_missing.astype(dict.fromkeys(CRITERIA, float))
    table["odds"] = table["missing"] / (1 - table["missing"])
    panels, dims = table.groupby("alpha"), sorted(table["subspace_dim"].unique())
    figure = Figure(figsize=(1.4 + 3.8 * len(panels), 4.6))
    grid = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, (alpha, rows) in zip(grid, panels, strict=True):
        mesh = heat_map(axes, rows, "subspace_dim", "odds", "detected", "xy", (0, 1))
        for name, marker, size in (("unprojected", "s", 8), ("projected", "o", 5)):
            shares = rows.groupby(["subspace_dim", "odds"], as_index=False)[name].mean()
            levels = shares[shares[name] >= 0.5].groupby("subspace_dim")["odds"].max()
            axes.plot(levels, marker=marker, markersize=size, mec="black", **CRITERIA[name])
        limits = axes.get_ylim()
        axes.set_xticks(dims, map(str, dims))
        axes.set_yticks(_TICKS / (1 - _TICKS), [f"{100 * tick:g}%" for tick in _TICKS])
        axes.minorticks_off()
        axes.set(xlabel="Subspace dimension $d$", ylim=limits)
        axes.set_title(rf"$\lambda$ = {alpha:g} times the least that leaves no row empty")
    grid[0].set_ylabel("Missing entries, $M/n$ (logit scale)")
    figure.colorbar(mesh, ax=grid, label="Share of trials with subspace detection")
    note = "The highest level, if any, certified in half of the trials (at its own $\\lambda$)."
    if len(bounded := table.loc[~table["exact_inradius"], "subspace_dim"]):
        note += f"\nFrom $d$ = {bounded.min()} the inradius is a lower bound."
    figure.legend(
        *grid[0].get_legend_handles_labels(), loc="outside lower center", ncols=2, title=note
    )
    figure.suptitle(f"LS-SSC with zeros for missing entries: {model(table)}")
    return figure
