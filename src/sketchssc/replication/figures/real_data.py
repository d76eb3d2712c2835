"""Raw Extended Yale B and Hopkins 155, clustered with no use of the labels."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sketchssc.replication.figures._style import BLACK, GREY, METHODS, SKY

_STYLES: dict[str, dict[str, Any]] = {
    "admm-2013": {**METHODS["admm-2013"], "label": "2013 settings, our run"},
    "auto": METHODS["auto"],
    "filtered": {"label": "Illumination filter, then automatic", "color": SKY, "marker": "v"},
}


def draw(
    yaleb_raw: pd.DataFrame, published_tables: pd.DataFrame, hopkins: pd.DataFrame | None = None
) -> Figure:
    figure = Figure(figsize=(10.5, 3.9))
    panels = figure.subplots(1, 2 - (hopkins is None), squeeze=False)[0]
    _faces(panels[0], yaleb_raw, published_tables.query("dataset == 'yaleb_raw'"))
    if hopkins is not None:
        _motions(panels[1], hopkins)
    return figure


def _faces(axes: Axes, table: pd.DataFrame, published: pd.DataFrame) -> None:
    published = published.astype({"clusters": int})
    published = published[published.clusters.isin(table.subjects)]
    for method, marker, color in (
        ("SSC", "x", BLACK),
        ("SSRSC", "+", GREY),
        ("DSC-Net", "*", GREY),
    ):
        rows = published[published.method == method]
        if len(rows):
            style: dict[str, Any] = {"marker": marker, "color": color, "ms": 6, "lw": 1}
            label = f"{method}, published (tuned)"
            axes.plot(rows.clusters, rows.error_percent, ":", label=label, **style)
    for method, style in _STYLES.items():
        rows = table[table.method == method]
        errors = (100 * (1 - rows.accuracy)).groupby(rows.subjects)
        axes.errorbar(errors.mean().index, errors.mean(), errors.sem(), capsize=2, **style)
    counts = sorted(table.subjects.unique())
    axes.set_xscale("log")
    axes.set_yscale("symlog", linthresh=2, linscale=1)
    axes.set_xticks(counts, counts)
    ticks = [0, 1, 2, 5, 10, 20, 50]
    axes.set_yticks(ticks, [str(tick) for tick in ticks])
    axes.minorticks_off()
    axes.set(xlabel="Subjects", ylabel="Error, % (logarithmic above 2)", ylim=(-0.1, 120))
    axes.set_title("(a) Extended Yale B: mean and standard error over subsets")
    axes.legend(ncols=2, fontsize=8, loc="upper left")


def _motions(axes: Axes, table: pd.DataFrame) -> None:
    for method in ("admm-2013", "auto"):
        errors = np.sort(100 * (1 - table[table.method == method].accuracy))
        style = {
            **_STYLES[method],
            "label": f"{_STYLES[method]['label']}: mean {errors.mean():.2f}%",
        }
        axes.plot(np.arange(1, len(errors) + 1), errors, linewidth=1, markersize=2.5, **style)
    axes.set(xlabel="Sequences, from each method's best to its worst", ylabel="Error, %")
    axes.set_title(f"(b) Hopkins 155: {table.sequence.nunique()} sequences")
    axes.legend(loc="upper left")
