"""Label-free evidence on a fit: is it finished, and are the data a union of subspaces at all?"""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from scipy.spatial import KDTree
from scipy.special import digamma

from sketchssc._utils.matrices import unit_rows
from sketchssc.subspaces.component import ROUNDING, regress
from sketchssc.subspaces.entries import Entries
from sketchssc.subspaces.mixture import Fit

_COLOUR, _SPILL = 1.4, 1.3  # White residuals have less of each.
_STEEP = 4.0  # The fall of a spectrum that fades, from its second direction to its last.
THIN = 1e-4  # Subspaces with less thickness may be real, whatever their residuals.
_WIDE_GAP = 20.0  # A subspace whose last direction is this far above the noise plainly ends there.
_LIKE_NOISE = 3.0  # Variances within this factor may be one noise.
_UNLIKE, _FEW = 0.2, 0.6  # The mean deviation of the log noise, and the `flat_share`.
_ROWS, _COLUMNS = 400, 600  # The most that a test of the residuals looks at.


def sizes(fit: Fit) -> np.ndarray:
    return fit.shares[:, :-1].sum(axis=0)


def sharp(fit: Fit) -> np.ndarray:
    """For each cluster, whether its spectrum ends in a gap, and does not fade into the noise.

    The gap, from the last direction down to the largest that noise would show, must be wide, or
    else wider than the root of the fall from the first direction to the last.
    """
    result, n_features = [], fit.entries.n_features
    for part in fit.components:
        if not part.dim:
            result.append(part.affine and part.noise < 0.5)
            continue
        first, last = part.strengths[[0, -1]] + part.noise
        edge = part.noise * (1 + np.sqrt((n_features - part.dim) / np.mean(part.support))) ** 2
        edge *= max(part.spill, 1)
        # Among few directions, a modest gap is chance.
        roomy = n_features - part.dim >= max(4, part.dim / 2) and part.size >= 15
        modest = roomy and last / edge > np.sqrt(first / last) and part.spill < _SPILL
        result.append((last / edge > _WIDE_GAP or modest) and part.size > 2 * part.dim)
    return np.array(result)


def tight(fit: Fit) -> np.ndarray:
    """For each cluster, whether it is sharp and about as quiet as any that is."""
    gaps = sharp(fit)
    # On incomplete data, noise that is falling to zero takes long to get there.
    least = 1e-3 if fit.entries.counts.mean() < 16 else 1e-5
    noises = np.maximum(fit.mixture.noises[:-1], 100 * ROUNDING if fit.entries.complete else least)
    return gaps & (noises <= _LIKE_NOISE * noises[gaps].min(initial=np.inf))


def flat_share(fit: Fit, least_gap: float = 0) -> float:
    """The share of the points in clusters that are surely subspaces.

    A spectrum that falls steeply may end in a gap by chance. So a `sharp` cluster counts only if
    its gap is wider than the whole fall before it, or if it is `tight`. Its last direction
    must also be at least `least_gap` times as strong as its noise.
    """
    ends = [part.strengths[[0, -1]] if part.dim else np.zeros(2) for part in fit.components]
    first, last = np.transpose(ends) / np.maximum(fit.mixture.noises[:-1], ROUNDING)
    flat = (tight(fit) | sharp(fit) & (last**2 > first)) & (last >= least_gap)
    return float(sizes(fit) @ flat / max(sizes(fit).sum(), 1e-9))


def lumpy(fit: Fit) -> bool:
    """Whether complete rows form clusters of unlike noise, few of which are subspaces.

    Subspaces share one noise, even when it is too strong to leave a gap.
    """
    logs = np.log(np.maximum(fit.mixture.noises[fit.labels], ROUNDING))
    unlike = np.mean(np.abs(logs - np.median(logs))) > _UNLIKE
    return bool(fit.entries.complete and unlike and flat_share(fit) < _FEW)


def certainty(fit: Fit) -> float:
    """The mean probability of each row's likeliest component."""
    return float(fit.shares.max(axis=1).mean())


def exact(fit: Fit) -> bool:
    """Whether the subspaces hold their points up to rounding."""
    return bool(fit.mixture.noises[:-1].max() < 100 * ROUNDING)


def margin(fit: Fit) -> float:
    """By how many nats an entry the points prefer their own cluster: a harmonic mean over clusters.

    Any subspace that is cut in two pulls it towards zero.
    """
    if fit.n_clusters == 1:
        return 0.0
    ranked = np.sort(fit.log_joint[:, :-1], axis=1)
    leads = np.bincount(fit.labels, ranked[:, -1] - ranked[:, -2], fit.n_clusters)
    entries = np.bincount(fit.labels, fit.entries.counts, fit.n_clusters)
    return float(1 / np.mean(1 / np.clip(leads / np.maximum(entries, 1), 1e-6, 1e6)))


def thickness(fit: Fit) -> float:
    """The noise of the median point's cluster, as a share of a typical feature's variance."""
    variance = min(fit.mixture.scales[-1], fit.entries.typical_variance)
    return float(np.median(fit.mixture.noises[fit.labels]) / variance)


class Residuals(NamedTuple):
    """How far the residuals are from white noise.

    colour: the mean square of their inner products, over what it would be with uncorrelated
        features; so at most about 1 if they are white.
    roughness: how much those of neighbours differ, in the smoothest cluster: 1.4 for noise,
        and near 0 along a curve. Two standard errors are added, so that chance makes no curve.
    """

    colour: float
    roughness: float


_tested: WeakKeyDictionary[Fit, Residuals] = WeakKeyDictionary()


def residuals(fit: Fit) -> Residuals:
    """Test the residuals of a sample of the rows and features."""
    if fit not in _tested:
        _tested[fit] = _test_residuals(fit)
    return _tested[fit]


def _test_residuals(fit: Fit) -> Residuals:
    entries, members = fit.entries, fit.members
    rows = np.flatnonzero(members >= 0)
    rows = rows[:: 1 + len(rows) // _ROWS]
    columns = np.arange(0, entries.n_features, 1 + entries.n_features // _COLUMNS)
    pooled, owners, shares, ratios = [], [], [], []
    for k, component in enumerate(fit.components):
        part = entries.take(rows[members[rows] == k])
        if len(part) < 2 or component.noise < 100 * ROUNDING:
            continue
        scores = regress(part, component.design, component.noise)[0].scores
        values, observed = part.columns_of(columns)
        across = unit_rows(observed * (values - scores @ component.design[columns].T))
        pooled.append(across.astype(np.float32))
        owners.append(np.full(len(part), k))
        shares.append(1 - component.dim / entries.n_features)
        if (not component.affine) < component.dim <= 4 and len(part) >= 40:
            along = scores[:, :-1] if component.affine else unit_rows(scores[:, :-1])
            nearest = KDTree(along).query(along, k=2)[1][:, 1]
            steps = np.sum((across - across[nearest]) ** 2, axis=1)
            ratios.append(np.sqrt(steps.mean() + 2 * steps.std() / np.sqrt(len(steps))))
    if not pooled:
        return Residuals(0.0, np.sqrt(2))
    matrix, owner = np.vstack(pooled), np.concatenate(owners)
    products = np.square(matrix @ matrix.T)
    # Residuals of one cluster are tied together by its fit, so pairs from two are preferred.
    if len(pooled) > 1:
        mean = products.mean(where=owner[:, None] != owner)
    else:
        component = fit.components[owner[0]]
        mean = products.mean(where=~np.eye(len(owner), dtype=bool))
        mean -= 2 * (component.dim + component.affine) / component.size**2
    colour = np.mean(shares) * mean / (np.sum(np.mean(matrix**2, axis=0) ** 2) + 1e-30)
    return Residuals(float(colour), float(min(ratios, default=np.sqrt(2))))


def white(fit: Fit) -> bool:
    """Whether the residuals could be white noise, within each cluster and among them."""
    spill = np.median(np.array([part.spill for part in fit.components])[fit.labels])
    return exact(fit) or (spill < _SPILL and residuals(fit).colour < _COLOUR)


def fading(fit: Fit, fall: float = _STEEP) -> bool:
    """Whether most points are in clusters whose spectra fall steeply, and with no gap."""
    steep = []
    for part in fit.components:
        variances = part.strengths[1:] + part.noise  # The first direction may only be the mean.
        smooth = np.all(variances[:-1] < _WIDE_GAP * variances[1:])
        steep.append(part.dim > 2 and variances[0] > fall * variances[-1] and smooth)
    return bool(np.mean((np.array(steep) & ~sharp(fit))[fit.labels]) > 0.5)


def promising(fit: Fit) -> bool:
    """Whether the fit is thin, or else what it leaves could be noise or subspaces not yet found."""
    # Entries that are mostly zero, such as counts, carry no noise of their own.
    if fit.entries.mostly_zero:
        return thickness(fit) < 0.1 and not fading(fit)
    return thickness(fit) < THIN or (not fading(fit) and white(fit))


def independent_score(entries: Entries) -> float:
    """The log-likelihood of features that are independent, each with its own distribution.

    Each entropy is estimated from the spacings of the sorted values (Vasicek 1976).
    """
    columns = np.arange(0, entries.n_features, 1 + entries.n_features // 100)
    values, observed = entries.columns_of(columns)
    total = 0.0
    for column, seen in zip(values.T, observed.T, strict=True):
        ordered = np.sort(column[seen])
        if (count := len(ordered)) < 4:
            continue
        reach, places = max(round(np.sqrt(count) / 2), 1), np.arange(count)
        low, high = np.maximum(places - reach, 0), np.minimum(places + reach, count - 1)
        widths = ordered[high] - ordered[low]
        # A rounded value stands for the whole step to the next one.
        steps = np.diff(ordered)
        widths = np.maximum(widths, np.min(steps, where=steps > 0, initial=np.ptp(ordered)) + 1e-6)
        total -= np.sum(np.log(widths) - digamma(high - low) + digamma(count + 1))
    return total * entries.counts.sum() / max(observed.sum(), 1)
