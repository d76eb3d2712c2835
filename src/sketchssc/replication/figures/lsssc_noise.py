"""Subspace detection over noise and penalty, with both certified regions."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, QuadMesh
from matplotlib.figure import Figure

from sketchssc.replication.figures._slides import CRITERIA, model
from sketchssc.replication.figures._style import heat_map


def draw(lsssc_noise: pd.DataFrame) -> Figure:
    table = lsssc_noise.astype(dict.fromkeys(CRITERIA, float))
    table["log_cross"] = np.log10(table["cross_weight"].clip(1e-4, 1))
    panels = table.groupby("subspace_dim")
    figure = Figure(figsize=(1.2 + 2.9 * len(panels), 6.2))
    grid = figure.subplots(2, len(panels), sharex=True, sharey=True, squeeze=False)
    for (top, bottom), (dim, rows) in zip(grid.T, panels, strict=True):
        detected = heat_map(top, rows, "noise", "lam", "detected", "xy", (0, 1))
        for name, width in (("unprojected", 3.5), ("projected", 1.5)):
            inside = rows.pivot_table(name, "lam", "noise").to_numpy() >= 0.5
            _outline(top, detected, inside, linewidth=width, **CRITERIA[name])
        kind = "exact inradius" if rows["exact_inradius"].all() else "bound on the inradius"
        top.set_title(f"$d$ = {dim} ({kind})")
        cross = heat_map(bottom, rows, "noise", "lam", "log_cross", "xy", (-4, 0))
        cross.set_cmap("cividis_r")
        bottom.set_xlabel(r"Norm of the noise, $\delta$")
    for axes in grid[:, 0]:
        axes.set_ylabel(r"Penalty $\lambda$")
    figure.colorbar(detected, ax=grid[0], label="Share of trials\nwith subspace detection")
    label = "Weight across over weight within\n(mean $\\log_{10}$; white: no weight at all)"
    figure.colorbar(cross, ax=grid[1], label=label, extend="both")
    figure.legend(
        *grid[0, 0].get_legend_handles_labels(),
        loc="outside lower center",
        ncols=2,
        title="Outlined: at least half of the trials",
    )
    figure.suptitle(f"LS-SSC under random noise: {model(table)}")
    return figure


def _outline(axes: Axes, mesh: QuadMesh, inside: np.ndarray, **style: object) -> None:
    """Draw the border of the mesh's cells that are `inside`."""
    corners, padded = np.asarray(mesh.get_coordinates()), np.pad(inside, 1)
    upright = [corners[[i, i + 1], j] for i, j in np.argwhere(np.diff(padded[1:-1], axis=1))]
    level = [corners[i, [j, j + 1]] for i, j in np.argwhere(np.diff(padded[:, 1:-1], axis=0))]
    lines = LineCollection(upright + level, capstyle="projecting", clip_on=False, zorder=3)
    lines.set(**style)
    axes.add_collection(lines, autolim=False)
