import pickle
from fractions import Fraction
from itertools import combinations
from math import comb

import numpy as np
import pytest
from scipy.linalg import null_space, subspace_angles

from sketchssc.datasets.synthetic import make_nearby_subspaces
from sketchssc.geometry import (
    coherence,
    nearby_discrepancy,
    nearby_discrepancy_bound,
    principal_angle_distance,
    subspace_affinity,
)
from sketchssc.geometry import partial_coordinate_discrepancy as discrepancy
from sketchssc.replication.pairs import degenerate_bases, example_3


def rational_rank(matrix):
    rows, rank = [[Fraction(int(entry)) for entry in row] for row in matrix], 0
    while rows:
        row = rows.pop()
        pivot = next((j for j, entry in enumerate(row) if entry), None)
        if pivot is not None:
            rank += 1
            rows = [
                [a - b * other[pivot] / row[pivot] for a, b in zip(other, row, strict=True)]
                for other in rows
            ]
    return rank


def rational_discrepancy(first, second):
    """Definition 1 in exact arithmetic."""
    subsets = [list(rows) for rows in combinations(range(len(first)), first.shape[1] + 1)]
    parts = first, second, np.hstack([first, second])
    differing = sum(len({rational_rank(part[rows]) for part in parts}) > 1 for rows in subsets)
    return differing / len(subsets)


def test_example_1_is_exactly_four_sixths_and_a_plain_number():
    value = discrepancy([1, 1, 1, 1], [1, 1, -1, -1])
    assert value == 4 / 6 and isinstance(value, float) and f"{value:.2f}" == "0.67"
    assert value.exact and value.interval == (4 / 6, 4 / 6)


@pytest.mark.parametrize("seed", range(40))
def test_agrees_with_exact_arithmetic_in_any_basis_and_at_any_row_scales(seed):
    first, second = degenerate_bases(2, np.random.default_rng(seed))
    expected = rational_discrepancy(first, second)
    rng = np.random.default_rng(seed)
    dim = first.shape[1]
    mixed = first @ rng.standard_normal((dim, dim)), 1e9 * second @ rng.standard_normal((dim, dim))
    scales = 10.0 ** rng.uniform(-12, 12, (len(first), 1))
    assert discrepancy(first, second) == expected
    assert discrepancy(*mixed) == expected
    assert discrepancy(*(basis.astype(np.float32) for basis in mixed)) == expected
    assert discrepancy(np.linalg.qr(first)[0], np.linalg.qr(second)[0]) == expected
    assert discrepancy(scales * mixed[0], scales * mixed[1]) == expected
    assert discrepancy(scales * first, scales * second) == expected


@pytest.mark.parametrize("distance", [discrepancy, principal_angle_distance])
def test_metric_axioms(distance):
    for seed in range(60):
        a, b, c = degenerate_bases(3, np.random.default_rng(seed))
        same = rational_rank(np.hstack([a, b])) == a.shape[1]
        assert (distance(a, b) < 1e-12) == same
        assert distance(a, b) == pytest.approx(distance(b, a), abs=1e-12)
        assert distance(a, c) <= distance(a, b) + distance(b, c) + 1e-12


def test_formula_3_is_the_count_and_the_bound_holds():
    for ambient_dim, dim, delta_prime in [(12, 2, 1), (14, 5, 2), (8, 3, 4)]:
        bases = make_nearby_subspaces(ambient_dim, delta_prime, 2, dim, 1, random_state=0).bases
        formula = nearby_discrepancy(ambient_dim, dim, delta_prime)
        assert discrepancy(*bases) == formula
        assert formula <= nearby_discrepancy_bound(ambient_dim, dim, delta_prime)


def test_sampled_intervals_cover_the_truth():
    bases = make_nearby_subspaces(30, 2, 2, 3, 1, random_state=0).bases
    values = [
        discrepancy(*bases, max_subsets=0, n_draws=500, random_state=seed) for seed in range(200)
    ]
    truth = nearby_discrepancy(30, 3, 2)
    assert 0.9 <= np.mean([v.interval[0] <= truth <= v.interval[1] for v in values]) < 1
    assert np.mean(values) == pytest.approx(truth, abs=0.006)
    copy = pickle.loads(pickle.dumps(values[0]))
    assert (copy, copy.interval, copy.exact) == (values[0], values[0].interval, False)


@pytest.mark.parametrize(("ambient_dim", "dim"), [(10, 1), (10, 5), (12, 3), (10_000, 5)])
def test_example_3_is_counted_exactly_however_many_zero_rows(ambient_dim, dim):
    # Inclusion and exclusion over the pairs of rows (i, r + i) that a subset holds.
    count = sum(
        (-1) ** (j + 1) * comb(dim, j) * comb(ambient_dim - 2 * j, dim + 1 - 2 * j)
        for j in range(1, (dim + 1) // 2 + 1)
    )
    value = discrepancy(*example_3(ambient_dim, dim))
    assert value.exact and value == count / comb(ambient_dim, dim + 1)


def test_largest_dimensions():
    first, second = np.random.default_rng(0).standard_normal((2, 4, 4))
    assert discrepancy(first, second) == 0
    assert discrepancy(first[:, :3], second[:, :3]) == 1


def test_angles_agree_with_scipy_and_the_definitions():
    first, second = np.random.default_rng(0).standard_normal((2, 20, 3))
    angles = subspace_angles(first, second)
    literal = np.linalg.norm(null_space(first.T).T @ np.linalg.qr(second)[0], 2)
    assert principal_angle_distance(first, second) == pytest.approx(np.sin(angles.max()))
    assert principal_angle_distance(first, second) == pytest.approx(literal)
    assert principal_angle_distance([1, 0], [1, 1e-12]) == pytest.approx(1e-12, rel=1e-3, abs=0)
    assert subspace_affinity(first, second) == pytest.approx(np.mean(np.cos(angles) ** 2) ** 0.5)
    assert subspace_affinity(first, first[:, :1]) == pytest.approx(1)
    assert coherence(first) == pytest.approx(20 / 3 * np.diag(first @ np.linalg.pinv(first)).max())
    assert coherence(np.ones(8)) == pytest.approx(1)
    assert coherence(np.eye(8, 2)) == pytest.approx(4)


@pytest.mark.parametrize("distance", [discrepancy, principal_angle_distance])
@pytest.mark.parametrize(
    ("basis", "cause"),
    [
        (np.ones((4, 2)), "independent"),
        (np.zeros((4, 2)), "independent"),
        (np.eye(2, 4), "d x r"),
        (np.eye(5, 2), "one shape"),
        (np.full((4, 2), np.nan), "NaN"),
        (1j * np.eye(4, 2), "real"),
    ],
)
def test_bad_bases_are_refused(distance, basis, cause):
    with pytest.raises(ValueError, match=cause):
        distance(np.eye(4, 2), basis)
