# ./run --profile workflow/profiles/slurm; docs/reproduce.md says what to adapt.
__use_yte__: true
__definitions__:
  - import subprocess

executor: slurm
jobs: 50
retries: 2  # each asks for more. In a rule, it would retry inside the same allocation
latency-wait: 60  # seconds for a shared file system to show a job's output

# Small jobs share a submission: so many models with their kernels, on so many cores.
group-components: {small: 6}
resources: {machine_cores: 2}
set-resource-scopes: {machine_cores: local}

slurm-jobname-prefix: treekernels  # by which a run finds the jobs of one that was killed
slurm-init-seconds-before-status-checks: 10
# squeue forgets an ended job after MinJobAge, but without accounting the plugin waits for ever.
?if subprocess.getstatusoutput("sacct --noheader --starttime=now")[0]:
  slurm-status-command: squeue

# default-resources:
#   slurm_account: my-account
#   slurm_partition: my-partition
