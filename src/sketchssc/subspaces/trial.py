"""One outcome of the search, and the verdicts on it."""

from typing import NamedTuple

import numpy as np

from sketchssc.subspaces import evidence
from sketchssc.subspaces.fit import Explanation
from sketchssc.subspaces.mixture import Fit
from sketchssc.subspaces.view import View

LEAST_GAIN = 0.1  # Nats a point, over one subspace and over independent features.
REAL_GAIN = 0.5  # A poor cut of crowded subspaces gains less.
_MOST, _ALL, _PLAIN_GAP = 0.75, 0.99, 10  # All points must be in subspaces, or most in clear ones.
_CLEAR = 0.5  # Thin subspaces with this margin count, although their residuals are coloured.
_SMOOTH, _ROUGH = 0.9, 1.2  # Clusters with less roughness bend; with more, they surely do not.


class Trial(NamedTuple):
    """A fit, the view that it was made in, and the kind of start that led to it."""

    explanation: Explanation
    view: View
    start: str

    @property
    def fit(self) -> Fit:
        return self.explanation.fit

    @property
    def score(self) -> float:
        return self.explanation.score

    @property
    def gain(self) -> float:
        """The nats a point by which it beats the best single subspace."""
        view = self.view
        single = max(v.explained(v.single).score for v in (view, view.other_kind))
        return (self.score - single) / len(view.entries)

    @property
    def thin(self) -> bool:
        """Whether the subspaces are thin, in a space with room for them to fade."""
        return evidence.thickness(self.fit) < evidence.THIN and self.fit.entries.n_features >= 16

    @property
    def promising(self) -> bool:
        return evidence.promising(self.fit) and not self.fits_ties

    @property
    def ordinary(self) -> bool:
        """Whether the clusters are real, and no subspaces, so that more effort would be wasted."""
        return not self.thin and evidence.lumpy(self.fit) and self.gain > REAL_GAIN

    @property
    def fits_ties(self) -> bool:
        """Whether equal values in discrete columns could explain the subspaces."""
        return self.view.ties.explain(self.fit)

    @property
    def fits_span(self) -> bool:
        """Whether the clusters are exact only because redundant features make all the data so."""
        fit = self.fit
        if fit.n_clusters == 1 or not evidence.exact(fit) or not evidence.exact(self.view.single):
            return False
        dims = [part.dim for part in fit.components]
        return bool(np.median(dims) >= self.view.single.components[0].dim)

    @property
    def sound(self) -> bool:
        """Whether the clusters are distinct, single subspaces in one white noise."""
        fit, moves = self.fit, self.view.moves
        if not (evidence.tight(fit).all() and evidence.white(fit)) or moves.duplicates(fit):
            return False
        dims = np.array([part.dim for part in fit.components])
        return bool(dims.min() == dims.max() or not moves.hides_two(fit, int(dims.argmax())))

    @property
    def wants_more_points(self) -> bool:
        """Whether more points could help: there are subspaces, or no ordinary clusters either."""
        gaps = evidence.sharp(self.fit).mean() > 0.3
        return bool((gaps and not self.ordinary) or self.gain < REAL_GAIN)

    def plain(self, finished: bool) -> bool:
        """Whether, if the subspaces are supported, no other kind of cluster need be considered."""
        if self.view.ties.may_explain(self.fit):
            return False
        # Ordinary clusters lie apart, so they are always likelier with offsets.
        linear = not self.view.settings.affine and self.fit.n_clusters > 1
        flat = evidence.flat_share(self.fit, _PLAIN_GAP) > _MOST
        flat |= evidence.flat_share(self.fit) > _ALL
        if self.thin or not (finished or linear or flat):
            return self.thin
        return evidence.exact(self.fit) or evidence.residuals(self.fit).roughness > _ROUGH

    def supported(self, finished: bool) -> bool:
        """Whether the data are a union of these subspaces, plus noise.

        A trial that `finished` the search is known to beat one subspace.
        """
        fit, size = self.fit, len(self.fit.entries)
        if self.fits_ties or self.fits_span or self.ordinary:
            return False
        least = LEAST_GAIN + 10 / size
        gaps = evidence.sizes(fit) @ evidence.sharp(fit) / max(evidence.sizes(fit).sum(), 1e-9)
        if evidence.exact(fit) and gaps > 0.7 and fit.strays.mean() < 0.7:
            return True
        if self.thin and evidence.margin(fit) > _CLEAR:
            return True
        if evidence.residuals(fit).roughness < _SMOOTH:
            return False
        if fit.n_clusters > 1 and not finished and self.gain < least:
            return False
        slim = np.median([part.dim for part in fit.components]) <= fit.entries.n_features / 4
        if not (evidence.white(fit) and (gaps > 0.7 or slim and not evidence.fading(fit))):
            return False
        return bool(fit.score > evidence.independent_score(fit.entries) + least * size)
