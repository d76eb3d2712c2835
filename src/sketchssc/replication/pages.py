"""Writes the measured numbers into the README and docs, from the committed tables.

    python -m sketchssc.replication.pages [--check]

A page asks for a block with the lines <!-- generated: NAME --> and <!-- end -->.
"""

import re
import sys
from collections import Counter
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd

from sketchssc.replication.accuracy_tables import accuracy_blocks
from sketchssc.replication.config import module_names
from sketchssc.replication.results import Results
from sketchssc.replication.speed_tables import speed_blocks
from sketchssc.replication.subsets import SUBSETS, on_same_subsets
from sketchssc.replication.tables import read_metadata
from sketchssc.replication.verdicts import AUTHORS, Verdict, by_source, markdown_table, to_page

_BLOCK = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
# The paper's own experiments. Two shards run at once, but a timing runs alone.
_WALL_SHARE = {
    "fig5_top_left": 0.5,
    "fig5_top_right": 0.5,
    "fig6_left": 0.5,
    "fig5_time": 1,
    "fig6_time": 1,
}


def verdict_counts(verdicts: pd.DataFrame) -> str:
    parts = by_source(verdicts)
    rows = [
        [name, *(str(np.sum(parts[name].verdict == kind)) for kind in get_args(Verdict))]
        for name in AUTHORS
    ]
    table = markdown_table(["Claims of the", *map(str.capitalize, get_args(Verdict))], rows)
    own = f"{len(parts['Caveat'])} caveats and {len(parts['Ours'])} targets"
    return f"{table}\n\nOur own {own} stand apart from this tally."


def accuracy(results: Results) -> str:
    def error(rows: pd.DataFrame, method: str) -> str:
        return f"{1 - rows[rows.method == method].accuracy.mean():.2%}"

    def published(dataset: str, clusters: str) -> str:
        rows = results.table("published_tables").query(f"dataset == '{dataset}'")
        best = rows[rows.clusters == clusters].sort_values("error_percent").iloc[0]
        return f"{best.error_percent}% ({best.method})"

    both, motions, faces = (
        ["auto", "admm-2013"],
        results.table("hopkins"),
        results.table("yaleb_raw"),
    )
    rows = [["Hopkins 155", *(error(motions, m) for m in both), published("hopkins155", "all")]]
    for count in 2, 10, 38:  # Each line compares methods on the same subsets.
        part, total = faces[faces.subjects == count], SUBSETS.get(count, 1)
        run = part.groupby("method").size()
        name = f"Raw Yale B, {count} subjects"
        if run["auto"] == total:
            errors = [error(part, method) if run[method] == total else "" for method in both]
            rows.append([name, *errors, published("yaleb_raw", str(count))])
        if (shared := run[both].min()) < total:
            errors = [error(on_same_subsets(part, both), method) for method in both]
            rows.append([f"{name}, {shared} of the {total} subsets", *errors, ""])
    rows.append(["The same 38, after `IlluminationFilter`", error(part, "filtered"), "", ""])
    return markdown_table(["Error on", "Automatic", "2013 settings", "Published, tuned"], rows)


def controls(results: Results) -> str:
    columns = {
        "2013 iteration, α = 800": "method == 'admm-2013' and alpha == 800",
        "Exact lasso, α = 800": "method == 'lasso' and alpha == 800",
        "Whitened": "method == 'whitened' and alpha == 800",
        "α = 80,000": "method == 'lasso' and alpha == 80_000",
    }
    table = results.table("fig5_penalty").query("ambient_dim == 100_000 and rows == 20")
    rows = [
        [str(value), *(f"{part.query(query).accuracy.mean():.0%}" for query in columns.values())]
        for value, part in table.groupby("delta_prime")
    ]
    method = f"Mean accuracy over {table.trial.nunique()} trials, at d = 100,000 and ℓ = 20."
    return f"{markdown_table(['δ′', *columns], rows)}\n\n{method}"


def ablation(table: pd.DataFrame) -> str:
    """The points of accuracy that each variant loses, by benchmarks/ablation.py."""
    scores = 100 * table.pivot_table("accuracy", ["family", "set"], "variant", sort=False)
    rows = []
    for variant in scores.columns[2:]:
        losses = scores["graphs alone"] - scores[variant]
        others = {family: losses.drop(family).mean() for family in table.family.unique()}
        worst = min(others, key=others.__getitem__)
        figures = f"{losses.mean():z.1f}", f"{others[worst]:z.1f}, without {worst}"
        rows.append(
            [variant.capitalize(), *figures, f"{(losses > 1).sum()}, {(losses < -1).sum()}"]
        )
    return markdown_table(["Variant", "Loss", "Worst", "Sets a point worse, better"], rows)


def experiment_times(results: Results) -> str:
    rows, own = [], 0.0
    for name in filter(results.has, module_names("experiments")):
        metadata = read_metadata(results.path(name))
        seconds = sum((Counter(run["seconds"]) for run in metadata["runs"]), Counter())
        own += seconds["admm-2013"] * _WALL_SHARE.get(name, 0) / 60
        trials = ", ".join(
            f"{method} {n:,}" for method, n in metadata["settings"]["trials"].items()
        )
        rows.append(
            [f"`{name}`", trials, f"{len(results.table(name)):,}", f"{seconds.total() / 60:.1f}"]
        )
    table = markdown_table(["Experiment", "Trials a cell", "Rows", "Minutes"], rows)
    return f"{table}\n\nThe paper's own Figs. 5 and 6 come to **{own:.0f} minutes** on two cores."


def refreshed(root: Path) -> dict[Path, str]:
    """What each page should say."""
    results = Results(root, "paper")
    verdicts = results.verdicts()
    blocks = {
        "verdicts": verdict_counts(verdicts),
        "accuracy": accuracy(results),
        "controls": controls(results),
        "ablation": ablation(pd.read_parquet(root / "data" / "benchmarks" / "ablation.parquet")),
        "times": experiment_times(results),
        **speed_blocks(root / "data" / "benchmarks"),
        **accuracy_blocks(root / "data" / "benchmarks"),
    }
    pages = {
        path: _BLOCK.sub(lambda m: f"{m[1]}{blocks[m[2]]}\n{m[3]}", path.read_text("utf-8"))
        for path in [root / "README.md", *root.glob("docs/*.md")]
    }
    return pages | {root / "docs" / "verdicts.md": to_page(verdicts, "paper")}


if __name__ == "__main__":
    stale = {
        path: text for path, text in refreshed(Path()).items() if path.read_text("utf-8") != text
    }
    if stale and "--check" in sys.argv:
        sys.exit(f"Stale numbers in {', '.join(map(str, stale))}. Run: make numbers")
    for path, text in stale.items():
        path.write_text(text, "utf-8")
