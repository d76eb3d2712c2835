"""Face-like surfaces rendered under 64 lights, for use where Extended Yale B cannot be had.

Without shadows a Lambertian surface's images span three dimensions. Attached shadows spread them
over about nine, and cast shadows and highlights add sparse errors, as they do in photographs.
"""

import numpy as np
from scipy.ndimage import gaussian_filter

from sketchssc.datasets.yaleb import HEIGHT, IMAGE_SHAPE, WIDTH, Faces

SUBJECTS, LIGHTS = 38, 64

# Each feature is a Gaussian bump, mirrored about the midline. Lengths are in pixels.
_FEATURES = np.array(
    [
        # row, distance from the midline, height, width, relief, darkening
        [7.0, 10.0, 1.5, 5.5, 1.2, 0.50],  # brows
        [13.0, 10.0, 3.5, 5.0, -3.0, 0.15],  # eye sockets
        [13.0, 10.0, 1.2, 2.4, 1.0, 0.70],  # eyes
        [19.0, 0.0, 6.0, 2.2, 3.0, 0.00],  # bridge of the nose
        [26.0, 0.0, 3.2, 3.0, 5.5, 0.00],  # tip of the nose
        [29.0, 3.0, 1.0, 1.4, 0.5, 0.50],  # nostrils
        [25.0, 12.0, 5.0, 4.5, 1.5, 0.00],  # cheeks
        [37.0, 0.0, 2.5, 6.0, 2.0, 0.25],  # lips
        [37.0, 0.0, 0.7, 6.5, -0.8, 0.45],  # the line between them
        [46.0, 0.0, 3.0, 6.0, 2.0, 0.00],  # chin
    ]
)


def render_faces() -> Faces:
    """38 surfaces under 64 lights, laid out like Extended Yale B. The same on every call."""
    random = np.random.default_rng(0)
    surfaces = [_surface(random) for _ in range(SUBJECTS)]
    depth, albedo = np.array(surfaces, dtype=np.float32).transpose(1, 0, 2, 3)
    down, right = np.gradient(depth, axis=(1, 2))
    normals = np.stack([-down, -right, np.ones_like(depth)], axis=-1)
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True)

    images = np.empty((SUBJECTS, LIGHTS, HEIGHT, WIDTH))
    for index, light in enumerate(_lights()):
        halfway = light + np.array([0, 0, 1])
        halfway /= np.linalg.norm(halfway)
        facing = np.maximum(normals @ light, 0)
        highlight = 0.25 * np.maximum(normals @ halfway, 0) ** 60 * (facing > 0)
        lit = _visibility(depth, light) * (albedo * facing + highlight)
        images[:, index] = 220 * (lit + 0.03 * albedo)
    images += random.standard_normal(images.shape)  # sensor noise of one grey level
    X = np.clip(images.round(), 0, 255).reshape(SUBJECTS * LIGHTS, -1)
    return Faces(X, np.repeat(np.arange(SUBJECTS), LIGHTS), IMAGE_SHAPE, "rendered surfaces")


def _surface(random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """One subject's depth towards the camera, and albedo."""
    row, column = np.indices(IMAGE_SHAPE)
    side = np.abs(column - (WIDTH - 1) / 2)
    half_height, half_width, bulge = np.array([40, 25, 22]) * random.uniform(0.93, 1.1, 3)
    inside = 1 - ((row - 20) / half_height) ** 2 - (side / half_width) ** 2
    depth = bulge * np.sqrt(np.logaddexp(0, 20 * inside) / 20)
    albedo = np.full(IMAGE_SHAPE, random.uniform(0.55, 0.9))
    for at_row, at_side, *sizes in _FEATURES:
        height, width, relief, darkening = np.array(sizes) * random.uniform(0.75, 1.25, 4)
        along = (row - at_row - random.normal(0, 0.7)) / height
        across = (side - at_side * random.uniform(0.9, 1.1)) / width
        bump = np.exp(-(along**2 + across**2) / 2)
        depth += relief * bump
        albedo *= 1 - darkening * bump
    depth += 3 * gaussian_filter(random.standard_normal(IMAGE_SHAPE), 2.5)
    albedo *= 1 + 0.15 * gaussian_filter(random.standard_normal(IMAGE_SHAPE), 1.0)
    return depth, albedo


def _lights() -> np.ndarray:
    """Unit vectors (down, right, towards the camera) on a spiral from frontal to just behind."""
    tilt = np.radians(np.linspace(0, 100, LIGHTS))
    turn = np.arange(LIGHTS) * np.pi * (3 - np.sqrt(5))
    return np.column_stack([np.sin(tilt) * np.sin(turn), np.sin(tilt) * np.cos(turn), np.cos(tilt)])


def _visibility(depth: np.ndarray, light: np.ndarray) -> np.ndarray:
    """1 where the ray to the light clears the surface, falling to 0 in a cast shadow."""
    overlap = np.zeros_like(depth)
    sideways = np.hypot(light[0], light[1])
    if sideways > 0:
        padded = np.pad(depth, [(0, 0), (WIDTH, WIDTH), (WIDTH, WIDTH)], constant_values=-np.inf)
        for distance in range(2, WIDTH):
            down, right = np.rint(light[:2] * distance / sideways).astype(int)
            rise = float(np.hypot(down, right) * light[2] / sideways)
            ahead = padded[:, WIDTH + down :, WIDTH + right :][:, :HEIGHT, :WIDTH]
            np.maximum(overlap, ahead - depth - rise, out=overlap)
    return np.clip(1 - overlap, 0, 1)
