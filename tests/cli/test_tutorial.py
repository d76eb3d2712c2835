"""The tutorial runs, and its figure follows its parameters."""

import json
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

NOTEBOOK = Path(__file__).parents[2] / "notebooks" / "tutorial.ipynb"


@pytest.mark.parametrize(("changes", "clusters"), [({}, 4), ({"n_subspaces": 2, "missing": 0}, 2)])
def test_tutorial(changes, clusters, monkeypatch):
    plt.switch_backend("agg")
    monkeypatch.setattr(plt, "show", lambda: None)
    names = {}
    for cell in json.loads(NOTEBOOK.read_text(encoding="utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
        if "parameters" in cell["metadata"].get("tags", []):
            names.update(changes)
    plt.close(names["figure"])
    assert names["graph"].get_title() == f"{clusters} clusters"
