"""Views of the data: rescaled, reduced to principal components, softly whitened, at unit length."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, get_args

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from sketchssc._utils.matrices import dense
from sketchssc._utils.parallel import slices
from sketchssc.graph.neighbours import nearest_neighbours
from sketchssc.selection.images import ImageFeatures, image_shape
from sketchssc.selection.settings import Design, ImageScaling, Recipe, Scaling, Settings

_ENTRIES_AT_ONCE = 2**22
_MOST_FITTED = 8000  # Column statistics and principal axes come from this many rows at most.
_OVERSAMPLING = 16
_MOST_COMPARED = 3000  # Local whitening looks for neighbours among this many rows at most.


class Rescaling:
    """One of four maps of the entries, learnt from a sample of complete rows.

    raw: x - mean.
    standard: (x - mean) / standard deviation, clipped; for columns in different units.
    root: sign(x) sqrt|x|, with rows at unit length; for intensities, whose spread grows with size.
    linear: rows at unit length, which keeps every linear subspace.

    Counts (non-negative, and nearly all zero) become log(1 + x / median) times the inverse document
    frequency under every name, with rows at unit length. Sparse data stay sparse, and uncentred.
    """

    def __init__(self, sample: Any, scaling: Scaling, seed: int, settings: Settings) -> None:
        n_points, n_features = sample.shape
        self.scaling, self.largest = scaling, settings.largest_score
        self.sparse = sparse.issparse(sample)
        entries = sample.data if self.sparse else sample
        self.counts = _are_counts(sample)
        self.unit = float(max(entries.max(initial=0), -float(entries.min(initial=0)))) or 1.0
        self.mean, self.factors = np.zeros(n_features), np.ones(n_features)
        if self.counts:
            self.unit = float(np.median(entries[entries > 0]))
            self.factors = np.log((n_points + 1) / np.maximum((sample > 0).sum(axis=0), 1))
        elif scaling in ("raw", "standard"):
            spread = sample / np.float64(self.unit)
            if not self.sparse:
                self.mean = spread.mean(axis=0)
                spread -= self.mean
            deviations = np.sqrt((spread * spread).mean(axis=0))
            varies = deviations > 1e-12 * np.abs(self.mean) + 1e-150
            size = deviations if scaling == "standard" else deviations.max()
            self.factors = varies / np.where(varies, size, 1)
        self.hashing = None
        if n_features > settings.most_features:
            rng = np.random.default_rng(seed)
            signs = rng.choice(np.array([-1, 1], np.float32), n_features)
            places = (np.arange(n_features), rng.permutation(n_features) % settings.most_features)
            self.hashing = sparse.csr_array((signs, places))

    def __call__(self, X: Any) -> Any:
        """The rescaled rows, in single precision."""
        if self.sparse:
            return self._rows(sparse.csr_array(X))
        parts = slices(X.shape[0], _ENTRIES_AT_ONCE // X.shape[1])
        return np.vstack([self._rows(dense(X[part])) for part in parts])

    def _rows(self, X: Any) -> Any:
        X = X / np.float64(self.unit)
        entries = X.data if self.sparse else X
        centred = self.scaling in ("raw", "standard") and not self.counts
        if self.counts:
            np.log1p(np.maximum(entries, 0), out=entries)
        elif self.scaling == "root":
            np.copysign(np.sqrt(np.abs(entries)), entries, out=entries)
        elif centred and not self.sparse:
            entries -= self.mean
        if centred or self.counts:
            entries *= self.factors[X.indices] if self.sparse else self.factors
        if centred and self.scaling == "standard":
            np.clip(entries, -self.largest, self.largest, out=entries)
        X = (X if centred else _unit_rows(X)).astype(np.float32)
        return X if self.hashing is None else X @ self.hashing


@dataclass(frozen=True)
class Components:
    """The principal axes of rescaled data, about their mean unless the scaling is linear."""

    rescaling: Callable[[Any], Any]
    axes: np.ndarray
    centre: np.ndarray
    variances: np.ndarray

    @classmethod
    def fit(
        cls, X: Any, rescaling: Callable[[Any], Any], centred: bool, rank: int, seed: int
    ) -> tuple[Self, np.ndarray]:
        """The components, by randomised subspace iteration, and the scores of X."""
        sample = rescaling(X[:_MOST_FITTED])
        size = min(rank + _OVERSAMPLING, sample.shape[0])
        if sample.shape[1] <= 1.5 * size:
            span = np.eye(sample.shape[1], dtype=np.float32)
        else:
            probes = np.random.default_rng(seed).random((sample.shape[0], size), np.float32) - 0.5
            span = _orthonormal(sample.T @ _orthonormal(sample @ _orthonormal(sample.T @ probes)))
        scores = np.asarray(sample @ span, np.float64)
        centre = scores.mean(axis=0) * centred
        scores -= centre
        variances, turn = np.linalg.eigh(scores.T @ scores / len(scores))
        kept = np.argsort(-variances)[: np.clip(np.sum(variances > 1e-10 * variances[-1]), 1, rank)]
        turn, variances = turn[:, kept].astype(np.float32), np.maximum(variances[kept], 1e-30)
        centre = (centre @ turn).astype(np.float32)
        fitted = cls(rescaling, span @ turn, centre, variances.astype(np.float32))
        starts = range(_MOST_FITTED, X.shape[0], _MOST_FITTED)
        rest = [fitted.scores(X[start : start + _MOST_FITTED]) for start in starts]
        return fitted, np.vstack([np.asarray(scores, np.float32) @ turn, *rest])

    def scores(self, X: Any) -> np.ndarray:
        parts = slices(X.shape[0], _MOST_FITTED)
        return np.vstack([self.rescaling(X[part]) @ self.axes for part in parts]) - self.centre


@dataclass(frozen=True)
class View:
    """Unit points whose inner products say how alike two rows are.

    A principal component of variance e is divided by sqrt(e + t), where t is the variance of the
    last one whitened: strong directions become equal, and noise stays small. Local whitening then
    starts again with the principal components of the differences between neighbours. So it shrinks
    what varies within a cluster, such as lighting, and keeps what tells clusters apart.

    A centred view gains a constant coordinate, `lift`, as large as its strongest, so that in few
    dimensions the distance from the centre is not lost. A linear view takes x and -x for one point.
    """

    components: Components
    whitening: np.ndarray
    lift: float | None
    points: np.ndarray

    @classmethod
    def of(
        cls, recipe: Recipe, components: Components, scores: np.ndarray, count: int, near: int
    ) -> "View":
        """The view for `count` clusters. Local whitening looks at `near` neighbours, if any."""
        variances = components.variances[: _rank(recipe, count)]
        scores, directions = scores[:, : len(variances)], recipe.whitening * count

        def whitened(whitening: np.ndarray, scores: np.ndarray) -> "View":
            lift = None if recipe.scaling == "linear" else np.sqrt(max(variances @ whitening**2))
            return cls(components, whitening, lift, _embed(scores, whitening, lift))

        whitening = np.diag(_factors(variances, directions))
        if near and len(sample := scores[:_MOST_COMPARED]) > 1:
            columns = nearest_neighbours(whitened(whitening, sample).points, near, 1)[0]
            steps = (sample[:, None] - sample[columns]).reshape(-1, len(variances))
            energies, turn = np.linalg.eigh((steps.T @ steps).astype(float) / len(steps))
            energies = np.maximum(energies[::-1], max(1e-4 * energies[-1], 1e-12 * variances[0]))
            whitening = (turn[:, ::-1] * _factors(energies, directions)).astype(np.float32)
        return whitened(whitening, scores)

    @property
    def linear(self) -> bool:
        return self.lift is None

    def embed(self, X: Any) -> np.ndarray:
        """New complete rows as points of this view."""
        scores = self.components.scores(X)[:, : len(self.whitening)]
        return _embed(scores, self.whitening, self.lift)


class Views:
    """Makes views of the complete rows X, and finds the components of each scaling only once.

    The rows must be in random order, since the first ones serve as a sample.
    """

    def __init__(self, X: Any, seed: int, settings: Settings) -> None:
        filled = X.count_nonzero() if sparse.issparse(X) else np.count_nonzero(X)
        mostly_zero = filled < (1 - settings.sparse_share) * X.shape[0] * X.shape[1]
        self.X = sparse.csr_array(X) if mostly_zero else dense(X)
        self.seed, self.settings = seed, settings
        self._fitted: dict[Scaling, tuple[int, Components, np.ndarray]] = {}

    def __len__(self) -> int:
        return self.X.shape[0]

    @cached_property
    def image_shape(self) -> tuple[int, int] | None:
        return image_shape(self.X, self.settings.least_smoothness)

    @property
    def design(self) -> Design:
        """The candidates for this kind of data."""
        if self.image_shape:
            return self.settings.images
        return self.settings.counts if _are_counts(self.X) else self.settings.measurements

    def prepare(self, scaling: Scaling, recipes: Iterable[Recipe], count: int) -> None:
        """Find the components that these recipes of this scaling need for `count` clusters."""
        needed = max(_rank(recipe, count) for recipe in recipes if recipe.scaling == scaling)
        rank = min(needed, self.settings.most_directions)
        if scaling not in self._fitted or self._fitted[scaling][0] < rank:
            rescaling = self._rescaling(scaling)
            fitted = Components.fit(self.X, rescaling, scaling != "linear", rank, self.seed)
            self._fitted[scaling] = (rank, *fitted)

    def make(self, recipe: Recipe, count: int) -> View:
        """The view of a prepared recipe."""
        near = self.design.local_neighbours if recipe.local else 0
        return View.of(recipe, *self._fitted[recipe.scaling][1:], count, near)

    def _rescaling(self, scaling: Scaling) -> Callable[[Any], Any]:
        if scaling in get_args(ImageScaling) and self.image_shape:
            return ImageFeatures.fit(self.X, self.image_shape, scaling, self.settings)
        return Rescaling(self.X[:_MOST_FITTED], scaling, self.seed, self.settings)


def _are_counts(X: Any) -> bool:
    return bool(sparse.issparse(X) and X.data.min(initial=0) >= 0 and X.data.any())


def _orthonormal(columns: np.ndarray) -> np.ndarray:
    """A basis of the columns' span from their Gram matrix, several times faster than by QR."""
    wide = columns.astype(float)
    energies, turn = np.linalg.eigh(wide.T @ wide)
    turn /= np.sqrt(np.maximum(energies, 1e-12 * energies[-1] + 1e-60))
    return columns @ turn.astype(np.float32)


def _rank(recipe: Recipe, count: int) -> int:
    return max(recipe.rank, (recipe.whitening + 1) * count)


def _factors(variances: np.ndarray, directions: int) -> np.ndarray:
    """What to multiply each direction by, to whiten the first `directions`."""
    if not directions:
        return np.full_like(variances, variances[0] ** -0.5)
    return 1 / np.sqrt(variances + variances[min(directions, len(variances) - 1)])


def _embed(scores: np.ndarray, whitening: np.ndarray, lift: float | None) -> np.ndarray:
    points = scores @ whitening
    if lift is not None:
        points = np.column_stack([points, np.full(len(points), lift, np.float32)])
    return _unit_rows(points)


def _unit_rows(X: Any) -> Any:
    if sparse.issparse(X):
        return normalize(X, copy=False)
    X /= np.maximum(np.sqrt(np.einsum("ij,ij->i", X, X)), np.finfo(X.dtype).tiny)[:, None]
    return X
