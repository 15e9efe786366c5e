rule fetch_input:
    output:
        folder=directory("resources/inputs/{key}"),
    log:
        "logs/fetch_input/{key}.log",
    benchmark:
        "logs/fetch_input/{key}.benchmark.tsv"
    localrule: True
    conda:
        "../envs/treekernels.yaml"
    threads: lambda wildcards: 8 if stage(wildcards).unpack == "nltk" else 1
    resources:
        **requests(),
    params:
        name=setting("name"),
        sha256=setting("sha256"),
        unpack=setting("unpack"),
        # Snakemake does not track a parameter that takes `input`: any source gives the same file.
        sources=lambda wildcards, input: config["inputs"][stage(wildcards).name]["sources"],
        code=code("fetch_input"),
    message:
        "Fetching and unpacking {wildcards.key}"
    script:
        "../scripts/fetch_input.py"


# A copy, so that jobs need no network and the hub's later changes do not reach them.
rule fetch_encoder:
    output:
        encoder=directory("resources/encoders/{key}"),
    log:
        "logs/fetch_encoder/{key}.log",
    benchmark:
        "logs/fetch_encoder/{key}.benchmark.tsv"
    localrule: True
    conda:
        "../envs/treekernels.yaml"
    resources:
        **requests(),
    params:
        model=setting("model"),
        code=code("fetch_encoder"),
    message:
        "Fetching the encoder {wildcards.key}"
    script:
        "../scripts/fetch_encoder.py"


rule choose_parser:
    input:
        folders=given("folders"),
    output:
        choice="resources/parsers/{key}.json",
    log:
        "logs/choose_parser/{key}.log",
    benchmark:
        "logs/choose_parser/{key}.benchmark.tsv"
    localrule: True
    conda:
        "../envs/treekernels.yaml"
    resources:
        **requests(),
    params:
        candidates=setting("candidates"),
        code=code("choose_parser"),
    message:
        "Choosing a parser"
    script:
        "../scripts/choose_parser.py"
