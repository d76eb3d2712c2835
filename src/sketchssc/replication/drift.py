"""Fails if the quick tables have drifted from the same rows of the committed paper-scale tables.

python -m sketchssc.replication.drift
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from sketchssc.replication.config import load_experiments
from sketchssc.replication.results import Results

ROW_TOLERANCE, MEAN_TOLERANCE, ROWS_ALLOWED = 0.01, 0.02, 0.2


def differences(quick: pd.DataFrame, paper: pd.DataFrame, keys: list[str]) -> Iterator[str]:
    """What is wrong, for each method and measured column. docs/workflow.md gives the rule."""
    pairs = quick.merge(
        paper, "left", keys, suffixes=("", " paper"), indicator=True, validate="1:1"
    )
    if absent := np.count_nonzero(pairs["_merge"] != "both"):
        yield f"{absent} quick rows are not in the paper-scale table"
        return
    for column in quick.columns.drop(keys):
        if "seconds" in column:
            continue
        if column not in paper:
            yield f"the paper-scale table has no column {column}"
            continue
        for method, rows in pairs.groupby("method"):
            new, old = rows[column], rows[f"{column} paper"]
            changed = (new != old) & (new.notna() | old.notna())
            shifts = changed.astype(float)
            if pd.api.types.is_numeric_dtype(paper[column]):
                values = paper[column].astype(float).replace([np.inf, -np.inf], np.nan)
                spread = np.fmax(values.max() - values.min(), 1e-6 * np.fmax(values.abs().max(), 1))
                relative = (new.astype(float) - old.astype(float)) / spread
                shifts *= relative.fillna(1).clip(-1, 1)
            off = np.count_nonzero(shifts.abs() > ROW_TOLERANCE)
            if off > max(1, ROWS_ALLOWED * len(rows)) or (
                off > 1 and abs(shifts.mean()) > MEAN_TOLERANCE
            ):
                yield (
                    f"{column} of {method} differs in {off} of {len(rows)} rows, and its mean by "
                    f"{shifts.mean():+.1%} of its range"
                )


def check(root: Path) -> list[str]:
    """Compare every table that both scales have, and say what was compared."""
    config = yaml.safe_load((root / "config.yaml").read_bytes())
    quick, paper, problems = Results(root, "quick"), Results(root, "paper"), []
    for name, experiment in load_experiments(config, "paper").items():
        if not paper.has(name) or paper.table(name).attrs["settings"] != experiment.settings:
            problems.append(f"{name}: the paper-scale table is not what config.yaml asks for")
        elif quick.has(name):
            rows = quick.table(name)
            problems += [
                f"{name}: {d}" for d in differences(rows, paper.table(name), experiment.keys)
            ]
            print(f"{name}: compared {len(rows)} rows")
        elif experiment.data:
            print(f"{name}: not compared, for want of real data")
        else:
            problems.append(f"{name}: there is no quick table; run the workflow first")
    return problems


if __name__ == "__main__":
    sys.exit("\n".join(check(Path())) or None)
