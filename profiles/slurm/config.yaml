executor: slurm
jobs: 200
rerun-incomplete: true
scheduler: greedy
latency-wait: 60
# What "every core" means to a job that measures time: at most the cores of one node.
max-threads: 2
default-resources:
  mem_mb: 4000
  runtime: 240
  # slurm_partition: your-partition
  # slurm_account: your-account
# Uncomment where the cluster keeps no accounting database:
# slurm-status-command: squeue
