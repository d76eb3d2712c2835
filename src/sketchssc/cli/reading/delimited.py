"""CSV, TSV and other delimited text."""

import csv
import io
import re
from argparse import Namespace
from collections import Counter
from pathlib import Path

import numpy as np

from sketchssc.cli.reading.header import split_header
from sketchssc.cli.reading.numbers import decimal_mark, parse_numbers
from sketchssc.cli.reading.table import Table, check_memory

BYTES_PER_CELL = 100
DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)

Records = list[tuple[int, list[str]]]  # the number of a line, and its cells


def read_delimited(path: Path, options: Namespace) -> Table:
    check_memory(6 * path.stat().st_size)
    text = _text(path, options.encoding)
    lines = io.StringIO(text).readlines()[options.skip_rows :]
    delimiter = options.delimiter or _sniff(lines)
    check_memory(BYTES_PER_CELL * text.count(delimiter))
    records, titles = _rectangle(_records(lines, delimiter, options.skip_rows), delimiter)
    notes = [f"skipped line {number} above the table" for number in titles]
    if any(map(SUMMARY.fullmatch, records[-1][1][:1])) and len(records) > 2:
        notes.append(f"skipped line {records[-1][0]}, a summary ({records.pop()[1][0]!r})")
    elif not text.endswith("\n"):
        _check_last_cell(records)

    cells = np.array([row for _, row in records], dtype=object)
    places = [f"line {number}" for number, _ in records]
    if options.samples_in == "columns":
        cells = cells.T
        places = [f"column {number + 1}" for number in range(len(cells))]
    mark = options.decimal or decimal_mark(cells, delimiter)
    values, is_word = parse_numbers(cells, mark, options.missing)
    header, start = split_header(cells, values, is_word, places, options)
    notes += [
        f"{place} holds the names" if row == header else f"skipped {place} above the data"
        for row, place in enumerate(places[:start])
    ]
    dialect = f"separated by {DELIMITERS.get(delimiter, repr(delimiter))}, with decimal {mark}s"
    return Table(
        values[start:],
        names=None if header is None else list(cells[header]),
        cells=dict(enumerate(cells[start:].T)),
        is_word=dict(enumerate(is_word[start:].T)),
        place=places[start:].__getitem__,
        notes=[dialect + (" and no header" if header is None else ""), *notes],
    )


def _text(path: Path, encoding: str) -> str:
    try:
        text = path.read_text(encoding=encoding).removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise ValueError(
            f"not text in this encoding ({error}); give --encoding, such as cp1252 or utf-16"
        ) from error
    if "\0" in text:
        raise ValueError("it has NUL bytes: it is damaged, or needs --encoding, such as utf-16-le")
    return text


def _sniff(lines: list[str]) -> str:
    """The delimiter of a few lines that are far enough down to be past any title."""
    filled = [line.strip(" \n") for line in lines[:60] if any(map(str.isdigit, line))]
    sample = "\n".join(line[:300] for line in filled[-10:])
    present = [delimiter for delimiter in DELIMITERS if delimiter in sample]
    if len(present) < 2:
        return present[0] if present else ","
    from clevercsv import Detector  # Takes a quarter of a second.

    dialect = Detector().detect(sample, delimiters=present)
    return dialect.delimiter if dialect and dialect.delimiter in DELIMITERS else ","


def _records(lines: list[str], delimiter: str, skipped: int) -> Records:
    if delimiter == " ":
        lines = [line.strip() for line in lines]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(skipped + reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        line = skipped + reader.line_num
        raise ValueError(f"line {line}: {error}; is a quote open, or --delimiter wrong?") from error
    records = [(number, row) for number, row in rows if any(row)]
    if not records:
        raise ValueError("it is empty" + (f" after --skip-rows {skipped}" if skipped else ""))
    return records


def _rectangle(records: Records, delimiter: str) -> tuple[Records, list[int]]:
    """Split off the titles and comments; every row that is left must be equally long."""
    widths = Counter(len(row) for _, row in reversed(records) if len(row) > 1)
    if not widths:
        raise ValueError("it has one column only; if that is wrong, give --delimiter")
    width = widths.most_common(1)[0][0]

    def is_comment(row: list[str]) -> bool:
        return row[0].startswith("#") and not any(map(_is_figure, row[1:][-1:]))

    def is_title(row: list[str], below: list[str]) -> bool:
        if not any(row[1:]):
            return not _is_figure(row[0]) and (len(row) != width or width > 2)
        if len(row) == width:
            return False
        # Several names right above numbers are a header that does not fit, not a title.
        figures = sum(map(_is_figure, row))
        over_data = 2 * sum(map(_is_figure, below)) >= width
        return row[0].startswith("#") or (2 * figures <= len(row) and not over_data)

    top = 0
    while top + 1 < len(records) and is_title(records[top][1], records[top + 1][1]):
        top += 1
    (first_line, first), *rest = records[top:]
    rest = [(number, row) for number, row in rest if len(row) == width or not is_comment(row)]
    if len(first) == width + 1 and not first[-1]:
        first = first[:-1]
    elif len(first) == width - 1 and not any(map(_is_figure, first)):
        # Either the rows end in a delimiter, or this is R's header with no cell above the ids.
        first = ["", *first] if any(row[-1] for _, row in rest) else [*first, ""]
    table = [(first_line, first), *rest]
    for number, row in table:
        if len(row) != width:
            if number == first_line:
                advice = "if it is a title, give --skip-rows; if not, check the quoting"
            elif number == table[-1][0] and len(row) < width:
                advice = "the file is truncated, or ends in a note that must go"
            else:
                advice = f"the table is ragged, or needs a --delimiter other than {delimiter!r}"
            raise ValueError(f"line {number} has {len(row)} cells and most have {width}: {advice}")
    return table, [number for number, _ in records[:top]]


def _is_figure(cell: str) -> bool:
    return re.fullmatch(r"[-+\u2212]?[.,]?\d[\d.,]*([eE][-+]?\d+)?", cell) is not None


def _check_last_cell(records: Records) -> None:
    """With no final line break, a cut can hide in the last number: it is then the shortest."""
    *others, last = (row[-1].lstrip("+-") for _, row in records)
    lengths = [len(cell) for cell in others if _is_figure(cell)]
    if len(lengths) >= max(len(others) - 1, 5) and len(last) < min(lengths):
        raise ValueError(
            f"line {records[-1][0]} looks truncated at {last!r}; "
            "if it is whole, end the file with a line break"
        )
