import numpy as np
import pytest

from sketchssc.datasets.synthetic import make_union_of_subspaces
from sketchssc.search import make_tiles, strongest, tile_order


@pytest.mark.parametrize(("size", "dim"), [(5, 3), (100, 40), (2000, 4)])
def test_pruned_search_finds_what_a_full_product_does(size, dim):
    rng = np.random.default_rng(size)
    X = make_union_of_subspaces(dim, 3, size, 3, noise=0.01, random_state=rng).X
    X *= rng.uniform(0.9, 1, (len(X), 1))
    order = tile_order(X)
    assert np.array_equal(np.sort(order), np.arange(len(X)))
    X, own = X[order], rng.choice(len(X), 15, replace=False)
    scores, found = strongest(*make_tiles(X), X[own].astype(np.float32), own, 7, 0.0)
    products = np.abs(X[own] @ X.T)
    products[np.arange(len(own)), own] = 0
    np.testing.assert_allclose(np.sort(scores), np.sort(products)[:, -7:], atol=1e-6)
    np.testing.assert_allclose(scores, np.take_along_axis(products, found, axis=1), atol=1e-6)
