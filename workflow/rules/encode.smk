rule fetch_encoder:
    input:
        needs("fetch_encoder"),
    output:
        directory(files["fetch_encoder"]),
    log:
        "logs/fetch_encoder/{key}.log",
    localrule: True
    conda:
        "../envs/treekernels.yaml"
    params:
        step=step("fetch_encoder"),
    message:
        "Fetching the encoder {wildcards.key}"
    script:
        "../scripts/run_stage.py"


rule encode_shard:
    input:
        needs("encode_shard"),
    output:
        temp(directory(files["encode_shard"])),
    log:
        "logs/encode_shard/{key}.log",
    conda:
        "../envs/treekernels.yaml"
    threads: asks("encode_shard", "threads")
    resources:
        **memory_and_time("encode_shard"),
    params:
        step=step("encode_shard"),
    message:
        "Encoding {wildcards.key}"
    script:
        "../scripts/run_stage.py"


rule merge_encodings:
    input:
        needs("merge_encodings"),
    output:
        directory(files["merge_encodings"]),
    log:
        "logs/merge_encodings/{key}.log",
    conda:
        "../envs/treekernels.yaml"
    threads: asks("merge_encodings", "threads")
    resources:
        **memory_and_time("merge_encodings"),
    params:
        step=step("merge_encodings"),
    message:
        "Merging the encodings {wildcards.key}"
    script:
        "../scripts/run_stage.py"
