"""Where a text table's names end and its samples begin."""

import re
from argparse import Namespace

import numpy as np

from sketchssc.cli.reading.columns import ID_NAME

ASK = "give --header yes or --header no"


def split_header(
    cells: np.ndarray,
    values: np.ndarray,
    is_word: np.ndarray,
    places: list[str],
    options: Namespace,
) -> tuple[int | None, int]:
    """Return the row of names, or None, and the first row of samples."""
    if options.header == "no":
        return None, 0
    is_number = ~np.isnan(values)
    body = slice(min(len(cells) // 2, 5), None)
    numeric = is_number[body].sum(axis=0) > is_word[body].sum(axis=0)
    if not numeric.any():
        if len(cells) == 1:
            raise ValueError("it has a header and no samples")
        return 0, 1  # The columns' own checks say what is wrong with their cells.

    # Names, groups of names and units are all rows of words above the first number.
    has_number = is_number[:, numeric].any(axis=1)
    worded = np.flatnonzero(is_word[: has_number.argmax(), numeric].any(axis=1))
    if len(worded):
        header = max(worded, key=lambda row: len(set(cells[row]) - {""}))
        below = [row for row in worded if row > header]
        for row in below:
            if any(re.match(r"\W?\d", cell) for cell in cells[row, numeric]):
                return int(header), int(row)  # A sample with bad cells, to be refused as such.
        return int(header), int(worded[-1]) + 1
    if options.header == "yes" or _numbers_are_names(cells, values, is_word, numeric, places):
        return 0, 1
    return None, 0


def _numbers_are_names(
    cells: np.ndarray,
    values: np.ndarray,
    is_word: np.ndarray,
    numeric: np.ndarray,
    places: list[str],
) -> bool:
    """Judge a first row with numbers: 0, 1, 2, wavelengths or years may head the columns."""
    used = numeric & np.isfinite(values[0])
    first, others = values[0, used], values[1:1000, used]
    if not len(first) or len(others) < 2:
        return False

    def rare(found: np.ndarray) -> bool:
        return bool(found.mean() < 0.02)

    steps, other_steps = np.diff(first), np.diff(others, axis=1)
    counts = len(first) > 1 and first[0] in (0, 1) and (steps == 1).all()
    if counts and len(first) > 2 and rare((other_steps == 1).all(axis=1)):
        return True
    corner = cells[0, 0]
    if is_word[0, 0] and ID_NAME.search(corner) and corner not in cells[1:, 0]:
        return True
    if (stray := cells[0, numeric & is_word[0]]).size:
        raise ValueError(f"{places[0]} mixes numbers with text such as {stray[0]!r}; {ASK}")

    if np.allclose(first - others[0], others[0] - others[1], rtol=0.01, atol=0):
        return False  # The start of an even grid, which is often at round numbers.
    low, high = np.fmin.reduce(others), np.fmax.reduce(others)
    ordered = abs(np.sign(steps).sum()) == len(steps)
    others_ordered = abs(np.sign(other_steps).sum(axis=1)) == len(steps)
    whole = (first == first.round()).all() and len(set(first)) == len(first)
    column = values[1:, 0]
    ids_below = len(set(cells[1:, 0])) == len(column) and not (np.modf(column)[0] ** 2 > 0).any()
    if not corner and ids_below:
        reason = "has an empty cell above a column of ids"
    elif whole and rare((others == others.round()).all(axis=1)):
        reason = "alone has whole numbers"
    elif ordered and rare(others_ordered) and (len(first) >= 8 or (whole and len(first) >= 5)):
        reason = "alone has its numbers in order"
    elif (abs(first - (high + low) / 2) > 2 * (high - low)).all():
        reason = "has numbers far from all the others"
    else:
        return False
    raise ValueError(f"{places[0]} {reason}, so it may be a header or a sample; {ASK}")
