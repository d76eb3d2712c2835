"""The automatic estimator with one part taken out at a time."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from sketchssc.metrics import clustering_accuracy
from sketchssc.selection.candidates import Candidate, view_candidates, weighted
from sketchssc.selection.search import Search, consensus_of
from sketchssc.selection.settings import Recipe, Settings
from sketchssc.selection.views import Views

# Which views keep their balanced cuts in a variant. Where none is left, all stay.
_KEPT: dict[str, Callable[[Recipe], bool]] = {
    "no whitened views": lambda recipe: not recipe.whitening,
    "no local whitening": lambda recipe: not recipe.local,
    "no unwhitened views": lambda recipe: bool(recipe.whitening),
    "no mirrored views": lambda recipe: not recipe.scaling.startswith("mirrored"),
}


def ablate(X: Any, labels: np.ndarray, seed: int) -> Iterator[dict[str, Any]]:
    """A row for each variant. All but "whole" leave out the model of subspaces.

    So the control of "graphs alone" is "whole", and that of every later one is "graphs alone".
    """
    count, settings = int(labels.max()) + 1, Settings()
    search = Search(X, seed, settings)
    views = search.prepared()[2]
    spectral, balanced = view_candidates(views, count, None)
    design = views.design

    def pool(kept: list[Candidate], **changes: Any) -> list[Candidate]:
        return spectral + weighted(kept, design.decay, replace(settings, **changes))

    def redone(**changes: Any) -> list[Candidate]:
        """Every step again under other settings, if they concern these data."""
        other = Views(views.X, seed, replace(settings, **changes))
        if other.design == design and other.settings.tries == settings.tries:
            return pools["graphs alone"]
        first, second = view_candidates(other, count, None)
        return first + weighted(second, other.design.decay, settings)

    pools = {"graphs alone": pool(balanced)}
    for name, keeps in _KEPT.items():
        pools[name] = pool(
            [one for one in balanced if one.recipe and keeps(one.recipe)] or balanced
        )
    pools["no eigengap vote"] = pools["graphs alone"][len(spectral) :]
    pools["equal votes"] = pool(balanced, strictness=0)
    pools["one graph"] = [
        replace(balanced[1], labellings=balanced[1].labellings[-1:], weights=np.ones(1))
    ]
    pools["spectral cuts"] = redone(tries=0)
    pools["no views for images"] = redone(least_smoothness=1)
    pools["no views for counts"] = redone(sparse_share=1)

    found = {name: consensus_of(pool, count)[0][search.twins] for name, pool in pools.items()}
    found = {"whole": search.best(count).labels, **found}
    for variant, guess in found.items():
        yield {"variant": variant, "accuracy": clustering_accuracy(labels, guess)}
