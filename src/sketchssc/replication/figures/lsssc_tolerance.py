"""Certified and measured tolerance against the subspace dimension, beside the slides' rates."""

from itertools import product

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sketchssc.replication.exponents import PUBLISHED, exponent
from sketchssc.replication.figures._slides import CRITERIA, model
from sketchssc.replication.figures._style import BLACK, GREY
from sketchssc.replication.verdicts import OffGrid

_LABELS = {"noise": r"Norm of the noise, $\delta$", "missing": "Missing entries, $M/n$"}
_SOURCES = {"random": "o-", "adversarial": "^--"}


def draw(lsssc_tolerance: pd.DataFrame) -> Figure:
    panels = lsssc_tolerance.groupby("method", sort=False)
    figure = Figure(figsize=(5.4 * len(panels), 6))
    grid = figure.subplots(1, len(panels), squeeze=False)[0]
    for axes, (method, rows) in zip(grid, panels, strict=True):
        for criterion, source in product(CRITERIA, _SOURCES):
            curve = rows[(rows["criterion"] == criterion) & (rows["source"] == source)]
            _curve(axes, curve, str(method), criterion, source)
        axes.plot([], ":", color=BLACK, label="The slides' rates, at a fitted height")
        if method == "missing":
            floor = 1 / rows["ambient_dim"].max()
            axes.axhline(floor, color=GREY, linewidth=0.6)
            axes.text(0.02, floor, "one entry", va="bottom", transform=axes.get_yaxis_transform())
        axes.set(xscale="log", yscale="log", xlabel="Subspace dimension $d$")
        axes.set(ylabel=_LABELS[str(method)], title=model(rows))
        dims = rows["subspace_dim"].unique()
        axes.set_xticks(dims, map(str, dims))
        axes.set_xticks([], minor=True)
        title = "Fitted power of $d$ [95% interval]"
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.14), title=title, handlelength=3)
    figure.suptitle(
        r"The most corruption that LS-SSC tolerates, with $\lambda$ just above its least useful "
        "value (median and quartiles)"
    )
    return figure


def _curve(axes: Axes, rows: pd.DataFrame, method: str, criterion: str, source: str) -> None:
    quartiles = rows.groupby("subspace_dim")["tolerance"].quantile(np.array([0.25, 0.5, 0.75]))
    low, median, high = (part for _, part in quartiles.where(quartiles > 0).unstack().items())
    label, color = f"{CRITERIA[criterion]['label']}, {source}", CRITERIA[criterion]["color"]
    try:
        fit = exponent(rows)
        label += f": ${fit.value:z.2f}$ [${fit.low:z.2f}$, ${fit.high:z.2f}$]"
    except OffGrid:
        label += ": too few levels above zero"
    rate, known = PUBLISHED.get((method, criterion)), median.dropna()
    if rate and source == "random" and len(known):
        label += f"; slides ${rate:g}$"
        law = known.index.to_numpy(float) ** rate
        axes.plot(known.index, law * np.exp(np.log(known / law).mean()), ":", color=BLACK, zorder=3)
    axes.plot(median, _SOURCES[source], color=color, label=label)
    axes.fill_between(median.index, low, high, color=color, alpha=0.2, linewidth=0)
