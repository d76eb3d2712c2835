"""`sketchssc replicate`, on a small workflow whose `snakemake` only records its arguments."""

import json
import sys

import pytest

from sketchssc.cli import main, replicate

COPIED = ["Snakefile", "config.yaml", "notebooks/a.ipynb", "data/results/paper/a.parquet"]
LEFT = ["data/results/paper/shards/a/0.parquet", "notebooks/.ipynb_checkpoints/a.ipynb", "Makefile"]


@pytest.fixture
def source(tmp_path, monkeypatch):
    for name in COPIED + LEFT:
        path = tmp_path / "installed" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("first release")
        path.chmod(0o444)
    monkeypatch.setattr(replicate, "workflow_source", lambda: tmp_path / "installed")
    return tmp_path / "installed"


def test_copies_are_writable_and_edits_survive_an_upgrade(source, tmp_path):
    folder = tmp_path / "work"
    assert replicate.copy_workflow(source, folder) == []
    assert all((folder / name).stat().st_mode & 0o200 for name in COPIED)
    assert not any((folder / name).exists() for name in LEFT)

    (folder / "config.yaml").write_text("mine")
    untouched = (folder / "notebooks/a.ipynb").stat()
    for name in ("Snakefile", "config.yaml"):
        (source / name).unlink()
        (source / name).write_text("second release")
    assert replicate.copy_workflow(source, folder) == ["config.yaml"]
    assert (folder / "config.yaml").read_text() == "mine"
    assert (folder / "Snakefile").read_text() == "second release"
    assert (folder / "notebooks/a.ipynb").stat().st_ino == untouched.st_ino


@pytest.mark.parametrize(
    ("given", "added"),
    [
        ([], ["--cores=all"]),
        (["--dry-run", "--config", "scale=paper"], ["--cores=all"]),
        (["--cores", "1"], []),
        (["-nc2"], []),
        (["-j", "4"], []),
    ],
)
def test_options_and_exit_status_pass_through(source, tmp_path, monkeypatch, given, added):
    monkeypatch.setattr(replicate, "NEEDS", {})
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    (tmp_path / "snakemake.py").write_text(
        "import json, sys; json.dump(sys.argv[1:], open('called', 'w')); sys.exit(7)"
    )
    assert main(["replicate", str(tmp_path / "work"), *given]) == 7
    assert json.loads((tmp_path / "work/called").read_text()) == added + given


def test_missing_extra_is_named(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "snakemake", None)
    assert main(["replicate", str(tmp_path / "work")]) == 1
    assert "sketchssc[workflow]" in capsys.readouterr().err
    assert not (tmp_path / "work").exists()
