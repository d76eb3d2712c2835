"""Merging and splitting clusters, which takes EM out of its local maxima and counts subspaces."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from sketchssc.subspaces import evidence
from sketchssc.subspaces.entries import Entries
from sketchssc.subspaces.estimation import Settings
from sketchssc.subspaces.mixture import Fit, compact, start_from
from sketchssc.subspaces.ties import Ties

_CLOSE = 15.0  # Nats: clusters whose points lose less by changing sides may be one subspace.
_LEAST_GAIN = 10.0  # Nats, for a split to count.
_FEWEST_TO_SPLIT = 8
_PIECE = 50  # Many strays are cut into pieces of about this size.
_DIFFUSE = 0.3  # Outliers have at least this share of the background's variance as noise.


class Split(NamedTuple):
    gain: float
    moved: np.ndarray  # The rows that form the new cluster.


class Moves:
    """Judges each move on the rows that it touches, and remembers the verdict.

    `cuts` gives labellings of some rows into a given number of clusters.
    """

    def __init__(
        self,
        entries: Entries,
        settings: Settings,
        cuts: Callable[[np.ndarray, int], Iterable[np.ndarray]],
        ties: Ties,
    ) -> None:
        self.entries, self.settings, self.cuts, self.ties = entries, settings, cuts, ties
        self._splits: dict[bytes, Split] = {}

    def duplicates(self, fit: Fit) -> list[tuple[int, int]]:
        """Disjoint pairs of clusters that are better as one, best first."""
        losses, pairs = _losses(fit), set()
        for k in np.flatnonzero(losses.min(axis=1) < _CLOSE):
            pairs.add(tuple(sorted((int(k), int(losses[k].argmin())))))
        gains = {(a, b): self._merging_gain(fit, a, b) for a, b in sorted(pairs)}
        chosen: list[tuple[int, int]] = []
        for pair in sorted(gains, key=lambda pair: -gains[pair]):
            if gains[pair] > 0 and not set(pair) & {k for other in chosen for k in other}:
                chosen.append(pair)
        return chosen

    def hides_two(self, fit: Fit, k: int) -> bool:
        """Whether a cluster is better as two."""
        return self._split(np.flatnonzero(fit.members == k)).gain > _LEAST_GAIN

    def tidied(self, fit: Fit) -> list[Fit]:
        """Merge, dissolve and split for as long as it pays. Returns each stage, best last."""
        stages, fruitless = [fit], 0
        seen: set[bytes] = set()
        while (key := fit.members.tobytes()) not in seen and len(seen) < 30 and fruitless < 2:
            seen.add(key)
            labels = self._fewer(fit)
            if labels is None and (labels := self._more(fit)) is None:
                # Where clusters overlap, only the whole likelihood can judge a merge.
                if fit.n_clusters > 1 and evidence.certainty(fit) < 0.95:
                    fewer = self.forced(fit, fit.n_clusters - 1).converged()
                    if fewer.score <= fit.score:
                        return [fewer, *stages]
                    stages.append(fit := fewer)
                    continue
                break
            changed = self._refit(labels, fit)
            if changed.n_clusters >= fit.n_clusters and changed.score < fit.score + _LEAST_GAIN:
                return [changed, *stages]
            # Ordinary clusters gain from every split, and never become subspaces. So two rounds
            # that leave them lumpy end the splitting, or one if their spectra fade too.
            if changed.n_clusters > fit.n_clusters:
                fruitless += evidence.lumpy(changed) * (1 + evidence.fading(changed))
                fruitless += self.ties.explain(changed)
            stages.append(fit := changed)
        return stages

    def forced(self, fit: Fit, n_clusters: int) -> Fit:
        """The fit with this many clusters, by the least harmful merges or the best splits."""
        labels = _owners(fit)
        for _ in range(fit.n_clusters - n_clusters):
            losses = _losses(fit) * evidence.sizes(fit)[:, None]
            pairs = {(k, int(losses[k].argmin())) for k in np.argsort(losses.min(axis=1))[:4]}
            a, b = max(sorted(pairs), key=lambda pair: self._merging_gain(fit, *pair))
            fit = start_from(self.entries, compact(np.where(labels == a, b, labels)), self.settings)
            labels = _owners(fit)
            if fit.n_clusters <= n_clusters:
                break
        if fit.n_clusters >= n_clusters:
            return fit
        labels = compact(labels)
        while labels.max() + 1 < n_clusters:
            splits = [self._split(np.flatnonzero(labels == k)) for k in range(labels.max() + 1)]
            best = max([*splits, *self._gathered(fit, labels)], key=lambda split: split.gain)
            if not len(best.moved):
                break
            labels[best.moved] = labels.max() + 1
        return start_from(self.entries, labels, self.settings)

    def _refit(self, labels: np.ndarray, old: Fit) -> Fit:
        """EM from the labels. A cluster that they leave as it was starts from its old subspace."""
        labels = compact(labels)
        starts = []
        for k in range(labels.max() + 1):
            was = old.members[np.argmax(labels == k)]
            same = was >= 0 and np.array_equal(labels == k, old.members == was)
            starts.append(old.components[was] if same else None)
        return start_from(self.entries, labels, self.settings, starts=starts).converged(10)

    def _fewer(self, fit: Fit) -> np.ndarray | None:
        labels, background = fit.members.copy(), fit.mixture.scales[-1]
        if fit.n_clusters == 1:
            return None
        noises = fit.mixture.noises[:-1]
        diffuse = (noises > _DIFFUSE * background) & (noises > 4 * noises.min())
        # What the likelihood loses if a cluster's points go to the others.
        lost = -np.log(np.maximum(1 - fit.shares[:, :-1], 1e-300)).sum(axis=0)
        idle = diffuse | (lost < evidence.sizes(fit) + _LEAST_GAIN) & (evidence.sizes(fit) < 8)
        idle |= evidence.sizes(fit) < 3.5
        pairs = self.duplicates(fit)
        for a, b in pairs:
            labels[labels == a] = b
        if not pairs:
            labels[idle[fit.labels]] = -1
        return labels if (pairs or idle.any()) and labels.max() >= 0 else None

    def _more(self, fit: Fit) -> np.ndarray | None:
        labels = fit.members.copy()
        splits = [self._split(np.flatnonzero(labels == k)) for k in range(fit.n_clusters)]
        splits = [s for s in (*splits, *self._gathered(fit, labels)) if s.gain > _LEAST_GAIN]
        for new, split in enumerate(splits, fit.n_clusters):
            labels[split.moved] = new
        return labels if splits else None

    def _merging_gain(self, fit: Fit, a: int, b: int) -> float:
        rows = np.flatnonzero((fit.members == a) | (fit.members == b))
        if len(rows) < 2:
            return np.inf
        part = self.entries.take(rows)
        starts = [fit.components[k] for k in (a, b)]
        labels = (fit.members[rows] == b).astype(int)
        if labels.min() == labels.max():
            return np.inf
        return -_splitting_gain(
            self._one(part), start_from(part, labels, self.settings, False, starts)
        )

    def _one(self, part: Entries) -> Fit:
        return start_from(part, np.zeros(len(part), int), self.settings).converged(3)

    def _split(self, rows: np.ndarray) -> Split:
        if (key := rows.tobytes()) not in self._splits:
            best = Split(-np.inf, rows[:0])
            if len(rows) >= 2:
                part = self.entries.take(rows)
                whole = self._one(part)
                for labels in self.cuts(rows, 2):
                    if labels.min() == labels.max():
                        continue
                    halves = start_from(part, labels, self.settings).converged(5, tol=0.02)
                    gain = -1e100
                    if len(np.unique(halves.labels)) == 2 and len(rows) >= _FEWEST_TO_SPLIT:
                        gain, labels = _splitting_gain(whole, halves), halves.labels
                    best = max(best, Split(gain, rows[labels == 1]), key=lambda split: split.gain)
                    if gain > len(rows):
                        break
            self._splits[key] = best
        return self._splits[key]

    def _gathered(self, fit: Fit, labels: np.ndarray) -> list[Split]:
        """New clusters among the strays: from a cut into one piece, into two, or into many."""
        strays = np.flatnonzero(labels < 0)
        if len(strays) < _FEWEST_TO_SPLIT:
            return []
        part, options = self.entries.take(strays), []
        for count in sorted({1, 2, min(len(strays) // _PIECE + 1, 30)}):
            pieces = (
                np.zeros(len(part), int) if count == 1 else next(iter(self.cuts(strays, count)))
            )
            new, found = start_from(part, pieces, self.settings).converged(5, tol=0.02), []
            gains = new.log_densities - fit.log_densities[strays] + np.log(len(part) / len(labels))
            for k, component in enumerate(new.components):
                members = new.members == k
                if component.noise < _DIFFUSE * fit.mixture.scales[-1] and members.sum() >= 4:
                    found.append(Split(float(gains[members].sum()), strays[members]))
            options.append(found)
        return max(options, key=lambda found: sum(max(s.gain - _LEAST_GAIN, 0) for s in found))


def _owners(fit: Fit) -> np.ndarray:
    """The members; or, if the background has taken every row, each row's likeliest subspace."""
    return fit.labels if fit.strays.all() else fit.members


def _losses(fit: Fit) -> np.ndarray:
    """The mean loss of log-likelihood when the points of cluster a move to cluster b, K x K."""
    shares, logs = fit.shares[:, :-1], fit.log_joint[:, :-1]
    means = shares.T @ logs / (shares.sum(axis=0)[:, None] + 1e-9)
    return np.diag(means)[:, None] - means + np.diag(np.full(fit.n_clusters, np.inf))


def _splitting_gain(whole: Fit, halves: Fit) -> float:
    """By how much two clusters beat one on the same rows.

    Points seldom fill their subspace as a Gaussian does, so pieces of one subspace may fit them
    better. Where the whole needs no more dimensions or noise than they do, that is no gain.
    """
    gain, (one,) = halves.score - whole.score, whole.components
    shares = evidence.sizes(halves) / max(evidence.sizes(halves).sum(), 1e-9)
    noise = max(shares @ halves.mixture.noises[:-1], 1e-11 if whole.entries.complete else 1e-7)
    dims = [part.dim for part in halves.components]
    strays = whole.strays.sum() - halves.strays.sum()
    plain = one.noise < 0.1 * one.strengths.min(initial=np.inf)
    if plain and one.dim <= max(dims) and one.noise < 1.3 * noise and strays < 4:
        labelling = len(whole.entries) * entr(shares).sum()
        return min(gain, -1.0) if one.dim == min(dims) > 0 else gain - labelling
    return gain
