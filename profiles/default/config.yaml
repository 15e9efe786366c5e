# Snakemake applies this to every run, since it lies beside the Snakefile.

# One line for each job, from src/snakemake_logger_plugin_treekernels.
logger: treekernels

# All but `code`, which fires on a touched script. Each rule has its code's digest in `params`.
rerun-triggers: [mtime, params, input, software-env]
rerun-incomplete: true

# The default starts a solver for each choice of jobs, which costs more than it gains here.
scheduler: greedy

# The default's rate, over a minute. Each span starts timers, whose cost grows through a long run.
max-jobs-per-timespan: 6000/1m
