"""Equal values in a column put points exactly in a subspace, which says nothing of clusters."""

from functools import cached_property

import numpy as np
from scipy.stats import entropy

from sketchssc.subspaces.entries import Entries
from sketchssc.subspaces.mixture import Fit

_COLUMNS = 100  # About this many are looked at.
_COMMON = 0.1  # A value that holds this share of a column is a tie.
_PATTERNS = 12  # So many patterns of ties are few.
_INDEPENDENT = 0.8  # Patterns with this share of their columns' entropy are a matter of chance.
_NEARLY_ALL = 0.9


class Ties:
    """Where the rows have their column's commonest value, such as a zero, a bound or a code.

    A true union of coordinate subspaces has ties too, but in a few patterns that link the columns.
    """

    def __init__(self, entries: Entries) -> None:
        width = entries.n_features
        values, observed = entries.columns_of(np.arange(0, width, 1 + width // _COLUMNS))
        self.values = np.ma.masked_array(values, ~observed)
        self.tied: np.ndarray = np.zeros(values.shape, bool)
        for column, seen, ties in zip(values.T, observed.T, self.tied.T, strict=True):
            levels, counts = np.unique(column[seen], return_counts=True)
            if len(levels) > 1 and counts.max() > max(_COMMON * seen.sum(), 2):
                ties[:] = seen & (column == levels[counts.argmax()])

    @cached_property
    def _patterns(self) -> np.ndarray:
        """How many rows have each pattern, ascending."""
        return np.sort(np.unique(np.packbits(self.tied, axis=1), axis=0, return_counts=True)[1])

    def explain(self, fit: Fit) -> bool:
        """Whether the ties come in many patterns, and the subspaces fill most of the rest."""
        if self._patterns[-_PATTERNS:].sum() >= _NEARLY_ALL * len(self.tied):
            return False
        room = fit.entries.n_features * (1 - self._constant(fit).mean(axis=1))
        return bool(np.mean([part.dim for part in fit.components] > room / 2) > 0.5)

    def may_explain(self, fit: Fit) -> bool:
        """Whether the columns tie independently, and nearly every cluster is constant in one."""
        counts = self.tied.sum(axis=0)
        apart = entropy([counts, len(self.tied) - counts]).sum()
        if not apart or entropy(self._patterns) < _INDEPENDENT * apart:
            return False
        constant = self._constant(fit) & (np.ma.ptp(self.values, axis=0).filled(0) > 0)
        return bool(constant.any(axis=1)[fit.labels].mean() > _NEARLY_ALL)

    def _constant(self, fit: Fit) -> np.ndarray:
        """For each cluster and column, whether the members all have one value."""
        constant = np.ones((fit.n_clusters, self.tied.shape[1]), bool)
        for k in np.unique(fit.members[fit.members >= 0]):
            constant[k] = np.ma.ptp(self.values[fit.members == k], axis=0).filled(1) == 0
        return constant
