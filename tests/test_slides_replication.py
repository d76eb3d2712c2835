import numpy as np
import pandas as pd
import pytest
from scipy import stats

from sketchssc.datasets.synthetic import make_union_of_subspaces
from sketchssc.replication.claims import slides
from sketchssc.replication.experiments._attacks import (
    aimed_losses,
    choose_victim,
    pulling_noise,
    starving_noise,
)
from sketchssc.replication.experiments._scenes import Scene
from sketchssc.replication.experiments.lsssc_tolerance import largest_passing
from sketchssc.replication.exponents import exponent


def summary(X, clean):
    """Inner products within and across subspaces, of observed and of clean points."""
    return [X[0] @ X[0], X[0] @ X[1], X[0] @ X[-1], X[0] @ clean[1], X[0] @ clean[-1]]


@pytest.mark.parametrize("corruption", ["noise", "few lost", "most lost", "attack"])
def test_a_scene_has_the_distribution_of_the_literal_model(corruption):
    rng, ours, literal = np.random.default_rng(0), [], []
    lost = {"few lost": 4, "most lost": 15}.get(corruption, 0)
    for _ in range(200):
        scene = Scene(20, 2, 3, 2, rng)
        X, labels, _, clean = make_union_of_subspaces(
            20, 2, 3, 2, noise=float(corruption == "noise"), missing=lost / 20, random_state=rng
        )
        if corruption == "attack":
            points, victim = scene.lose_by_attack(4), choose_victim(clean, labels)
            X[[[victim.point], [victim.stranger]], aimed_losses(clean[list(victim)], 4)] = 0
        else:
            points = scene.lose_at_random(lost) if lost else scene.clean + scene.random_noise()
        ours.append(summary(points, scene.clean))
        literal.append(summary(np.nan_to_num(X), clean))
    assert stats.ks_2samp(np.round(ours, 9), np.round(literal, 9)).pvalue.min() > 1e-3


def test_attacks_keep_to_their_budget_and_do_their_harm():
    _, labels, _, clean = make_union_of_subspaces(300, 3, 9, 2, random_state=0)
    point, neighbour, stranger = victim = choose_victim(clean, labels)
    assert labels[point] == labels[neighbour] != labels[stranger]
    before = abs(clean @ clean[point])

    pull, starve = pulling_noise(clean, labels), starving_noise(clean, labels)
    assert np.linalg.norm([pull, starve], axis=2).max() == pytest.approx(1)
    X = clean + 0.1 * pull
    assert abs(X[point] @ X[stranger]) == pytest.approx(1.01 * before[stranger] + 0.2)
    X = clean + 0.1 * starve
    assert abs(X[point] @ X[neighbour]) == pytest.approx(0.9 * (before[neighbour] - 0.1))

    X = clean.copy()
    X[[[point], [stranger]], aimed_losses(clean[list(victim)], 90)] = 0
    assert (X == 0).sum(axis=1).max() == 90
    assert abs(X[point] @ X[stranger]) > abs(X[point] @ X[neighbour])


def test_bisection_reports_only_a_level_that_passed():
    assert 0.29 < largest_passing(lambda level: level < 0.3, 1e-3, 1) < 0.3
    assert largest_passing(lambda level: False, 1e-3, 1) == 0


def test_the_exponents_interval_covers_the_true_power():
    rng, dims, covered = np.random.default_rng(0), np.repeat([2, 4, 8, 16, 32], 6), []
    for _ in range(100):
        levels = dims**-0.5 * np.exp(rng.standard_normal(len(dims)) / dims)
        levels[-1] = 0
        fit = exponent(pd.DataFrame({"subspace_dim": dims, "tolerance": levels}))
        assert fit.value == pytest.approx(np.polyfit(np.log(dims[:-6]), np.log(levels[:-6]), 1)[0])
        covered.append(fit.low < -0.5 < fit.high)
    assert 0.88 <= np.mean(covered) < 1


def test_one_certified_failure_overturns_the_guarantee():
    table = pd.DataFrame({"projected": np.arange(10_000) < 1_000, "unprojected": False})
    table = table.assign(adversarial=True, detected=table["projected"])
    assert slides.soundness.rule(table).verdict == "replicated"
    assert slides.soundness.rule(table[:-1]).verdict == "partly"
    table.loc[0, "detected"] = False
    assert slides.soundness.rule(table).verdict == "not replicated"
