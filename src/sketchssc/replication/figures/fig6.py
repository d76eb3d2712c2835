"""Fig. 6: faces, beside the published values and a version that does not use the labels."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from sketchssc.replication.figures._style import METHODS
from sketchssc.replication.figures._times import plot_times


def draw(
    fig6_left: pd.DataFrame,
    fig6_time: pd.DataFrame,
    fig6_label_free: pd.DataFrame,
    published_fig6_left: pd.DataFrame,
    published_fig6_time: pd.DataFrame,
) -> Figure:
    dataset = fig6_left.dataset.iloc[0]
    panels = [("Published (Extended Yale B), RPCA for each subject", published_fig6_left)]
    for table, treatment in (
        (fig6_left, "RPCA for each subject"),
        (fig6_label_free, "no labels used"),
    ):
        for method, part in table.groupby("method"):
            subsets = f"up to {part.trial.nunique()} subsets a cell"
            panels.append((f"{METHODS[method]['label']}, {treatment} ({subsets})", part))
    figure = Figure(figsize=(11, 8.6))
    figure.suptitle(f"Clustering sketched images: {dataset}")
    left, right = figure.subfigures(1, 2, squeeze=False, width_ratios=[1.6, 1])[0]
    column = left.subplots(len(panels))
    for axes, (title, table) in zip(column, panels, strict=True):
        image = _accuracies(axes, table)
        axes.set_title(title)
    column[-1].set_xlabel("Sketch rows ℓ (2016 is the full data)")
    left.colorbar(image, ax=column, label="Mean accuracy (cells in %)", shrink=0.6, aspect=35)

    curves, time = right.subplots(2)
    for (method, part), line in [
        *((group, "-") for group in fig6_left.groupby("method")),
        *((group, "--") for group in fig6_label_free.groupby("method")),
    ]:
        most = part.query(f"subjects == {fig6_label_free.subjects.max()}")
        label = METHODS[method]["label"] + (
            ", RPCA for each subject" if line == "-" else ", no labels"
        )
        style = {**METHODS[method], "label": label, "linestyle": line}
        curves.plot(
            most.groupby("rows").accuracy.mean(), **style, mfc="white" if line == "--" else None
        )
    curves.set(xscale="log", xlabel="Sketch rows ℓ", ylabel="Mean accuracy", ylim=(0, 1.02))
    curves.set_title(f"What the labels are worth, {fig6_label_free.subjects.max()} subjects")
    curves.legend(loc="lower right", fontsize=8)
    plot_times(
        time, pd.concat([published_fig6_time.assign(method="published"), fig6_time]), "subjects"
    )
    time.set(title="Time (published: on another machine)", xlabel="Subjects K")
    time.set_xticks(published_fig6_time.subjects.unique())
    return figure


def _accuracies(axes: Axes, table: pd.DataFrame) -> AxesImage:
    means = table.pivot_table("accuracy", "subjects", "rows")
    image = axes.imshow(means, vmin=0.2, vmax=1, aspect="auto", origin="lower")
    for y, row in enumerate(means.to_numpy()):
        for x, value in enumerate(row):
            colour = "black" if value > 0.6 else "white"
            axes.text(x, y, f"{100 * value:.0f}", ha="center", va="center", color=colour, size=7)
    axes.set_xticks(range(means.shape[1]), means.columns, size=8)
    axes.set_yticks(range(len(means)), means.index, size=8)
    axes.set_ylabel("Subjects K")
    return image
