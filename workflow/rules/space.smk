rule read_corpus:
    input:
        needs("read_corpus"),
    output:
        temp(directory(files["read_corpus"])),
    log:
        "logs/read_corpus/{key}.log",
    conda:
        "../envs/treekernels.yaml"
    threads: asks("read_corpus", "threads")
    resources:
        **memory_and_time("read_corpus"),
    params:
        step=step("read_corpus"),
    message:
        "Reading {wildcards.key}"
    script:
        "../scripts/run_stage.py"


rule merge_corpus:
    input:
        needs("merge_corpus"),
    output:
        directory(files["merge_corpus"]),
    log:
        "logs/merge_corpus/{key}.log",
    conda:
        "../envs/treekernels.yaml"
    threads: asks("merge_corpus", "threads")
    resources:
        **memory_and_time("merge_corpus"),
    params:
        step=step("merge_corpus"),
    message:
        "Ranking the corpus's words"
    script:
        "../scripts/run_stage.py"


rule count_shard:
    input:
        needs("count_shard"),
    output:
        temp(directory(files["count_shard"])),
    log:
        "logs/count_shard/{key}.log",
    conda:
        "../envs/treekernels.yaml"
    threads: asks("count_shard", "threads")
    resources:
        **memory_and_time("count_shard"),
    params:
        step=step("count_shard"),
    message:
        "Counting {wildcards.key}"
    script:
        "../scripts/run_stage.py"


rule merge_counts:
    input:
        needs("merge_counts"),
    output:
        directory(files["merge_counts"]),
    log:
        "logs/merge_counts/{key}.log",
    conda:
        "../envs/treekernels.yaml"
    threads: asks("merge_counts", "threads")
    resources:
        **memory_and_time("merge_counts"),
    params:
        step=step("merge_counts"),
    message:
        "Adding up the counts"
    script:
        "../scripts/run_stage.py"


rule build_space:
    input:
        needs("build_space"),
    output:
        directory(files["build_space"]),
    log:
        "logs/build_space/{key}.log",
    conda:
        "../envs/treekernels.yaml"
    threads: asks("build_space", "threads")
    resources:
        **memory_and_time("build_space"),
    params:
        step=step("build_space"),
    message:
        "Building the word space"
    script:
        "../scripts/run_stage.py"


rule import_space:
    input:
        needs("import_space"),
    output:
        directory(files["import_space"]),
    log:
        "logs/import_space/{key}.log",
    conda:
        "../envs/treekernels.yaml"
    threads: asks("import_space", "threads")
    resources:
        **memory_and_time("import_space"),
    params:
        step=step("import_space"),
    message:
        "Reading the word vectors"
    script:
        "../scripts/run_stage.py"


rule score_space:
    input:
        needs("score_space"),
    output:
        files["score_space"],
    log:
        own_log("score_space.log"),
    localrule: True
    conda:
        "../envs/treekernels.yaml"
    params:
        step=step("score_space"),
    message:
        "Scoring the word space"
    script:
        "../scripts/run_stage.py"
