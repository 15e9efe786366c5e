rule choose_parser:
    output:
        files["parser"],
    log:
        "logs/choose_parser/{key}.log",
    conda:
        "../envs/treekernels.yaml"
    params:
        arguments=arguments("parser"),
    message:
        "Choosing a parser"
    script:
        "../scripts/choose_parser.py"


rule read_dataset:
    input:
        needs("dataset"),
    output:
        files["dataset"],
    log:
        "logs/read_dataset/{key}.log",
    conda:
        "../envs/treekernels.yaml"
    params:
        arguments=arguments("dataset"),
    message:
        "Reading {wildcards.key}"
    script:
        "../scripts/read_dataset.py"


rule parse_dataset:
    input:
        needs("parses"),
    output:
        files["parses"],
    log:
        "logs/parse_dataset/{key}.log",
    conda:
        "../envs/treekernels.yaml"
    params:
        arguments=arguments("parses"),
    message:
        "Parsing {wildcards.key}"
    script:
        "../scripts/parse_dataset.py"


rule build_trees:
    input:
        needs("trees"),
    output:
        files["trees"],
    log:
        "logs/build_trees/{key}.log",
    conda:
        "../envs/treekernels.yaml"
    params:
        arguments=arguments("trees"),
    message:
        "Building trees {wildcards.key}"
    script:
        "../scripts/build_trees.py"
