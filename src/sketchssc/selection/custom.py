"""Candidates that users add: graph builders and clusterers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import clone

from sketchssc._utils.matrices import dense
from sketchssc._utils.validation import check_graph, check_labels
from sketchssc.graph import graph_builder
from sketchssc.selection.candidates import Candidate, balanced_labels, spectral_candidate
from sketchssc.selection.views import Views


def check_candidates(candidates: Any) -> dict[str, Any]:
    """Each candidate as a clusterer or a graph builder, under a name of its own."""
    if isinstance(candidates, str) or not isinstance(candidates, Sequence):
        raise TypeError("candidates must be a list of graph builders, their names, or clusterers.")
    named = {}
    for number, one in enumerate(candidates, 1):
        name = one if isinstance(one, str) else getattr(one, "__name__", type(one).__name__)
        named[f"{name} ({number})"] = one if hasattr(one, "fit_predict") else graph_builder(one)
    return named


def custom_candidate(
    name: str, source: Any, points: Any, order: np.ndarray, count: int, views: Views
) -> Candidate:
    """A vote as large as a mean view's. A graph with an eigengap at `count` gains that weight too.

    `source` sees the points in `order`, which is the user's own.
    """
    X, back = points[order], np.argsort(order)
    seed, settings, share = views.seed, views.settings, np.ones(1) / len(views.design.views)
    if hasattr(source, "fit_predict"):
        clusterer = clone(source, safe=False)
        given = clusterer.get_params() if hasattr(clusterer, "get_params") else {}
        if "n_clusters" in given:
            clusterer.set_params(n_clusters=count)
        if given.get("random_state", 0) is None:
            clusterer.set_params(random_state=seed)
        labels = check_labels(clusterer.fit_predict(X), X.shape[0], name=f"The labels of {name}")
        return Candidate(name, [np.unique(labels, return_inverse=True)[1][back]], share)
    graph = check_graph(source(dense(X)), name=f"The graph of {name}")
    if graph.shape[0] != X.shape[0]:
        raise ValueError(f"{name} gave a graph of {graph.shape[0]} points for {X.shape[0]}.")
    graph = graph[back][:, back]
    spectral = spectral_candidate(name, graph, count, seed, settings)
    cuts = [*spectral.labellings, balanced_labels(graph, count, seed, settings)]
    return Candidate(name, cuts, np.repeat(share + spectral.weights, 2) / 2, graph)
