"""Rows that are images: how they are recognised, and what their views are worth."""

import pickle

import numpy as np
import pytest
from scipy import ndimage, sparse
from sklearn.datasets import load_breast_cancer, load_digits

from sketchssc import AutoSubspaceClustering
from sketchssc.metrics import clustering_accuracy
from sketchssc.selection.images import ImageFeatures, gradient_histograms, image_shape
from sketchssc.selection.settings import Settings


def shape_of(X):
    return image_shape(X, Settings().least_smoothness)


def clouds(shape, blur, n=60):
    noise = np.random.default_rng(0).normal(size=(n, *shape))
    return ndimage.gaussian_filter(noise, blur, axes=(1, 2))


@pytest.fixture(scope="module")
def jittered():
    """Five digits, enlarged to 16 x 16 and placed at random in a frame of 20 x 22."""
    digits, rng = load_digits(n_class=5), np.random.default_rng(0)
    images = np.pad(ndimage.zoom(digits.images[:500], (1, 2, 2), order=1), ((0, 0), (2, 2), (3, 3)))
    X = np.array([np.roll(one, rng.integers(-2, 3, 2), (0, 1)).ravel() for one in images])
    y = digits.target[:500]
    return X[:400], y[:400], AutoSubspaceClustering(5, 0).fit(X[:400]), X[400:], y[400:]


@pytest.mark.parametrize("shape", [(16, 16), (12, 30), (55, 40), (7, 13), (112, 92)])
@pytest.mark.parametrize("blur", [0.7, 2])
def test_the_shape_is_found_at_any_scale_and_in_any_format(shape, blur):
    X = clouds(shape, blur).reshape(60, -1)
    assert shape_of(X) == shape_of(1e-200 * X) == shape_of(sparse.csr_array(X + 9)) == shape


def test_colours_beside_each_other_make_a_wider_image():
    grey = clouds((20, 24), 2)
    colours = grey[..., None] + 0.3 * clouds((20, 72), 2).reshape(60, 20, 24, 3)
    assert shape_of(colours.reshape(60, -1)) == (20, 72)


NO_IMAGES = {
    "noise": lambda rng: rng.normal(size=(50, 256)),
    "curves": lambda rng: rng.normal(size=(50, 240)).cumsum(axis=1),
    "shuffled pixels": lambda rng: rng.permutation(clouds((16, 16), 2).reshape(60, -1), axis=1),
    "a common factor": lambda rng: rng.normal(size=(50, 1)) + 0.1 * rng.normal(size=(50, 144)),
    "measurements": lambda rng: np.tile(load_breast_cancer().data, 4),
    "constant": lambda rng: np.ones((50, 64)),
    "one row": lambda rng: rng.random((1, 64)),
}


@pytest.mark.parametrize("kind", NO_IMAGES)
def test_other_data_are_no_images(kind):
    assert shape_of(NO_IMAGES[kind](np.random.default_rng(0))) is None


@pytest.mark.parametrize("direction", range(8))
def test_a_ramp_fills_the_bin_of_its_direction(direction):
    down, across = np.mgrid[:20, :20]
    angle = direction * np.pi / 4
    ramp = np.exp(0.02 * (np.cos(angle) * across + np.sin(angle) * down))
    squares = gradient_histograms(ramp[None], 4).mean(axis=(0, 2, 3)) ** 2
    expected = np.maximum(np.cos(np.arange(8) * np.pi / 4 - angle), 0) ** 4
    assert np.allclose(squares / squares.max(), expected, atol=0.01)


@pytest.mark.parametrize("scaling", ["edges", "outline", "detail"])
def test_features_ignore_brightness_and_contrast(scaling):
    X, features = clouds((40, 24), 2).reshape(60, -1), ImageFeatures((40, 24), scaling, Settings())
    assert np.allclose(features(X), features(1e30 * (X - 7)), atol=1e-4)
    assert np.isfinite(features(np.zeros((1, 960), np.uint8))).all()


@pytest.mark.parametrize("scaling", ["mirrored edges", "mirrored detail"])
@pytest.mark.parametrize("axis", [1, 2])
def test_the_mirror_is_that_of_the_mean_image(scaling, axis):
    images = clouds((20, 24), 2)
    images += 3 * (images[:1] + np.flip(images[:1], axis))
    features = ImageFeatures.fit(images.reshape(60, -1), (20, 24), scaling, Settings())
    same, other = (features(np.flip(images, one).reshape(60, -1)) for one in (axis, 3 - axis))
    assert np.allclose(features(images.reshape(60, -1)), same, atol=1e-5)
    assert not np.allclose(same, other, atol=1e-2)


@pytest.mark.filterwarnings("ignore::sketchssc.subspaces.NoSubspacesWarning")
def test_shifted_digits_need_their_pixels_in_order(jittered):
    X, y, model, *_ = jittered
    shuffled = AutoSubspaceClustering(5, 0).fit(np.random.default_rng(0).permutation(X, axis=1))
    assert model.choice_["image_shape"] == [20, 22] and "20 x 22 pixels" in model.summary()
    assert shuffled.choice_["image_shape"] is None
    assert clustering_accuracy(y, model.labels_) > 0.85
    assert clustering_accuracy(y, shuffled.labels_) < 0.6


def test_new_images_with_gaps_follow_their_neighbours(jittered):
    _, y, model, new, truth = jittered
    gapped = np.where(np.random.default_rng(0).random(new.shape) < 0.03, np.nan, new)
    labels = np.append(model.labels_, pickle.loads(pickle.dumps(model)).predict(gapped))
    assert clustering_accuracy(np.append(y, truth), labels) > 0.85
    assert np.array_equal(model.predict(sparse.csr_array(new)), model.predict(new))
