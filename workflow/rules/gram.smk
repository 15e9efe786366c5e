rule compute_shard:
    input:
        needs("compute_shard"),
    output:
        temp(directory(files["compute_shard"])),
    log:
        "logs/compute_shard/{key}.log",
    conda:
        "../envs/treekernels.yaml"
    threads: asks("compute_shard", "threads")
    resources:
        **memory_and_time("compute_shard"),
    params:
        step=step("compute_shard"),
    message:
        "Computing shard {wildcards.key}"
    script:
        "../scripts/run_stage.py"


rule merge_shards:
    input:
        needs("merge_shards"),
    output:
        directory(files["merge_shards"]),
    log:
        "logs/merge_shards/{key}.log",
    conda:
        "../envs/treekernels.yaml"
    threads: asks("merge_shards", "threads")
    resources:
        **memory_and_time("merge_shards"),
    params:
        step=step("merge_shards"),
    message:
        "Merging {wildcards.key}"
    script:
        "../scripts/run_stage.py"


rule compare_pairs:
    input:
        needs("compare_pairs"),
    output:
        directory(files["compare_pairs"]),
    log:
        "logs/compare_pairs/{key}.log",
    localrule: True
    conda:
        "../envs/treekernels.yaml"
    params:
        step=step("compare_pairs"),
    message:
        "Comparing pairs {wildcards.key}"
    script:
        "../scripts/run_stage.py"


rule compare_bags:
    input:
        needs("compare_bags"),
    output:
        directory(files["compare_bags"]),
    log:
        "logs/compare_bags/{key}.log",
    conda:
        "../envs/treekernels.yaml"
    threads: asks("compare_bags", "threads")
    resources:
        **memory_and_time("compare_bags"),
    params:
        step=step("compare_bags"),
    message:
        "Comparing bags of words {wildcards.key}"
    script:
        "../scripts/run_stage.py"


rule compare_texts:
    input:
        needs("compare_texts"),
    output:
        directory(files["compare_texts"]),
    log:
        "logs/compare_texts/{key}.log",
    conda:
        "../envs/treekernels.yaml"
    threads: asks("compare_texts", "threads")
    resources:
        **memory_and_time("compare_texts"),
    params:
        step=step("compare_texts"),
    message:
        "Comparing texts {wildcards.key}"
    script:
        "../scripts/run_stage.py"
