"""Cuts a graph by optimising the cut itself, not its spectral relaxation.

The objective is the balanced association of the clusters C_1, ..., C_K,

    J = sum_k assoc(C_k) / vol(C_k)^(1 - 2^-roots),

where assoc(C) is the weight of the edges inside C and vol(C) that of all its members' edges. With
the exponent 1, maximising J is minimising the normalised cut, whose true optimum tends to chip off
small islands. A lower exponent makes a small cluster worth less: with 3 roots (7/8) the cut leans
to clusters of like size, and with 5 (31/32) it hardly does.

The search is multilevel, as in Graclus (Dhillon, Guan and Kulis 2007): group the nodes into ever
coarser graphs, merge the coarsest into K clusters, and on the way back move whole groups, then
single nodes, while J rises. The groups come from the local moves of the Louvain method (Blondel et
al. 2008). Time and memory are linear in the edges.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from sketchssc._utils.compiled import in_place, inlined

_GROUPS_A_CLUSTER = 3  # Coarsening ends near this many groups for each cluster.
_SHRINK = 4.0  # Each level allows groups this many times as large as the last.
_MOST_MERGED = 1500  # Merging is quadratic in the groups.


class Graph(NamedTuple):
    """A symmetric graph in compressed rows. A coarse node's loop holds its members' own edges."""

    starts: np.ndarray
    columns: np.ndarray
    weights: np.ndarray
    volumes: np.ndarray

    @classmethod
    def of(cls, matrix: Any) -> Self:
        """The graph of a symmetric, non-negative matrix, scaled to a total volume of 1."""
        matrix = sparse.csr_array(matrix, dtype=float)
        total = matrix.data.sum() or 1.0
        volumes = np.maximum(matrix.sum(axis=1) / total, 1e-15)
        starts, columns = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32)
        return cls(starts, columns, matrix.data / total, volumes)

    def contracted(self, groups: np.ndarray) -> Self:
        """The graph whose nodes are the `groups`, which are numbered from 0."""
        volumes, order = np.bincount(groups, self.volumes), np.argsort(groups, kind="stable")
        size = len(volumes)
        most = min(len(self.columns) + size, size * size)
        edges = np.zeros(size + 1, np.int64), np.empty(most, np.int32), np.empty(most)
        _contract(*self[:3], groups, order, *edges, *_room(size))
        starts, columns, weights = edges
        return type(self)(starts, columns[: starts[-1]], weights[: starts[-1]], volumes)

    def inside(self, labels: np.ndarray) -> np.ndarray:
        """assoc(C) for each cluster C."""
        inside = np.zeros(labels.max() + 1)
        _inside(*self[:3], labels, inside)
        return inside

    def association(self, labels: np.ndarray, roots: int = 3) -> float:
        """The objective J."""
        volumes = np.bincount(labels, self.volumes)
        return float(np.sum(self.inside(labels) / volumes ** (1 - 0.5**roots)))


def cut(
    graph: Graph, n_clusters: int, rng: np.random.Generator, tries: int = 2, roots: int = 3
) -> np.ndarray:
    """Labels from 0 to `n_clusters` - 1 with a high balanced association.

    Each try after the first regroups the nodes within the best clusters so far, and merges the
    groups afresh, so that it can split one cluster and join two.
    """
    best, highest = None, -np.inf
    for _ in range(tries):
        levels = _coarsen(graph, _GROUPS_A_CLUSTER * n_clusters, n_clusters, rng, best)
        coarsest = levels[-1].graph
        found = [next(_merges(coarsest, [n_clusters], roots))]
        if best is not None:
            found.append(levels[-1].within)
        for labels in found:
            labels = _descend(levels, labels, roots)
            if (value := graph.association(labels, roots)) > highest:
                best, highest = labels, value
    assert best is not None
    return best


def nested_cuts(
    graph: Graph, counts: Sequence[int], rng: np.random.Generator, roots: int = 3
) -> list[np.ndarray]:
    """A quick cut for each of the ascending `counts`, all from one hierarchy of groups."""
    levels = _coarsen(graph, _GROUPS_A_CLUSTER * counts[-1], counts[-1], rng, None)
    merged = _merges(levels[-1].graph, counts[::-1], roots)
    return [_descend(levels, labels, roots) for labels in merged][::-1]


class _Level(NamedTuple):
    graph: Graph
    groups: np.ndarray  # For each node of the finer level, its node here.
    within: np.ndarray  # For each node, the cluster that its group may not leave.


def _coarsen(
    graph: Graph, wanted: int, fewest: int, rng: np.random.Generator, within: np.ndarray | None
) -> list[_Level]:
    """Ever coarser graphs, down to about `wanted` nodes and never below `fewest`."""
    size = len(graph.volumes)
    within = np.zeros(size, np.int64) if within is None else within
    levels = [_Level(graph, np.arange(size), within)]
    resolution = float(size) / 2
    while size > wanted and resolution > wanted / _SHRINK:
        resolution /= _SHRINK
        groups, totals = np.arange(size), graph.volumes.copy()
        _group(*graph, within, resolution, rng.permutation(size), groups, totals, *_room(size))
        groups = _numbered(groups)
        if groups.max() + 1 < fewest:
            break
        if groups.max() + 1 < size:
            graph, size = graph.contracted(groups), groups.max() + 1
            within, finer = np.empty(size, np.int64), within
            within[groups] = finer
            levels.append(_Level(graph, groups, within))
    if size > (most := max(_MOST_MERGED, wanted)):  # Islands, which no edge could group.
        groups = _numbered(within * most + rng.integers(most // (within.max() + 1), size=size))
        coarse = np.empty(groups.max() + 1, np.int64)
        coarse[groups] = within
        levels.append(_Level(graph.contracted(groups), groups, coarse))
    return levels


def _descend(levels: list[_Level], labels: np.ndarray, roots: int) -> np.ndarray:
    """Improve the labels of the coarsest graph at each level, and return those of the finest."""
    for level in levels[::-1]:
        labels = labels.copy()
        _improve(level.graph, labels, roots)
        labels = labels[level.groups]
    return labels


def _merges(graph: Graph, counts: Sequence[int], roots: int) -> Iterator[np.ndarray]:
    """Join the two clusters that cost J least, again and again; yield at the descending counts."""
    labels = np.arange(len(graph.volumes))
    for count in counts:
        # Moving nodes between rounds of merges mends the early merges that later ones show wrong.
        while (size := labels.max() + 1) > count:
            coarse = graph.contracted(labels)
            target = max(count, 2 * size // 3)
            owners, between = np.arange(size), np.zeros((size, size))
            between[np.repeat(owners, np.diff(coarse.starts)), coarse.columns] = coarse.weights
            gains, partners = np.zeros(size), np.full(size, -1)
            _merge(between, coarse.volumes, size - target, roots, owners, gains, partners)
            labels = _numbered(owners)[labels]
            _improve(graph, labels, roots)
        yield labels


def _improve(graph: Graph, labels: np.ndarray, roots: int) -> None:
    totals, sizes = np.bincount(labels, graph.volumes), np.bincount(labels)
    waiting = np.ones(len(labels), bool)
    _move(*graph, roots, labels, graph.inside(labels), totals, sizes, waiting, *_room(len(sizes)))


def _room(size: int) -> tuple[np.ndarray, np.ndarray]:
    """The `links` and `met` of `_links`, for `size` labels."""
    return np.zeros(size), np.empty(size + 1, np.int64)


def _numbered(labels: np.ndarray) -> np.ndarray:
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]


@inlined
def _worth(inside: float, volume: float, roots: int) -> float:
    """One cluster's term of J. Square roots are several times faster than a power."""
    root = volume = max(volume, 1e-300)
    for _ in range(roots):
        root = np.sqrt(root)
    return inside * root / volume


@in_place
def _inside(
    starts: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    labels: np.ndarray,
    inside: np.ndarray,
) -> None:
    for node in range(len(labels)):
        total = 0.0
        for edge in range(starts[node], starts[node + 1]):
            total += weights[edge] * (labels[columns[edge]] == labels[node])
        inside[labels[node]] += total


@inlined
def _links(
    node: int,
    starts: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    labels: np.ndarray,
    links: np.ndarray,
    met: np.ndarray,
    count: int,
) -> tuple[int, float]:
    """Add the node's edges to `links` by label, listing new labels in `met` from `count` on.

    Returns the new length of that list, and the node's loop, which is left out of `links`.
    """
    loop = 0.0
    for edge in range(starts[node], starts[node + 1]):
        if columns[edge] == node:
            loop += weights[edge]
        elif weights[edge] > 0:
            label = labels[columns[edge]]
            met[count] = label
            count += links[label] == 0
            links[label] += weights[edge]
    return count, loop


@in_place
def _group(
    starts: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    volumes: np.ndarray,
    within: np.ndarray,
    resolution: float,
    order: np.ndarray,
    groups: np.ndarray,
    totals: np.ndarray,
    links: np.ndarray,
    met: np.ndarray,
) -> None:
    """Move each node to the group with the largest links - resolution * volume * group's volume."""
    for _ in range(3):
        for turn in range(len(order)):
            node = order[turn]
            count = _links(node, starts, columns, weights, groups, links, met, np.int64(0))[0]
            best = groups[node]
            totals[best] -= volumes[node]
            highest = links[best] - resolution * volumes[node] * totals[best]
            for place in range(count):
                group = met[place]
                gain = links[group] - resolution * volumes[node] * totals[group]
                if gain > highest and within[group] == within[node]:
                    best, highest = group, gain
                links[group] = 0
            groups[node] = best
            totals[best] += volumes[node]


@in_place
def _contract(
    starts: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    groups: np.ndarray,
    order: np.ndarray,
    new_starts: np.ndarray,
    new_columns: np.ndarray,
    new_weights: np.ndarray,
    links: np.ndarray,
    met: np.ndarray,
) -> None:
    at = filled = 0
    for group in range(len(links)):
        met[0], links[group], count = group, 1e-300, np.int64(1)
        while at < len(order) and groups[order[at]] == group:
            count, loop = _links(order[at], starts, columns, weights, groups, links, met, count)
            links[group] += loop
            at += 1
        for place in range(count):
            other = met[place]
            new_columns[filled], new_weights[filled], links[other] = other, links[other], 0
            filled += 1
        new_starts[group + 1] = filled


@in_place
def _move(
    starts: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    volumes: np.ndarray,
    roots: int,
    labels: np.ndarray,
    inside: np.ndarray,
    totals: np.ndarray,
    sizes: np.ndarray,
    waiting: np.ndarray,
    links: np.ndarray,
    met: np.ndarray,
) -> None:
    """Move single nodes to a neighbouring cluster while J rises. No cluster is emptied."""
    for _ in range(30):
        moved = False
        for node in range(len(labels)):
            own, volume = labels[node], volumes[node]
            if not waiting[node] or sizes[own] == 1:
                continue
            seen, loop = _links(node, starts, columns, weights, labels, links, met, np.int64(0))
            waiting[node] = seen > 1 or links[own] == 0  # It lies on a border.
            left = inside[own] - 2 * links[own] - loop
            highest = _worth(inside[own], totals[own], roots) + 1e-12
            highest -= _worth(left, totals[own] - volume, roots)
            best, joined = own, 0.0
            for place in range(seen):
                label = met[place]
                grown, links[label] = inside[label] + 2 * links[label] + loop, 0
                if label != own:
                    gain = _worth(grown, totals[label] + volume, roots)
                    gain -= _worth(inside[label], totals[label], roots)
                    if gain > highest:
                        best, highest, joined = label, gain, grown
            if best != own:
                labels[node], inside[own], inside[best], moved = best, left, joined, True
                totals[own] -= volume
                totals[best] += volume
                sizes[own] -= 1
                sizes[best] += 1
                for edge in range(starts[node], starts[node + 1]):
                    waiting[columns[edge]] = True
        if not moved:
            break


@in_place
def _merge(
    between: np.ndarray,
    totals: np.ndarray,
    merges: int,
    roots: int,
    owners: np.ndarray,
    gains: np.ndarray,
    partners: np.ndarray,
) -> None:
    """Make `merges` greedy merges of nodes, and leave in `owners` the node that each one ended in.

    A partner of -1 means that the best one must be found.
    """
    size = len(totals)
    for _ in range(merges):
        first = smallest = -1
        for node in range(size):
            if owners[node] == node and (smallest < 0 or totals[node] < totals[smallest]):
                smallest = node
        for node in range(size):
            if owners[node] != node:
                continue
            if partners[node] < 0:
                gains[node], alone = -1e300, _worth(between[node, node], totals[node], roots)
                for other in range(size):
                    # Of the nodes with no edge to this one, only the smallest is worth a look.
                    worth_a_look = between[node, other] > 0 or smallest in (other, node)
                    if worth_a_look and other != node and owners[other] == other:
                        both = between[node, node] + between[other, other]
                        both += 2 * between[node, other]
                        gain = _worth(both, totals[node] + totals[other], roots)
                        gain -= alone + _worth(between[other, other], totals[other], roots)
                        if gain > gains[node]:
                            gains[node], partners[node] = gain, other
            if first < 0 or gains[node] > gains[first]:
                first = node
        second = partners[first]
        totals[first] += totals[second]
        for node in range(size):
            between[first, node] += between[second, node]
        for node in range(size):
            between[node, first] += between[node, second]
            if owners[node] == second:
                owners[node] = first
            if partners[node] == first or partners[node] == second:
                partners[node] = -1
        partners[first] = -1
