"""Tries experiments and a figure without Snakemake, while they are being written.

python -m sketchssc.replication config.yaml EXPERIMENT... [--figure NAME]
"""

import argparse
from pathlib import Path

import yaml

from sketchssc.replication.config import Plan, load_experiment
from sketchssc.replication.results import Results
from sketchssc.replication.shards import run_tasks
from sketchssc.replication.tables import write_table

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("config", type=Path)
parser.add_argument("experiments", nargs="*")
parser.add_argument("--figure")
arguments = parser.parse_args()
results = Results(".", "quick")
for name in arguments.experiments:
    plan = Plan(**yaml.safe_load(arguments.config.read_bytes())["quick"][name])
    experiment = load_experiment(name, plan)
    frame, seconds = run_tasks(experiment, [t for shard in experiment.shards() for t in shard])
    write_table(frame, results.path(name), settings=experiment.settings, runs=[])
    print(name, len(frame), "rows; seconds:", {key: round(s, 1) for key, s in seconds.items()})
if arguments.figure:
    results.figure(arguments.figure, save=True)
    print(results.verdicts(arguments.figure).to_csv())
