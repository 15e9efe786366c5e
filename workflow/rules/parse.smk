rule choose_parser:
    input:
        needs("choose_parser"),
    output:
        files["choose_parser"],
    log:
        "logs/choose_parser/{key}.log",
    localrule: True
    conda:
        "../envs/treekernels.yaml"
    params:
        step=step("choose_parser"),
    message:
        "Choosing a parser"
    script:
        "../scripts/run_stage.py"


rule read_dataset:
    input:
        needs("read_dataset"),
    output:
        files["read_dataset"],
    log:
        "logs/read_dataset/{key}.log",
    localrule: True
    conda:
        "../envs/treekernels.yaml"
    params:
        step=step("read_dataset"),
    message:
        "Reading {wildcards.key}"
    script:
        "../scripts/run_stage.py"


rule parse_dataset:
    input:
        needs("parse_dataset"),
    output:
        files["parse_dataset"],
    log:
        "logs/parse_dataset/{key}.log",
    conda:
        "../envs/treekernels.yaml"
    threads: asks("parse_dataset", "threads")
    resources:
        **memory_and_time("parse_dataset"),
    params:
        step=step("parse_dataset"),
    message:
        "Parsing {wildcards.key}"
    script:
        "../scripts/run_stage.py"


rule build_trees:
    input:
        needs("build_trees"),
    output:
        files["build_trees"],
    log:
        "logs/build_trees/{key}.log",
    localrule: True
    conda:
        "../envs/treekernels.yaml"
    params:
        step=step("build_trees"),
    message:
        "Building trees {wildcards.key}"
    script:
        "../scripts/run_stage.py"
