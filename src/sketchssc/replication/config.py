"""Reads config.yaml into checked experiments, and lists their tasks."""

import hashlib
import inspect
import json
import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from itertools import product
from types import ModuleType
from typing import Any, Literal, NamedTuple, get_origin

import numpy as np
from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt, TypeAdapter, ValidationError


class Plan(BaseModel, extra="forbid"):
    """One experiment's block in config.yaml."""

    grid: dict[str, Any] = Field(default_factory=dict)
    trials: dict[str, NonNegativeInt]
    shard_size: PositiveInt = 10**9


class Config(BaseModel, extra="forbid"):
    """The whole of config.yaml."""

    scale: Literal["quick", "paper"]
    quick: dict[str, Plan]
    paper: dict[str, Plan]


class Task(NamedTuple):
    """One method on one trial of one setting. `values` follow the order of the grid's axes."""

    method: str
    trial: int
    values: tuple[Any, ...]


@dataclass(frozen=True)
class Trial:
    """What an experiment's `run` is given besides its setting.

    `rng` makes the data and `seed` is for estimators. Both depend on the experiment, the setting
    and the number alone, so all methods, shards and scales see the same data.
    """

    method: str
    number: int
    rng: np.random.Generator
    seed: int
    rendered: bool = False


@dataclass(frozen=True)
class Experiment:
    """A module of `experiments` with its checked plan.

    Each axis is a column of the table. A sweep is a parameter that `run` takes as a whole list.
    """

    name: str
    module: ModuleType
    axes: dict[str, list[Any]]
    sweeps: dict[str, list[Any]]
    plan: Plan

    @property
    def data(self) -> str | None:
        """The real data that it needs: "faces" (Yale B, or else rendered), "yaleb" or "hopkins"."""
        return getattr(self.module, "DATA", None)

    @property
    def timed(self) -> bool:
        """Whether it measures time, and so needs the machine alone."""
        return getattr(self.module, "TIMED", False)

    @property
    def keys(self) -> list[str]:
        """The columns that identify a row."""
        return ["method", "trial", *self.axes, *getattr(self.module, "KEYS", ())]

    @property
    def settings(self) -> dict[str, Any]:
        """All of the plan that decides the table's rows."""
        return {"axes": self.axes, "sweeps": self.sweeps, "trials": self.plan.trials}

    def shards(self) -> list[list[Task]]:
        """All tasks, trial by trial, in runs of `shard_size`."""
        trials, size = self.plan.trials, self.plan.shard_size
        tasks = [
            Task(method, number, values)
            for number in range(max(trials.values(), default=0))
            for values in product(*self.axes.values())
            for method, count in trials.items()
            if number < count
        ]
        return [tasks[start : start + size] for start in range(0, len(tasks), size)]

    def trial(self, task: Task, rendered: bool) -> Trial:
        """The task's seeds."""
        setting = dict(zip(self.axes, task.values, strict=True))
        entropy = int(
            digest([getattr(self.module, "SEEDED_AS", self.name), setting, task.trial]), 16
        )
        return Trial(
            task.method, task.trial, np.random.default_rng(entropy), entropy % 2**31, rendered
        )


def digest(value: Any) -> str:
    """A hash of plain data that is the same on every machine."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def module_names(package: str) -> list[str]:
    """The public modules of `experiments`, `figures` or `claims`."""
    path = import_module(f"sketchssc.replication.{package}").__path__
    return [module.name for module in pkgutil.iter_modules(path) if module.name[0] != "_"]


def load_experiments(config: Mapping[str, Any], scale: str | None = None) -> dict[str, Experiment]:
    """The experiments that have trials at `scale`, by default the configuration's own."""
    checked = Config.model_validate(config)
    plans = getattr(checked, scale or checked.scale)
    experiments = {name: load_experiment(name, plan) for name, plan in plans.items()}
    return {name: found for name, found in experiments.items() if any(found.plan.trials.values())}


def load_experiment(name: str, plan: Plan) -> Experiment:
    """Check a plan against the signature of the experiment's `run`."""
    _require_among([name], module_names("experiments"), "experiment")
    module = import_module(f"sketchssc.replication.experiments.{name}")
    parameters = dict(list(inspect.signature(module.run, eval_str=True).parameters.items())[1:])
    _require_among(plan.trials, module.METHODS, f"method of {name}")
    _require_among(plan.grid, parameters, f"setting of {name}")
    axes: dict[str, list[Any]] = {}
    sweeps: dict[str, list[Any]] = {}
    for key, parameter in parameters.items():
        given = plan.grid.get(key, parameter.default)
        if given is parameter.empty:
            raise ValueError(f"config.yaml: the grid of {name} lacks {key}.")
        kind, swept = parameter.annotation, get_origin(parameter.annotation) is list
        try:
            values = TypeAdapter(kind if swept else list[kind]).validate_python(  # type: ignore[valid-type]
                given if isinstance(given, list | tuple) else [given]
            )
        except ValidationError as error:
            problem = error.errors()[0]
            raise ValueError(
                f"config.yaml: {key} of {name} cannot be {problem['input']!r}. {problem['msg']}."
            ) from None
        if not values or len(set(values)) < len(values):
            raise ValueError(f"config.yaml: {key} of {name} is empty or repeats a value.")
        (sweeps if swept else axes)[key] = values
    return Experiment(name, module, axes, sweeps, plan)


def _require_among(given: Any, known: Any, kind: str) -> None:
    for name in given:
        if name not in known:
            raise ValueError(f"config.yaml: {name!r} is no {kind}. There are: {', '.join(known)}.")
