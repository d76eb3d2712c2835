"""Times work in a process of its own, so that its peak memory is its own."""

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import psutil

RESULTS = Path("data/benchmarks")


def in_new_process(function: Callable[..., Any], *args: Any) -> Any:
    """function(*args), in a process that has imported the rivals and done nothing more."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(
        ["benchmarks.rivals", "sketchssc.replication.real_data", "pandas"]
    )
    with ProcessPoolExecutor(1, context) as pool:
        return pool.submit(function, *args).result()


def measure(work: Callable[[], Any]) -> tuple[Any, float, float]:
    """The result, the best seconds of up to five runs within a second, and peak megabytes added."""
    before, times = psutil.Process().memory_info().rss, []
    while len(times) < 5 and sum(times) < 1:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
    return result, min(times), max(peak - before, 0) / 1e6
