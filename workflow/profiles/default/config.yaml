# Snakemake applies this to every run. It finds it through the link `profiles` beside the Snakefile.

# Each job's `stamp` covers its inputs and its code, so a touched script need not count.
rerun-triggers: [mtime, params, software-env]
rerun-incomplete: true
# The workflow holds a lock of its own, which a killed run cannot leave behind.
nolock: true
