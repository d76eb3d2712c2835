"""Numbers as spreadsheets spell them."""

import math
import re
from collections.abc import Iterable
from itertools import islice

import numpy as np

MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "?"}
GROUPED = r"[+-]?([1-9]\d{0,2}(?P<gap>%s)\d{3}((?P=gap)\d{3})*|\d+|(?=.\d))(%s\d*)?([eE][+-]?\d+)?"
SPELLING = {
    "point": re.compile(GROUPED % (r"[,'\s]", r"\.")),
    "comma": re.compile(GROUPED % (r"[.'\s]", ",")),
}
TO_PYTHON = {
    "point": str.maketrans("", "", ",' \xa0\u202f"),
    "comma": str.maketrans(",", ".", ".' \xa0\u202f"),
}
MINUS = "\u2212"


def decimal_mark(cells: np.ndarray, delimiter: str = ",") -> str:
    """Say whether decimals follow a "point" or a "comma", from cells that allow one reading."""
    votes = {"point": 0, "comma": 0}
    doubtful = None
    for cell in islice((c for c in cells.flat if "," in c or "." in c), 20_000):
        fits = [mark for mark in votes if SPELLING[mark].fullmatch(cell.replace(MINUS, "-"))]
        if len(fits) == 1:
            votes[fits[0]] += 1
        elif fits and ("," in cell or delimiter == ";"):
            doubtful = cell
    if doubtful and not any(votes.values()):
        raise ValueError(
            f"{doubtful!r} may have a decimal mark or a thousands separator; "
            "give --decimal point or --decimal comma"
        )
    return max(votes, key=votes.__getitem__)


def parse_numbers(
    cells: np.ndarray, mark: str, missing: Iterable[str] = ()
) -> tuple[np.ndarray, np.ndarray]:
    """Return the cells' values (NaN if none), and which are words: not numbers, not missing."""
    extra = {text.lower() for text in missing}
    spelling, to_python = SPELLING[mark], TO_PYTHON[mark]

    def number(cell: str) -> float:
        if extra and cell.lower() in extra:
            return math.nan
        try:
            if "_" not in cell and (mark == "point" or "." not in cell):
                return float(cell)
        except ValueError:
            pass
        cell = cell.replace(MINUS, "-")
        return float(cell.translate(to_python)) if spelling.fullmatch(cell) else math.nan

    values = np.fromiter(map(number, cells.flat), float, cells.size).reshape(cells.shape)
    is_word = np.isnan(values)
    absent = MISSING | extra
    is_word[is_word] = [cell.lower() not in absent for cell in cells[is_word]]
    return values, is_word
