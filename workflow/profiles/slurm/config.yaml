# ./run --profile workflow/profiles/slurm; docs/reproduce.md says what to adapt.
__use_yte__: true
__definitions__:
  - import os, subprocess
  - from treekernels.pipeline.runs import PROJECT
  # Without bin/sacct and bin/squeue, the run would wait for ever for a cancelled or preempted job.
  - os.environ["PATH"] = f"{PROJECT}/workflow/profiles/slurm/bin:{os.environ['PATH']}"

executor: slurm
jobs: 50
retries: 2  # each asks for more. In a rule, it would retry inside the same allocation
slurm-no-requeue: true  # or SLURM would also start a job again that the run has retried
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
