"""What Snakemake lacks: names from digests, requests for resources, shard files, and recovery."""
