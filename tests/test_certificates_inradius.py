import itertools

import numpy as np
import pytest
from scipy.spatial import ConvexHull

from sketchssc.certificates import inradius


def on_sphere(count, dimension, seed):
    points = np.random.default_rng(seed).standard_normal((count, dimension))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def by_enumeration(points):
    """No hull: try every vertex v of the hyperplanes <point, v> = +-1 that at most one cuts off."""
    dimension = points.shape[1]
    signs = np.array(list(itertools.product([1.0, -1.0], repeat=dimension))).T
    subsets = points[list(itertools.combinations(range(len(points)), dimension))]
    subsets = subsets[np.abs(np.linalg.det(subsets)) > 1e-9]
    vertices = np.linalg.solve(subsets, signs).transpose(0, 2, 1).reshape(-1, dimension)
    allowed = (np.abs(vertices @ points.T) > 1 + 1e-9).sum(axis=1) <= 1
    return 1 / np.linalg.norm(vertices[allowed], axis=1).max()


@pytest.mark.parametrize("dimension", [2, 3, 4, 5])
@pytest.mark.parametrize("kind", ["sphere", "uneven", "twins", "lattice"])
def test_exact_value_matches_enumeration_and_the_bound_lies_below(dimension, kind):
    for seed in range(4):
        rng = np.random.default_rng(seed)
        points = on_sphere(dimension + 1 + 2 * seed, dimension, seed)
        if kind == "uneven":
            points *= rng.uniform(0.05, 1, (len(points), 1))
        elif kind == "twins":
            points = np.vstack([points, points[:1], -points[1:2], np.zeros(dimension)])
        elif kind == "lattice":
            extra = rng.integers(-1, 2, (5, dimension))
            points = np.vstack([np.eye(dimension), np.ones(dimension), extra])
        expected = by_enumeration(points)
        assert inradius(points) == (pytest.approx(expected, abs=1e-9), True)
        assert 0 < inradius(points, "bound").value <= expected + 1e-12


def test_many_points_match_a_new_hull_for_each():
    points = on_sphere(80, 3, 0)
    rests = (np.delete(points, index, axis=0) for index in range(len(points)))
    expected = min(-ConvexHull(np.vstack([rest, -rest])).equations[:, -1].max() for rest in rests)
    assert inradius(points).value == pytest.approx(expected, abs=1e-12)


def test_known_shapes():
    angles = np.pi * np.arange(7) / 7
    assert inradius(np.c_[np.cos(angles), np.sin(angles)]).value == pytest.approx(np.cos(np.pi / 7))
    assert inradius(np.vstack([np.eye(4), -np.eye(4)])).value == pytest.approx(0.5)
    assert inradius([[0, 3.0], [0, -2], [0, 1]]) == (pytest.approx(2), True)


@pytest.mark.parametrize(
    "points", [np.eye(3), [[1.0, 0], [1, 0], [0, 1]], [[1.0, 2]], np.zeros((3, 2)), np.eye(40)]
)
def test_zero_when_one_point_carries_a_dimension_alone(points):
    assert inradius(points) == (0, True)
    assert inradius(points, "bound").value < 1e-7


@pytest.mark.parametrize("scale", [1e-8, 1, 1e8])
def test_measured_within_the_span_at_any_scale(scale):
    points = on_sphere(12, 3, 1)
    frame = np.linalg.qr(on_sphere(50, 3, 2))[0]
    assert inradius(scale * points @ frame.T).value / scale == pytest.approx(by_enumeration(points))


@pytest.mark.parametrize("gap", [1e-15, 1e-12, 1e-9, 1e-6])
def test_near_twins_never_raise_the_radius(gap):
    points = on_sphere(8, 4, 3)
    twins = np.vstack([points, points[:5]])
    found = inradius(twins + gap * on_sphere(13, 4, 4))
    assert found.value <= by_enumeration(twins) + gap + 1e-9
    assert not found.exact or found.value >= by_enumeration(twins) - gap - 1e-9


def test_beyond_the_limit_there_is_a_bound_or_a_refusal():
    points = on_sphere(60, 12, 0)
    least = min(np.linalg.svd(np.delete(points, i, axis=0))[1][-1] for i in range(60))
    assert inradius(points) == (pytest.approx(least / np.sqrt(59)), False)
    with pytest.raises(ValueError, match="too costly"):
        inradius(points, "exact")


def test_bad_input():
    with pytest.raises(ValueError, match="NaN"):
        inradius([[1, np.nan], [0, 1]])
    with pytest.raises(ValueError, match="method must be"):
        inradius(np.eye(2), "hull")
