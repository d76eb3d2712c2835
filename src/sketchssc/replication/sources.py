"""Finds the source files that a module depends on, so that the workflow can watch them."""

import ast
from functools import cache
from pathlib import Path

_SOURCE = Path(__file__).parents[2]


def source_files(module: str) -> list[str]:
    """The module's file, and every file of this package that it imports, directly or not."""
    found: set[Path] = set()
    pending = [module]
    while pending:
        stem = _SOURCE.joinpath(*pending.pop().split("."))
        for path in (stem.with_suffix(".py"), stem / "__init__.py"):
            if path not in found and path.is_file():
                found.add(path)
                pending += _imports(path)
    return sorted(map(str, found))


@cache
def _imports(path: Path) -> list[str]:
    names: list[str] = []
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            package = path.relative_to(_SOURCE).parts[: -node.level] if node.level else ()
            base = ".".join([*package, *filter(None, [node.module])])
            names += [base, *(f"{base}.{alias.name}" for alias in node.names)]
    return [_exports().get(name, name) for name in names if name.startswith("sketchssc.")]


@cache
def _exports() -> dict[str, str]:
    """The module behind each name that `sketchssc` exports lazily."""
    stub = ast.parse((_SOURCE / "sketchssc" / "__init__.pyi").read_bytes())
    return {
        f"sketchssc.{node.names[0].name}": f"sketchssc.{node.module}"
        for node in stub.body
        if isinstance(node, ast.ImportFrom)
    }
