"""The one style of all figures. The colours, Okabe and Ito's, suit the colour-blind."""

from contextlib import AbstractContextManager
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, GREY, BLACK = "#CC79A7", "#56B4E9", "#777777", "#000000"
PALETTE = [BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY]

# One name, colour and marker a method: axes.plot(x, y, **METHODS["exact"]).
METHODS: dict[str, dict[str, Any]] = {
    "published": {"label": "Published", "color": BLACK, "marker": "x"},
    "admm-2013": {"label": "2013 iteration", "color": RED, "marker": "o"},
    "exact": {"label": "Exact SSC", "color": BLUE, "marker": "s"},
    "auto": {"label": "Automatic", "color": GREEN, "marker": "D"},
    "minimal": {"label": "Minimal sketch", "color": PURPLE, "marker": "^"},
}


def styled() -> AbstractContextManager[None]:
    """The context in which figures are drawn."""
    return mpl.rc_context(
        {
            "axes.prop_cycle": cycler(color=PALETTE),
            "axes.spines.right": False,
            "axes.spines.top": False,
            "axes.titlesize": 10,
            "figure.constrained_layout.use": True,
            "figure.titlesize": 11,
            "font.size": 9,
            "image.cmap": "cividis",
            "legend.frameon": False,
            "lines.markersize": 4,
            "pdf.fonttype": 42,
        }
    )


def save_figure(figure: Figure, stem: Path) -> Path:
    """Write PNG and PDF, with no date in them, and return the PNG's path."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    stem.with_suffix(".png").write_bytes(to_png(figure))
    figure.savefig(stem.with_suffix(".pdf"), metadata={"CreationDate": None})
    return stem.with_suffix(".png")


def to_png(figure: Figure) -> bytes:
    """Render the figure, and fix its layout so that later renderings are quick."""
    buffer = BytesIO()
    figure.savefig(buffer, format="png", dpi=150)
    figure.set_layout_engine("none")
    return buffer.getvalue()


def heat_map(
    axes: Axes,
    table: pd.DataFrame,
    x: str,
    y: str,
    value: str = "accuracy",
    log: str = "",
    limits: tuple[float, float] = (0.2, 1.0),
) -> QuadMesh:
    """Colour each (x, y) cell by its mean `value`. `log` names the logarithmic axes: "x", "xy"."""
    means = table.pivot_table(value, y, x)
    edges = _edges(means.columns, "x" in log), _edges(means.index, "y" in log)
    axes.set(xscale="log" if "x" in log else "linear", yscale="log" if "y" in log else "linear")
    return axes.pcolormesh(*edges, means, vmin=limits[0], vmax=limits[1], rasterized=True)


def _edges(centres: pd.Index, log: bool) -> np.ndarray:
    points = np.log(centres.to_numpy(float)) if log else centres.to_numpy(float)
    steps = np.diff(points) if len(points) > 1 else np.ones(1)
    edges = np.append(
        points - np.append(steps[0], steps)[: len(points)] / 2, points[-1] + steps[-1] / 2
    )
    return np.exp(edges) if log else edges
