"""Runs a figure's notebook with papermill, and keeps the executed copy as a log.

python -m sketchssc.replication.notebook NOTEBOOK LOG SCALE [ABSENT_TABLE...]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any


def run_notebook(path: Path, log: Path, examples: bool = True, **parameters: Any) -> None:
    """Execute it in this environment's Python. Cells tagged "example" can be left out."""
    import nbformat
    import papermill
    from jupyter_client.kernelspec import KernelSpecManager
    from jupyter_client.manager import AsyncKernelManager

    notebook = nbformat.read(path, as_version=4)
    if not examples:
        notebook.cells = [c for c in notebook.cells if "example" not in c.metadata.get("tags", ())]
    with TemporaryDirectory() as sockets:

        class Manager(AsyncKernelManager):
            """Ignores the user's kernelspecs, and uses socket files, since ports can collide."""

            def __init__(self, **options: Any) -> None:
                own = KernelSpecManager(kernel_dirs=[])
                super().__init__(
                    **options, kernel_spec_manager=own, transport="ipc", ip=f"{sockets}/k"
                )

        papermill.execute_notebook(
            notebook,
            log,
            parameters,
            cwd=path.parent,
            progress_bar=False,
            request_save_on_cell_execute=False,
            kernel_manager_class=Manager,
            shutdown_kernel="immediate",
        )


if __name__ == "__main__":
    # jsonschema would spend seconds building this optional parser of addresses, which we never use.
    sys.modules["rfc3987_syntax"] = None  # type: ignore[assignment]
    source, executed, scale, *absent = sys.argv[1:]
    # Redrawing the published figures computes nothing, not even the lessons' examples.
    run_notebook(
        Path(source),
        Path(executed).absolute(),
        examples=scale != "paper",
        scale=scale,
        save=True,
        without=absent,
    )
