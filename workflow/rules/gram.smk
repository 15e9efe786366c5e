rule compute_shard:
    input:
        needs("shard"),
    output:
        temp(directory(files["shard"])),
    log:
        "logs/compute_shard/{key}.log",
    conda:
        "../envs/treekernels.yaml"
    threads: config["gram"]["threads"]
    params:
        arguments=arguments("shard"),
    message:
        "Computing shard {wildcards.key}"
    script:
        "../scripts/compute_shard.py"


rule merge_shards:
    input:
        needs("gram"),
    output:
        directory(files["gram"]),
    log:
        "logs/merge_shards/{key}.log",
    conda:
        "../envs/treekernels.yaml"
    params:
        arguments=arguments("gram"),
    message:
        "Merging {wildcards.key}"
    script:
        "../scripts/merge_shards.py"


rule compare_pairs:
    input:
        needs("pairs"),
    output:
        directory(files["pairs"]),
    log:
        "logs/compare_pairs/{key}.log",
    conda:
        "../envs/treekernels.yaml"
    params:
        arguments=arguments("pairs"),
    message:
        "Comparing pairs {wildcards.key}"
    script:
        "../scripts/compare_pairs.py"


rule compare_bags:
    input:
        needs("bow"),
    output:
        directory(files["bow"]),
    log:
        "logs/compare_bags/{key}.log",
    conda:
        "../envs/treekernels.yaml"
    params:
        arguments=arguments("bow"),
    message:
        "Comparing bags of words {wildcards.key}"
    script:
        "../scripts/compare_bags.py"
