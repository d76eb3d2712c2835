"""Looks for a certified instance that fails, at the very ends of the certified intervals.

An instance is a corrupted matrix and a penalty. A trial draws small subspaces, corrupts them in
each way at `levels` random strengths, and closes in on both ends of the certified penalties.
"""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
from pydantic import PositiveInt

from sketchssc.certificates import Certifier
from sketchssc.datasets.synthetic import Sample, make_union_of_subspaces
from sketchssc.replication.config import Trial
from sketchssc.replication.experiments import _attacks, _slides

METHODS = _slides.METHODS
KEYS = ("level", "corruption", "step")
_CORRUPTIONS = ("random noise", "pulling", "starving", "random losses", "aimed losses")
_LARGEST = 1e5


def run(
    trial: Trial, *, ambient_dim: PositiveInt, levels: PositiveInt = 1
) -> Iterator[dict[str, Any]]:
    rng = trial.rng
    dims = rng.integers(1, 5, size=rng.integers(2, 4)).clip(max=ambient_dim)
    sizes = dims * rng.integers(3, 8, size=len(dims))
    sample = make_union_of_subspaces(
        ambient_dim, dims.tolist(), sizes.tolist(), noise=1, random_state=rng
    )
    certifier = Certifier(sample.clean, sample.labels)
    for level, corruption in product(range(levels), _CORRUPTIONS):
        X = _corrupt(
            sample, corruption, certifier.inradii.min() * 10 ** rng.uniform(-1.7, -0.4), rng
        )
        for step, (lam, proofs) in enumerate(_probes(certifier, X)):
            yield {
                "level": level,
                "corruption": corruption,
                "adversarial": not corruption.startswith("random"),
                "step": step,
                "lam": lam,
                **proofs,
                **_slides.measure(X, sample.labels, lam=lam),
            }


def _corrupt(sample: Sample, kind: str, noise: float, rng: np.random.Generator) -> np.ndarray:
    """A corruption of norm `noise`; for losses, of roughly that norm but at least one entry."""
    noisy, labels, _, clean = sample
    if kind == "random noise":
        return clean + noise * (noisy - clean)
    if kind == "pulling":
        return clean + noise * _attacks.pulling_noise(clean, labels)
    if kind == "starving":
        return clean + noise * _attacks.starving_noise(clean, labels)
    count, X = int(np.ceil(noise**2 * clean.shape[1] / 4)), clean.copy()
    if kind == "random losses":
        np.put_along_axis(X, rng.random(X.shape).argpartition(count - 1)[:, :count], 0, axis=1)
    else:
        victim = _attacks.choose_victim(clean, labels)
        columns = _attacks.aimed_losses(clean[list(victim)], count)
        X[[[victim.point], [victim.stranger]], columns] = 0
    return X


def _probes(certifier: Certifier, X: np.ndarray) -> Iterator[tuple[float, dict[str, bool]]]:
    """Penalties with their certificates: about the lower end, then bisecting for the upper one."""
    candidates = certifier.candidates(X)
    low = min(candidates.low if candidates else 1 / certifier.inradii.min(), _LARGEST / 100)
    high = min(max(candidates.high, 2 * low), _LARGEST)
    for lam in (high, low / 2, 1.001 * low):
        proofs = _slides.certify(certifier, X, lam)
        yield lam, proofs
    for _ in range(4 if any(proofs.values()) else 0):
        lam = (low * high) ** 0.5
        proofs = _slides.certify(certifier, X, lam)
        yield lam, proofs
        low, high = (lam, high) if any(proofs.values()) else (low, lam)
