"""What the Snakemake workflow calls: its config, its plan and its file-to-file stages."""
