"""One reading of a sample: its units, its wrong cells, and linear or affine subspaces."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from sketchssc.subspaces.annealing import anneal_complete
from sketchssc.subspaces.cells import log_wrong
from sketchssc.subspaces.component import regress
from sketchssc.subspaces.cuts import Cloud, cut
from sketchssc.subspaces.entries import Entries, Frame
from sketchssc.subspaces.estimation import Settings, choose_dimension
from sketchssc.subspaces.fit import Explanation
from sketchssc.subspaces.mixture import Fit, start_from
from sketchssc.subspaces.moves import Moves
from sketchssc.subspaces.ties import Ties

_NARROW = 16  # A cluster in this few dimensions is also halved by annealing.


class View:
    """A sample in one frame, with what is worked out from it once.

    `cells` marks the wrong cells, which are left out. `units` are by default all equal.
    """

    def __init__(
        self,
        X: Any,
        settings: Settings,
        unstored: str,
        seed: int,
        units: np.ndarray | None = None,
        cells: sparse.csr_array | None = None,
    ) -> None:
        self.X, self.settings, self.seed, self.units, self.cells = X, settings, seed, units, cells
        self.frame = Frame.of(X, settings.affine, unstored, units, cells)
        whole = self.frame(X)
        self.entries = whole if cells is None else whole.without(cells)
        self._log_volume = float(self.frame.log_volumes(whole).sum())
        self._log_wrong = None if cells is None else float(log_wrong(whole, cells).sum())
        self._clouds: dict[bool, Cloud] = {}
        self._filling: Fit | None = None

    def _like(self, **changes: Any) -> "View":
        options: dict[str, Any] = {
            "settings": self.settings,
            "units": self.units,
            "cells": self.cells,
        }
        return View(self.X, unstored=self.frame.unstored, seed=self.seed, **options | changes)

    @cached_property
    def other_kind(self) -> "View":
        """The affine view if this one is linear, and the reverse."""
        other = self._like(settings=replace(self.settings, affine=not self.settings.affine))
        other.other_kind, other._clouds = self, self._clouds
        return other

    @cached_property
    def whole(self) -> "View":
        """The view with every cell."""
        return self if self.cells is None else self._like(cells=None)

    def without(self, cells: sparse.csr_array) -> "View":
        return self._like(cells=cells)

    def in_units(self, units: np.ndarray) -> "View":
        return self._like(units=units)

    def filled_by(self, fit: Fit) -> "View":
        """The same view, whose graphs take the missing entries from a fit to its entries."""
        view = copy(self)
        view._clouds, view._filling = {}, fit
        return view if fit.entries is self.entries else self

    def explained(self, fit: Fit) -> Explanation:
        return Explanation(fit, self.frame, self._log_volume, self._log_wrong)

    @cached_property
    def single(self) -> Fit:
        """One subspace for all the points."""
        settings = replace(self.settings, dim=None, max_dim=60)
        first = start_from(self.entries, np.zeros(len(self.entries), int), settings)
        return first.converged(5, tol=0.02)

    @cached_property
    def moves(self) -> Moves:
        return Moves(self.entries, self.settings, self._cuts, self.ties)

    def cloud(self, centred: bool, n_clusters: int | None) -> Cloud:
        """The points for graphs, about their mean or about the origin."""
        if centred not in self._clouds:
            n_axes = 6 * (n_clusters or 8) + 12
            source = self if centred or not self.settings.affine else self.other_kind
            entries = source.entries if self._filling is None else self._filled(centred)
            self._clouds[centred] = Cloud.of(entries, centred, n_axes)
        return self._clouds[centred]

    @cached_property
    def rank(self) -> int:
        """The number of directions in which the points stand out from white noise."""
        points = self.cloud(False, None).points
        energies = np.sum(points**2, axis=0)
        width, settings = len(energies), Settings(max_dim=len(energies))
        dim = choose_dimension(energies, energies.sum(), len(points), width, settings)[0]
        return dim if 1 < dim < width - 1 and energies[dim - 1] > 4 * energies[dim] else width

    def narrowed(self, rows: np.ndarray, attempt: int) -> np.ndarray:
        """Some points for annealing, without the noise directions except on odd attempts."""
        points = self.cloud(False, None).points[rows]
        points = points if attempt % 2 and points.shape[1] <= _NARROW else points[:, : self.rank]
        if self.settings.affine and self.rank == self.entries.n_features:
            return self.cloud(True, None).whitened(0)[rows]
        return points

    @cached_property
    def on_sphere(self) -> bool:
        """Whether all points have nearly one length. Affine subspaces would follow that curve."""
        entries = (self.other_kind if self.settings.affine else self).entries
        mean = entries.column_means(np.ones(len(entries)))
        spread = entries.energy.mean() - mean @ mean
        return bool(entries.complete and np.var(np.sqrt(entries.energy)) < 4e-4 * spread)

    @cached_property
    def offset_ratio(self) -> float:
        """The squared distance of the mean from the origin, over the points' variance."""
        entries = self.entries
        mean = entries.column_means(np.ones(len(entries)))
        variance = entries.energy.sum() / max(entries.counts.sum(), 1) - np.mean(mean**2)
        distance = np.mean((mean + self.frame.centre / self.frame.units) ** 2)
        return float(distance / max(variance, 1e-12))

    @cached_property
    def ties(self) -> Ties:
        return Ties(self.entries)

    def may_need_offsets(self, fit: Fit) -> bool:
        """Whether the points of some linear subspace keep to one side of its origin."""
        for k, part in enumerate(fit.components):
            members = self.entries.take(np.flatnonzero(fit.members == k))
            if len(members) and part.dim:
                scores = regress(members, part.design, part.noise)[0].scores[:, :-1]
                if np.sum(scores.mean(axis=0) ** 2) > 0.6 * np.mean(scores**2):
                    return True
        return False

    def _filled(self, centred: bool) -> Entries:
        fit, entries = self._filling, self.entries
        assert fit is not None
        shift = self.frame.centre / self.frame.units * (not centred)
        designs = np.hstack([part.design for part in fit.components] + [shift[:, None]])
        # Sparse entries stay so: their estimates are written in a basis of the subspaces' sum.
        basis = np.linalg.qr(designs)[0] if entries.is_sparse else None
        values = np.empty((len(entries), entries.n_features if basis is None else basis.shape[1]))
        for k, part in enumerate(fit.components):
            rows = np.flatnonzero(fit.labels == k)
            scores = regress(entries.take(rows), part.design, part.noise)[0].scores
            values[rows] = scores @ (part.design.T if basis is None else part.design.T @ basis)
        if basis is not None:
            return Entries.of(values + shift @ basis)
        return Entries.of(np.where(entries.observed(), entries.values, values) + shift)

    def _cuts(self, rows: np.ndarray, count: int) -> Iterator[np.ndarray]:
        part, affine = self.entries.take(rows), self.settings.affine
        if not part.complete:
            one = start_from(part, np.zeros(len(rows), int), self.settings).components[0]
            scores = regress(part, one.design, one.noise)[0].scores[:, :-1]
            part = Entries.of(scores * np.sqrt(one.strengths)) if one.dim > 1 else part
        cloud = Cloud.of(part, affine, 12 + 6 * count)
        yield cut(cloud.graph("neighbours", 0 if affine else 6 * count), count, self.seed)
        if len(rows) > 20:
            yield cut(cloud.graph("cosines", 3 * count), count, self.seed)
        if not affine and 2 < cloud.points.shape[1] <= _NARROW < len(rows) / 4:
            yield anneal_complete(cloud.points, count, 50, np.random.default_rng(self.seed))
