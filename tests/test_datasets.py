"""The loaders on files made here, and on the real sets where they are supplied."""

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from sketchssc.datasets import hopkins, rendered
from sketchssc.datasets.download import DamagedData, DataUnavailable
from sketchssc.datasets.yaleb import load_yaleb

ROW, COLUMN = np.indices((48, 42))
IMAGES = np.array([3 * ROW + COLUMN + 10 * k for k in range(6)], dtype=np.uint8)
COLUMNS = np.column_stack([image.ravel(order="F") for image in IMAGES])


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setenv("SKETCHSSC_OFFLINE", "1")


@pytest.fixture
def root(monkeypatch, tmp_path):
    monkeypatch.setenv("SKETCHSSC_DATA", str(tmp_path))
    monkeypatch.setenv("SKETCHSSC_CACHE", str(tmp_path / "cache"))
    return tmp_path


def write_columns(folder):
    savemat(folder / "YaleB_48_42.mat", {"DATA": COLUMNS, "labels": [1, 1, 1, 2, 2, 2]})
    return folder / "YaleB_48_42.mat"


def write_cube(folder):
    savemat(folder / "YaleBCrop025.mat", {"Y": np.dstack([COLUMNS[:, :3], COLUMNS[:, 3:]])})
    return folder / "YaleBCrop025.mat"


def write_folders(folder):
    for k, image in enumerate(IMAGES):
        name = "yaleB13" if k < 3 else "yaleB15"
        subject = folder / "CroppedYale" / name
        subject.mkdir(parents=True, exist_ok=True)
        file = subject / f"{name}_P00A+00{k}E+00.pgm"
        Image.fromarray(image.repeat(4, 0).repeat(4, 1)).save(file)
        Image.new("L", (640, 480)).save(subject / f"{name}_P00_Ambient.pgm")
        (subject / f"{name}_P00A-095E+00.pgm.bad").write_bytes(b"corrupt")
    return file


FORMS = pytest.mark.parametrize("write", [write_columns, write_cube, write_folders])


@FORMS
@pytest.mark.parametrize("subfolder", ["", "yaleb"])
def test_every_form_gives_the_same_layout(root, write, subfolder):
    (root / subfolder).mkdir(exist_ok=True)
    write(root / subfolder)
    faces = load_yaleb()
    assert faces.name == "Extended Yale B"
    assert faces.labels.tolist() == [0, 0, 0, 1, 1, 1]
    np.testing.assert_allclose(faces.X.reshape(-1, *faces.image_shape), IMAGES, atol=1)


@FORMS
@pytest.mark.parametrize("kept", [0, 10, 5000])
def test_a_truncated_file_is_named(root, write, kept):
    file = write(root)
    file.write_bytes(file.read_bytes()[:kept])
    with pytest.raises(DamagedData) as error:
        load_yaleb()
    assert file.name in str(error.value)


@pytest.mark.parametrize(
    "variables", [{"fea": COLUMNS}, {"DATA": COLUMNS}, {"DATA": COLUMNS.T, "labels": [1] * 6}]
)
def test_another_layout_is_refused(root, variables):
    savemat(root / "YaleB_48_42.mat", variables)
    with pytest.raises(DamagedData, match="48 x 42"):
        load_yaleb()


def test_hopkins_trajectories_and_an_incomplete_copy(root):
    tracks = np.arange(24.0).reshape(3, 4, 2)
    for name in hopkins.SOURCE.checksums:
        file = root / "hopkins155" / name
        file.parent.mkdir(parents=True)
        savemat(file, {"x": tracks, "s": [[2], [1], [1], [2]]})
    sequences = hopkins.load_hopkins()
    assert len({sequence.name for sequence in sequences}) == 155
    assert sequences[0].X[1].tolist() == [2, 10, 3, 11]
    assert sequences[0].labels.tolist() == [1, 0, 0, 1]
    file.write_bytes(b"not MATLAB")
    with pytest.raises(DamagedData, match=file.name):
        hopkins.load_hopkins()
    file.unlink()
    with pytest.raises(DamagedData, match="lacks 1 of"):
        hopkins.load_hopkins()


def supplied(load):
    try:
        return load()
    except DataUnavailable as error:
        pytest.skip(str(error))


def test_real_faces():
    counts = np.bincount(supplied(load_yaleb).labels)
    assert len(counts) == 38 and counts.min() >= 59 and counts.max() == 64


def test_real_motions():
    motions = [sequence.labels.max() + 1 for sequence in supplied(hopkins.load_hopkins)]
    assert (motions.count(2), motions.count(3)) == (120, 35)


def test_rendered_surfaces_repeat_and_lie_near_nine_dimensions():
    faces = rendered.render_faces()
    assert faces.name == "rendered surfaces"
    assert faces.X.shape == (38 * 64, 48 * 42)
    np.testing.assert_array_equal(faces.X, rendered.render_faces().X)
    energy = np.cumsum(np.linalg.svd(faces.X[faces.labels == 5], compute_uv=False) ** 2)
    assert energy[2] < 0.99 * energy[-1] < energy[8]


def test_a_wall_casts_a_shadow_as_long_as_it_is_high():
    depth = np.zeros((1, 48, 42))
    depth[:, :, 30:] = 10
    lit = rendered._visibility(depth, np.array([0, 1, 1]) / np.sqrt(2))[0, 5]
    assert np.flatnonzero(lit < 0.5).tolist() == list(range(21, 30))
