"""The search for the likeliest union of subspaces in a sample of points.

Cheap starts come first, and each is refined by EM. The search ends as soon as a fit is plainly
finished, or the data are plainly no union of subspaces.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sketchssc.metrics import clustering_accuracy
from sketchssc.spectral import embedding_labels, renumber
from sketchssc.subspaces import evidence
from sketchssc.subspaces.annealing import anneal_complete, sample_posterior
from sketchssc.subspaces.cells import far_cells, fit_around_cells, has_gross_cells
from sketchssc.subspaces.cuts import cut, embed, leak
from sketchssc.subspaces.entries import Entries
from sketchssc.subspaces.estimation import Settings
from sketchssc.subspaces.exact import exact_labels
from sketchssc.subspaces.mixture import Fit, compact, maximise, start_from
from sketchssc.subspaces.trial import LEAST_GAIN, REAL_GAIN, Trial
from sketchssc.subspaces.units import equalised, standardised
from sketchssc.subspaces.view import View

# Each graph: its kind, the directions whitened for each cluster, and whether it is centred.
GRAPHS = (
    ("cosines", 6, False),
    ("neighbours", 6, False),
    ("cosines", 2, True),
    ("cosines", 3, False),
    ("neighbours", 0, True),
    ("cosines", 2, False),
    ("cosines", 3, True),
    ("cosines", 1, True),
    ("cosines", 1.5, False),
    ("neighbours", 2, True),
    ("neighbours", 2, False),
    ("lasso", 0, False),
)
_TIGHT = 0.02  # The thickness below which a first cut overrules a spectrum that fades.
_FEWEST_MEMBERS = 15  # In a cluster whose subspace is yet to be found.
_FAR_OFF, _NEAR = 50, 0.25  # Squared distances of the mean from the origin, in variances.
_SMALL = 100_000  # Data with fewer entries get a second look before they are turned away.
_SCOUTED = 100  # The most clusters that a graph's spectrum is read for. Splits go on from there.
FEW_FEATURES = 40  # Annealing pays on complete rows with up to this many features,
_FEW_ENTRIES = 40  # and on incomplete rows with up to this many entries.
# Each run of the sampler: its passes, its dimension over a row's entries, and its most dimensions.
_RUNS = (
    (400, 0.9, 7),
    (1500, 0.9, 7),
    (1000, 0.5, 16),
    (3000, 0.9, 9),
    (2000, 0.7, 16),
    (4000, 0.8, 7),
    (5000, 0.9, 16),
)
_SAMPLER_WORK = 6e9  # The most multiplications in one run of the sampler.
_ATTEMPTS = len(_RUNS)


class Search:
    """Finds the subspaces of X, which has at most a few thousand rows.

    `searching` is set once the data are worth refining every start, and `finished` once the best
    trial is sound, and either sure of its points or met twice.
    """

    def __init__(
        self,
        X: Any,
        n_clusters: int | None,
        settings: Settings,
        affine: bool | None,
        unstored: str,
        seed: int,
    ) -> None:
        self.wanted, self.affine, self.seed = n_clusters, affine, seed
        self.rng = np.random.default_rng(seed)
        self.plain = View(X, replace(settings, affine=bool(affine)), unstored, seed)
        if affine is None and self.plain.offset_ratio > _FAR_OFF:
            self.plain = self.plain.other_kind
        self.trials: list[Trial] = []
        self.counted: list[Trial] = []  # Stages with other numbers of clusters.
        self.searching = self.finished = False
        self._tried: set[tuple[int, bytes]] = set()

    def run(self, starts: Sequence[np.ndarray] = (), insist: bool = False) -> Trial | None:
        """The best trial, or None if the first cuts show that there are no subspaces to find."""
        if not self._first_look(starts, insist):
            return None
        self.searching = True
        for place, trial in enumerate(self.trials):
            if not (self.finished or trial.promising):
                self.trials[place] = trial._replace(explanation=trial.explanation.converged(6))
        # Annealing is for data without plain structure: thin subspaces with gaps, or clusters
        # that fade, only waste it.
        hidden = self.best.promising and (self.best.fit.entries.complete or not self.best.thin)
        readings = self._both_kinds, self._other_units  # Until these, any data may look ordinary.
        for stage in (
            *readings,
            lambda: self._anneal(range(hidden)),
            self._other_graphs,
            self._regroup,
            lambda: self._anneal(range(1, _ATTEMPTS * hidden)),
        ):
            if not self.finished:
                stage()
            if not (insist or stage in readings) and self.best.ordinary:
                break
            # Clusters this small that show no gap yet will not show one later.
            fit = self.best.fit
            few = len(fit.entries) < _FEWEST_MEMBERS * fit.n_clusters
            if few and not (evidence.sharp(fit).any() or self.best.thin):
                break
        return self._polished(self.best if self.finished else self._clearest())

    @property
    def best(self) -> Trial:
        """The likeliest trial with no more clusters than are wanted."""
        allowed = [t for t in self.trials if t.fit.n_clusters <= (self.wanted or np.inf)]
        return max(allowed or self.trials, key=lambda trial: trial.score)

    def runners_up(self, chosen: Trial) -> list[int]:
        """The other numbers of clusters that were tried, likeliest first."""
        counts = [
            t.fit.n_clusters for t in sorted(self.trials + self.counted, key=lambda t: -t.score)
        ]
        return [count for count in dict.fromkeys(counts) if count != chosen.fit.n_clusters][:3]

    def _first_look(self, starts: Sequence[np.ndarray], insist: bool) -> bool:
        """Try the given starts and one or two cuts, and say whether to go on."""
        ordinary = not insist and self._seems_ordinary()
        if ordinary and len(self.plain.entries) < 6 * (self.wanted or 0):
            return False
        for view in self._views():
            for labels in starts:
                if not self.finished:
                    self._try(view, labels, "given", refine=not ordinary)
            gaps = not (view.entries.complete or ordinary or _scant(view.entries))
            self._cut_graphs(
                view.filled_by(view.single) if gaps else view, GRAPHS[:1], refine=not ordinary
            )
        entries = self.plain.entries
        # A poor cut of true subspaces can look like ordinary data, so look again if that is cheap.
        fit = self.best.fit
        cheap = entries.values.size < _SMALL or evidence.thickness(fit) < _TIGHT
        cheap &= not (ordinary or entries.mostly_zero)
        if cheap and not (self.finished or self.best.promising):
            self.searching = True
            self._add(self.best.view, fit, self.best.start)
            self._cut_graphs(self.best.view, GRAPHS[1 : 1 + entries.complete])
        if ordinary and evidence.thickness(self.best.fit) > _TIGHT:
            return False
        return (self.finished and not self.best.fits_ties) or insist or self.best.promising

    def _seems_ordinary(self) -> bool:
        """Whether incomplete data, on which every start is dear, are too few or fade."""
        entries, settings = self.plain.entries, replace(self.plain.settings, dim=None)
        if entries.complete:
            return False
        if len(entries) < _FEWEST_MEMBERS * (self.wanted or 0):
            return True
        return evidence.fading(start_from(entries, np.zeros(len(entries), int), settings), 10)

    def _views(self) -> Iterator[View]:
        """The data as they are, and without their wildest cells or their units if they have any."""
        view = self.plain
        if (wild := far_cells(view.entries)) is not None:
            yield (view := view.without(wild))
            self.finished = False
        yield self.plain
        wide = view.entries.n_features > 100 and not self.best.promising
        if not (self.finished or wide) and (even := standardised(view.entries, view.frame)):
            yield view.in_units(even.units)

    def _try(self, view: View, labels: np.ndarray, start: str, refine: bool = True) -> None:
        key = id(view), renumber(labels).tobytes()
        if key not in self._tried and labels.max() >= 0:
            self._tried.add(key)
            self._add(view, start_from(view.entries, compact(labels), view.settings), start, refine)

    def _add(self, view: View, fit: Fit, start: str, refine: bool = True) -> None:
        """Refine a fit as far as it deserves, and see whether it ends the search."""
        trial = Trial(view.explained(fit), view, start)
        if not (self.searching or (refine and trial.promising)):
            self.trials.append(trial)
            return
        fit = fit.converged(6, tol=0.005)
        leads = not self.trials or view.explained(fit).score > self.best.score - len(fit.entries)
        if evidence.sharp(fit).any() and leads and not evidence.exact(fit):
            fit = fit.converged(30)
        stages = [fit]
        if self.wanted is None and leads and evidence.white(fit):
            stages = view.moves.tidied(fit)
            self.counted += [Trial(view.explained(stage), view, start) for stage in stages[:-1]]
        trial = Trial(view.explained(stages[-1]), view, start)
        rival = self.best if self.trials else None
        self.trials.append(trial)
        best = self.best
        if best.fit.n_clusters == (self.wanted or max(best.fit.n_clusters, 2)):
            # A fit with doubtful points may be one of many local maxima, unless it is met again.
            again = rival is not None and _alike(rival, trial)
            again &= not (_noisy(best.fit) and evidence.certainty(best.fit) < 0.95)
            sure = evidence.certainty(best.fit) > 0.99 or evidence.thickness(best.fit) < 1e-6
            self.finished = (again or sure) and best.sound

    def _cut_graphs(
        self, view: View, graphs: Sequence[tuple[str, float, bool]], refine: bool = True
    ) -> None:
        for kind, whitening, centred in graphs:
            if self.finished or (centred and self.affine is False):
                continue
            cloud, name = view.cloud(centred, self.wanted), f"{kind} graph"
            if self.wanted is not None:
                if kind != "lasso" or _crowded(self.best):
                    labels = cut(cloud.graph(kind, whitening * self.wanted), self.wanted, self.seed)
                    self._try(view, labels, name, refine)
                continue
            most = min(
                _SCOUTED if kind == "cosines" else _SCOUTED // 4, max(len(view.entries) // 8, 2)
            )
            values, vectors = embed(cloud.graph(kind, 7 * whitening), most + 1, self.seed)
            falls = -np.diff(values[1:], append=values[-1])
            count = min(int(falls.argmax()) + 2, len(values)) if len(falls) else 1
            if kind == "cosines" and most > 20 and values[-1] > 0.7 * values[1]:
                count = most  # The gap lies beyond the eigenvalues at hand.
            self._try(view, embedding_labels(vectors[:, :count], self.seed, n_init=4), name, refine)

    def _both_kinds(self) -> None:
        """Cut a second graph, then see whether affine subspaces do better than linear ones."""
        view = self.best.view
        if self.wanted is None:
            self._add(view, view.single, "one subspace")
        self._cut_graphs(view, GRAPHS[1:2])
        # About the origin, and with room to spare, linear subspaces contain the affine ones.
        redundant = (
            view.entries.n_features > 4 and view.offset_ratio < _NEAR and not view.entries.complete
        )
        if not (self.finished or self.affine is not None or view.on_sphere or redundant):
            self._try(view.other_kind, self.best.fit.labels, self.best.start)
            self._cut_graphs(view.other_kind, GRAPHS[2:5:2])
        if self.wanted is None and not self.finished and self.best.thin:
            self._count_by_spectrum()

    def _other_graphs(self) -> None:
        view = self.best.view
        if self.wanted is None and _noisy(self.best.fit):  # No spectrum shows the count plainly.
            graph = view.cloud(view.settings.affine, None).graph("cosines", 0)
            for count in range(2, self.best.fit.n_clusters + 4)[-6:]:
                self._try(view, cut(graph, count, self.seed), "cosines graph")
        if view.entries.complete:
            self._cut_graphs(view, GRAPHS if self.wanted else GRAPHS[2:5])
        elif self.best.thin or not _scant(view.entries):
            self._cut_graphs(view.filled_by(view.single), GRAPHS[: 9 if self.wanted else 3])
            self._cut_graphs(view.filled_by(self._clearest().fit), GRAPHS[:4])

    def _count_by_spectrum(self) -> None:
        """Clusters that fade always gain from being cut, so a graph's spectrum counts them."""
        view = self.best.view
        if evidence.sharp(self.best.fit).mean() < 0.7:
            graph = view.cloud(self.affine is not False, None).graph("cosines", 6)
            laplacian = 1.001 - embed(graph, 9, self.seed)[0]
            self.wanted = int(np.argmax(np.append(laplacian[2:] / laplacian[1:-1], 0))) + 2
            self.counted += self.trials
            self._cut_graphs(view, GRAPHS[2:3])

    def _other_units(self) -> None:
        """Leave out wrong cells and even out the noise, if the best fit shows a need."""
        for _ in range(3):
            best, view = self.best, self.best.view
            if has_gross_cells(best.fit, best.fit.labels):
                whole = view.whole
                if (found := fit_around_cells(whole.entries, best.fit)) is None:
                    return
                view, labels = whole.without(found[1]), found[0].members
            elif not best.thin and (even := equalised(best.fit, view.frame, best.fit.labels)):
                view, labels = view.in_units(even.units), best.fit.members
            else:
                return
            self._try(view, labels, best.start)
            self._cut_graphs(view, GRAPHS[:2])
            if self.finished or self.best is best:
                return

    def _regroup(self) -> None:
        """Merge and split as if the number of clusters were free, then return to that wanted."""
        best = self.best
        if self.wanted is not None and evidence.sharp(best.fit).any() and evidence.white(best.fit):
            moves = best.view.moves
            natural = moves.tidied(best.fit)[-1]
            self._add(best.view, moves.forced(natural, self.wanted), "merges and splits")
            if natural.n_clusters != self.wanted:
                self.finished |= Trial(best.view.explained(natural), best.view, "").sound

    def _anneal(self, attempts: range) -> None:
        """Anneal, on all the points and on those that the tight clusters leave, in turn."""
        for attempt in attempts:
            best, view = self.best, self.best.view
            if view.settings.affine and self.affine is None and view.offset_ratio < _NEAR:
                view = view.other_kind
            entries, guess = view.entries, best.fit.n_clusters
            if entries.complete:
                pays = view.rank <= FEW_FEATURES or _noisy(best.fit)
            else:
                pays = np.median(entries.counts) <= _FEW_ENTRIES or _noisy(best.fit)
            # Clusters that gain without any gap are ordinary ones, and more effort is wasted.
            gaps = evidence.sharp(best.fit).mean()
            ordinary = entries.complete and gaps <= (0.5 if attempt > 2 else 0)
            ordinary = evidence.fading(best.fit) or (ordinary and best.gain > REAL_GAIN)
            ordinary = ordinary or best.fits_ties
            # Each attempt needs more points to be worth its while.
            few = len(entries) < (self.wanted or 2) * 8 * (attempt + 1)
            # Where the noise is strong, a fit with modest gaps is as good as it gets.
            enough = (
                attempt > 3
                and _noisy(best.fit)
                and evidence.sharp(best.fit).all()
                and best.gain > LEAST_GAIN
            )
            if self.finished or few or enough or not pays or (ordinary and attempt):
                return
            count = self.wanted or (guess + 1, 5, guess + 2, 9)[attempt % 4]
            self._anneal_rows(view, np.full(len(entries), -1), count, attempt)
            if attempt == 0 and entries.complete and not self.finished:
                points = view.cloud(False, self.wanted).points
                for name, labels in exact_labels(points, self.wanted, self.seed):
                    self._try(view, labels, name)
                    if self.finished:
                        break
            while not self.finished and self._peel(attempt):
                pass

    def _peel(self, attempt: int) -> bool:
        """Keep the tight clusters, and search the other points again. Whether that gained."""
        before = self.best
        fit, kept = before.fit, evidence.tight(before.fit)
        if not kept.any():
            return False
        for a, _ in before.view.moves.duplicates(fit):
            kept[a] = False
        labels = compact(np.where(kept[fit.labels], fit.members, -1))
        count = (self.wanted or fit.n_clusters + 1) - labels.max() - 1
        if count > 0 and np.sum(labels < 0) >= 4 * count:
            starts = [part for part, keep in zip(fit.components, kept, strict=True) if keep]
            self._anneal_rows(before.view, labels, count, attempt, starts[: labels.max() + 1])
        return self.best.score > before.score + 0.05 * len(labels)

    def _anneal_rows(
        self, view: View, labels: np.ndarray, count: int, attempt: int, starts: Sequence[Any] = ()
    ) -> None:
        """Give the rows labelled -1 to `count` new clusters."""
        rows, kept = np.flatnonzero(labels < 0), labels.max() + 1
        part = view.entries.take(rows)
        noisy = _noisy(self.best.fit)
        if part.complete and view.rank <= FEW_FEATURES and not (noisy and attempt % 2):
            points, passes = view.narrowed(rows, attempt), 150 * (1 + attempt // 2)
            labels[rows] = kept + anneal_complete(points, count, passes, self.rng)
            self._try(view, labels, "annealing")
            return
        passes, share, most = _RUNS[attempt]
        if part.complete or not _scant(part):
            passes, dim = 300, max(c.dim for c in self.best.fit.components) + 1 + attempt // 3
        elif starts and attempt % 2 == 0:
            dim = max(c.dim for c in starts) + 1
        else:
            dim = min(round(share * np.mean(part.counts)), most)
        dim = view.settings.dim or max(min(dim, part.n_features - 1), 1)
        work = (part.counts.sum() + dim * (len(part) + part.n_features)) * count * dim**2
        passes = int(np.clip(_SAMPLER_WORK / work, 50, passes))
        affine = view.settings.affine
        found, components = sample_posterior(part, count, dim, affine, passes, self.rng)
        shares = np.eye(kept + count + 1)[labels]
        shares[rows, kept:-1], shares[rows, -1] = found, 0
        fit = maximise(view.entries, shares, np.ones(1), view.settings, [*starts, *components])
        self._add(view, fit, "sampling")

    def _clearest(self) -> Trial:
        """The likeliest trial, or if the subspaces are only approximate, the most clear-cut.

        There the likelihood prefers halving a large cluster to setting a small one apart.
        """
        best = self.best
        if not best.thin or (evidence.sharp(best.fit).mean() > 0.7 and evidence.white(best.fit)):
            return best
        count = self.wanted or best.fit.n_clusters
        view = best.view if best.view.entries.complete else best.view.filled_by(best.view.single)
        graph = view.cloud(self.affine is not False, count).graph("cosines", 3 * count)

        def merit(trial: Trial) -> float:
            return np.log(evidence.margin(trial.fit)) - 3 * leak(graph, trial.fit.labels)

        rivals = [t for t in self.trials if t.fit.n_clusters == count > 1]
        alike = [t for t in rivals if t.view.settings == best.view.settings]
        return max(alike or rivals, key=merit, default=best)

    def _polished(self, trial: Trial) -> Trial:
        """Settle the wrong cells, the number of clusters, and whether offsets are needed."""
        view, fit = trial.view, trial.fit
        if view.whole is not view and (
            found := fit_around_cells(view.whole.entries, fit, gate=False)
        ):
            view = view.whole.without(found[1])
            fit = start_from(view.entries, compact(found[0].members), view.settings).converged(10)
        if self.wanted is not None and fit.n_clusters != self.wanted:
            fit = view.moves.forced(fit, self.wanted)
        trial = Trial(view.explained(fit), view, trial.start)
        # An affine subspace lies in a linear one with one more dimension, and misses its origin.
        if self.affine is None and not view.settings.affine and view.may_need_offsets(fit):
            other, labels = view.other_kind, compact(fit.members)
            affine = start_from(other.entries, labels, other.settings).converged(10)
            rival = Trial(other.explained(affine), other, trial.start)
            fewer = sum(p.dim for p in affine.components) < sum(p.dim for p in fit.components)
            if (
                fewer
                and affine.n_clusters == fit.n_clusters
                and (rival.score > trial.score or evidence.exact(affine))
            ):
                return rival
        return trial


def _crowded(trial: Trial) -> bool:
    """Whether the lasso, which is the dearest graph, may see what the others have not."""
    entries = trial.fit.entries
    return entries.complete and len(entries) >= 100 and entries.n_features > 5 and not trial.thin


def _alike(first: Trial, second: Trial) -> bool:
    close = abs(first.score - second.score) < 0.02 * len(first.fit.entries)
    return bool(close and clustering_accuracy(first.fit.labels, second.fit.labels) > 0.9)


def _noisy(fit: Fit) -> bool:
    """Whether the fit has found some directions, and they are not much stronger than the noise."""
    return evidence.thickness(fit) > 0.3 and max(part.dim for part in fit.components) > 1


def _scant(entries: Entries) -> bool:
    """Whether rows share too few entries for a graph to compare them."""
    seen = float(np.mean(entries.counts))
    return seen < _FEW_ENTRIES and 2 * seen < entries.n_features
