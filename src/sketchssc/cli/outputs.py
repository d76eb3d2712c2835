"""The tables that `sketchssc cluster` writes."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

TABLES = (".csv", ".tsv", ".parquet")
FORMULA = re.compile(r"[=@]|[-+](?![\d.]+$)")
Columns = list[tuple[str, Sequence[Any] | np.ndarray]]


def write_table(path: Path, columns: Columns) -> None:
    names, contents = zip(*columns, strict=True)
    if path.suffix.lower() == ".parquet":
        import pyarrow as pa
        from pyarrow import parquet

        parquet.write_table(pa.table(list(map(pa.array, contents)), names=names), path)
        return
    with path.open("w", newline="", encoding="utf-8") as file:
        delimiter = "\t" if path.suffix.lower() == ".tsv" else ","
        writer = csv.writer(file, delimiter=delimiter, lineterminator="\n")
        writer.writerow(map(_inert, names))
        writer.writerows(map(_inert, row) for row in zip(*contents, strict=True))


def _inert(cell: Any) -> Any:
    """Keep a spreadsheet from running text as a formula; NaN becomes an empty cell."""
    if isinstance(cell, str):
        return "'" + cell if FORMULA.match(cell.lstrip()) else cell
    return "" if cell != cell else cell
