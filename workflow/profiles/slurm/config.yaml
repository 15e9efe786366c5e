# ./run --profile workflow/profiles/slurm; docs/cluster.md says what to adapt.
executor: slurm
jobs: 50
retries: 2  # each asks for more. In a rule, it would retry inside the same allocation
latency-wait: 60  # seconds for a shared file system to show a job's output

slurm-jobname-prefix: treekernels  # by which a run finds the jobs of one that was killed
slurm-status-command: squeue  # sacct never answers on a cluster without accounting
slurm-init-seconds-before-status-checks: 10

# default-resources:
#   slurm_account: my-account
#   slurm_partition: my-partition
