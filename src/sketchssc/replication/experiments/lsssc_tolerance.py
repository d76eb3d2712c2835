"""The most noise, and the most missing entries, that are certified or survived, against d.

The inradius is its spectral lower bound at every d, since a change of method would bend the slopes.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np
from pydantic import PositiveInt

from sketchssc.certificates import Certifier
from sketchssc.replication.config import Trial
from sketchssc.replication.experiments import _slides
from sketchssc.replication.experiments._attacks import pulling_noise
from sketchssc.replication.experiments._scenes import Scene

METHODS = ("noise", "missing")
KEYS = ("source", "criterion")
_STEPS = 8


def run(
    trial: Trial,
    *,
    ambient_dim: PositiveInt,
    n_subspaces: PositiveInt,
    points_per_dim: PositiveInt,
    subspace_dim: PositiveInt,
) -> Iterator[dict[str, Any]]:
    scene = Scene(ambient_dim, subspace_dim, points_per_dim * subspace_dim, n_subspaces, trial.rng)
    certifier = Certifier(scene.clean, scene.labels, "bound")
    tolerances = _noise if trial.method == "noise" else _missing
    for source in ("random", "adversarial"):
        for criterion, tolerance in tolerances(scene, certifier, source).items():
            yield {"source": source, "criterion": criterion, "tolerance": tolerance}


def _noise(scene: Scene, certifier: Certifier, source: str) -> dict[str, float]:
    """Tolerances as norms."""
    noise = scene.random_noise() if source == "random" else pulling_noise(scene.clean, scene.labels)

    def corrupt(level: float) -> np.ndarray:
        return scene.clean + level * noise

    return _tolerances(corrupt, certifier, (1e-4, 0.5), (0.01, scene.ambient_dim**0.5))


def _missing(scene: Scene, certifier: Certifier, source: str) -> dict[str, float]:
    """Tolerances as fractions M / n. The search is over the odds, to resolve both ends."""
    size = scene.ambient_dim
    lose = scene.lose_at_random if source == "random" else scene.lose_by_attack

    def count(odds: float) -> int:
        return round(size * odds / (1 + odds))

    measured = (1, size) if source == "random" else (1e-3, 2)
    found = _tolerances(lambda odds: lose(count(odds)), certifier, (1 / size, 0.25), measured)
    return {criterion: count(odds) / size for criterion, odds in found.items()}


def _tolerances(
    corrupt: Callable[[float], np.ndarray],
    certifier: Certifier,
    certified: tuple[float, float],
    measured: tuple[float, float],
) -> dict[str, float]:
    """The level at which each criterion gives way, sought within the given ranges."""
    proofs = cache(lambda level: _slides.certify(certifier, corrupt(level)))

    def detected(level: float) -> bool:
        outcome = _slides.measure(corrupt(level), certifier.groups, alpha=_slides.JUST_ABOVE)
        return outcome["detected"]

    return {
        "unprojected": largest_passing(lambda level: proofs(level)["unprojected"], *certified),
        "projected": largest_passing(lambda level: proofs(level)["projected"], *certified),
        "detected": largest_passing(detected, *measured),
    }


def largest_passing(passes: Callable[[float], bool], low: float, high: float) -> float:
    """The largest level seen to pass in a geometric bisection, or 0 if none did."""
    best = 0.0
    for _ in range(_STEPS):
        middle = (low * high) ** 0.5
        if passes(middle):
            best = low = middle
        else:
            high = middle
    return best
