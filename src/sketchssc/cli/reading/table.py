"""What the readers hand on, and the limit on its size."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import psutil


@dataclass
class Table:
    """A file's cells, one row a sample, before features are told from ids and labels.

    `values` is dense, memory-mapped or sparse, with NaN for anything but a number. `cells`
    has the spelling of the columns that came as text, and `is_word` marks their cells that
    are neither numbers nor missing. `place` says where a row is in the file.
    """

    values: Any
    names: list[str] | None = None
    cells: dict[int, np.ndarray] = field(default_factory=dict)
    is_word: dict[int, np.ndarray] = field(default_factory=dict)
    place: Callable[[int], str] = lambda row: f"sample {row + 1}"
    notes: list[str] = field(default_factory=list)


@dataclass
class Samples:
    """The matrix to cluster, one row a sample, and what the file says about its rows."""

    X: Any
    names: list[str] | None = None
    ids: Sequence[str] | None = None
    labels: Sequence[str] | None = None
    notes: list[str] = field(default_factory=list)
    n_missing: int = 0


def check_memory(n_bytes: float, advice: str = "Save it as .npy, which is read in pieces.") -> None:
    free = psutil.virtual_memory().available
    if n_bytes > free:
        raise MemoryError(
            f"This needs about {n_bytes / 1e9:,.1f} GB and {free / 1e9:,.1f} GB are free. {advice}"
        )


def spell(values: np.ndarray) -> list[str]:
    """Ids or labels as text; whole numbers lose their decimal point, and NaN is empty."""
    return [
        "" if v != v else str(int(v) if isinstance(v, float) and v.is_integer() else v).strip()
        for v in values.ravel().tolist()
    ]
