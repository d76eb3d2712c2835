import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from sketchssc import IlluminationFilter


@parametrize_with_checks([IlluminationFilter()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_keeps_the_texture_and_drops_the_lighting():
    first, second = np.random.default_rng(0).uniform(0.5, 1, (2, 24, 20))
    ramp = np.geomspace(0.2, 1, 20)
    X = np.array([first * ramp, first * ramp[::-1], second * ramp]).reshape(3, -1)
    before, after = np.corrcoef(X), np.corrcoef(IlluminationFilter((24, 20)).fit_transform(X))
    assert before[0, 1] < 0 < 0.8 < before[0, 2]
    assert after[0, 1] > 0.8 and abs(after[0, 2]) < 0.2


def test_brightness_and_type_have_no_effect_and_blank_images_stay_blank():
    X = np.random.default_rng(0).integers(0, 256, (3, 30), dtype=np.uint8)
    X[0], X[1] = 0, 200
    transform = IlluminationFilter((6, 5)).fit_transform
    assert np.allclose(transform(X), transform(X * 1e-8), atol=1e-8)
    assert np.abs(transform(X)[:2]).max() < 1e-8 < np.abs(transform(X)[2]).max()


@pytest.mark.parametrize(
    "options, value, message",
    [({"image_shape": (4, 4)}, 1, "not an image"), ({"blur": 0}, 1, "blur"), ({}, -1, "Negative")],
)
def test_bad_input_is_refused(options, value, message):
    with pytest.raises(ValueError, match=message):
        IlluminationFilter(**options).fit(np.full((2, 12), value))
