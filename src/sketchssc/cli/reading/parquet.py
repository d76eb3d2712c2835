"""Parquet tables."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import compute, parquet, types

from sketchssc.cli.reading.numbers import decimal_mark, parse_numbers
from sketchssc.cli.reading.table import Table, check_memory, spell


def read_parquet(path: Path, options: Namespace) -> Table:
    with parquet.ParquetFile(path) as file:
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        check_memory(24 * sum(g.column(j).num_values for g in groups for j in range(g.num_columns)))
        stored = file.read()
    if not stored.num_rows or not stored.num_columns:
        raise ValueError("it is empty")
    names, columns = zip(*_columns(stored), strict=True)
    table = Table(np.empty((stored.num_rows, len(names)), order="F"), names=list(names))
    for j, column in enumerate(columns):
        if types.is_floating(column.type) or types.is_decimal(column.type):
            table.values[:, j] = column.cast(pa.float64()).to_numpy()
        elif types.is_integer(column.type) or types.is_boolean(column.type):
            table.values[:, j] = column.cast(pa.float64(), safe=False).to_numpy()
            if np.fmax.reduce(abs(table.values[:, j])) >= 2**53:  # Long ids keep their digits.
                table.cells[j] = _text(column)
        else:
            cells = table.cells[j] = _text(column)
            mark = options.decimal or decimal_mark(cells)
            table.values[:, j], table.is_word[j] = parse_numbers(cells, mark, options.missing)
    return _transposed(table) if options.samples_in == "columns" else table


def _columns(stored: pa.Table) -> Iterator[tuple[str, pa.ChunkedArray]]:
    """Name and content of each column; a column of vectors gives one for each entry."""
    for name, column in zip(stored.column_names, stored.columns, strict=True):
        if not hasattr(column.type, "value_field"):
            yield name, column
            continue
        lengths = compute.list_value_length(column).unique().to_pylist()
        if len(lengths) != 1 or lengths[0] is None:
            raise ValueError(f"column {name!r} is ragged: its lists differ in length")
        for entry in range(lengths[0]):
            yield f"{name}_{entry}", compute.list_element(column, entry)


def _text(column: pa.ChunkedArray) -> np.ndarray:
    return np.array(["" if v is None else str(v).strip() for v in column.to_pylist()], dtype=object)


def _transposed(table: Table) -> Table:
    """Columns become samples, named by the header; text or an index names the features."""
    assert table.names is not None
    naming = [
        j
        for j, name in enumerate(table.names)
        if name.startswith("__index_level_") or (j in table.is_word and table.is_word[j].all())
    ]
    for j, is_word in table.is_word.items():
        if j not in naming and is_word.any():
            raise ValueError(f"column {table.names[j]!r} mixes text with numbers")
    if naming:
        names = spell(table.cells.get(naming[0], table.values[:, naming[0]]))
    else:
        names = [str(row + 1) for row in range(len(table.values))]
    ids = np.delete(np.array(table.names, dtype=object), naming)
    values = np.column_stack([np.full(len(ids), np.nan), np.delete(table.values, naming, 1).T])
    return Table(values, ["id", *names], cells={0: ids}, is_word={0: np.ones(len(ids), bool)})
