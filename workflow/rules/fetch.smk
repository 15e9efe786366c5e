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
        # Untracked, as it takes `input`: it is only for the error.
        on_words=lambda wildcards, input: next(
            t for t in tasks.values() if t.encoders
        ).kind.row.on_words,
        code=code("fetch_encoder"),
    message:
        "Fetching the encoder {wildcards.key}"
    script:
        "../scripts/fetch_encoder.py"


rule fetch_parser:
    input:
        folder=given("folder"),
    output:
        record="resources/parsers/{key}.json",
    log:
        "logs/fetch_parser/{key}.log",
    benchmark:
        "logs/fetch_parser/{key}.benchmark.tsv"
    localrule: True
    conda:
        "../envs/treekernels.yaml"
    resources:
        **requests(),
    params:
        library=setting("library"),
        settings=setting("settings"),
        code=code("fetch_parser"),
    message:
        "Fetching the parser {wildcards.key}"
    script:
        "../scripts/fetch_parser.py"
