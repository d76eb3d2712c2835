"""Says in plain words how far to believe a result."""

import numpy as np

from sketchssc.selection.search import Choice
from sketchssc.selection.settings import Settings

_DOUBTFUL = 0.7  # A label of lower confidence is counted as doubtful.
_TRUST = {
    0.85: "Trust: high. Different views of the data give nearly the same clusters",
    0.65: "Trust: moderate. Different views of the data agree on the main groups, not on all",
    0.0: "Trust: low. Different views of the data give different clusters",
}


def objection(choice: Choice, wanted: int | None, settings: Settings) -> str | None:
    """Why the clusters may mean little, or None."""
    count, tested = choice.labels.max() + 1, choice.structure
    if wanted is not None and count < wanted:
        return f"only {count} clusters can be told apart"
    if tested is not None and tested.shuffled >= settings.significance:
        return f"the data look the same when each column is shuffled (p = {tested.shuffled:.2g})"
    if tested is not None and tested.gaussian >= settings.significance:
        return f"the data look like one Gaussian cloud (p = {tested.gaussian:.2g})"
    if choice.stability < settings.least_stability:
        return f"the labels are unstable (stability {choice.stability:.2f})"
    return None


def summary(choice: Choice, wanted: int | None, outliers: np.ndarray, settings: Settings) -> str:
    """A few lines on what was found and how sure it is."""
    count, size = int(choice.labels.max()) + 1, len(choice.labels)
    if reason := objection(choice, wanted, settings):
        lines = [f"Trust: none. The clusters may mean little, since {reason}."]
    elif choice.voters is None:
        kind = "affine" if choice.subspaces.affine else "linear"
        lines = [
            f"The points lie near {count} {kind} subspace{'s' * (count > 1)}. Under that model, "
            f"about {choice.stability:.0%} of the labels are right."
        ]
    else:
        words = next(text for least, text in _TRUST.items() if choice.stability >= least)
        lines = [
            f"{words} (stability {choice.stability:.2f}).",
            "The clusters are groups of neighbours, not flat subspaces: their bases and "
            "dimensions are only summaries.",
        ]
    if choice.image_shape:
        lines.append("The rows were read as images of {} x {} pixels.".format(*choice.image_shape))
    if doubtful := int(np.sum(choice.confidence < _DOUBTFUL)):
        lines.append(f"{doubtful:,} of {size:,} labels have a confidence under {_DOUBTFUL}.")
    if outliers.any():
        lines.append(f"{outliers.sum():,} of {size:,} points are outliers.")
    if choice.runners_up:
        lines.append(f"Other likely numbers of clusters: {', '.join(map(str, choice.runners_up))}.")
    if wanted is None and choice.voters is not None and count >= settings.most_counted:
        lines.append(f"{count} is the most that were tried. Give a larger number if you expect it.")
    return "\n".join(lines)
