# Snakemake applies this to every run. It finds it through the link `profiles` beside the Snakefile.

# The workflow stamps each finished file with its settings, inputs and code. Snakemake's own record
# would add only needless reruns: after a touched script, or of jobs that ended after a kill.
rerun-triggers: [mtime, software-env]
ignore-incomplete: true
# The workflow holds a lock of its own, which a killed run cannot leave behind.
nolock: true
