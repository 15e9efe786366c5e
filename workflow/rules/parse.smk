rule read_dataset:
    input:
        train=given("train"),
        test=given("test"),
        train_labels=given("train_labels"),
        test_labels=given("test_labels"),
    output:
        dataset="results/stages/datasets/{key}.json",
    log:
        "logs/read_dataset/{key}.log",
    benchmark:
        "logs/read_dataset/{key}.benchmark.tsv"
    localrule: True
    conda:
        "../envs/treekernels.yaml"
    resources:
        **requests(),
    params:
        inside_train=inside("train"),
        inside_test=inside("test"),
        inside_train_labels=inside("train_labels"),
        inside_test_labels=inside("test_labels"),
        subset=setting("subset"),
        layout=setting("layout"),
        shape=setting("shape"),
        code=code("read_dataset"),
    message:
        "Reading {wildcards.key}"
    script:
        "../scripts/read_dataset.py"


# A task's data set, or the corpus's sample.
rule parse_dataset:
    input:
        dataset=made_by(rules.read_dataset, "dataset"),
        sample=made_by(rules.sample_corpus, "sample"),
        parser=made_by(rules.fetch_parser, "parser"),
    output:
        parses="results/stages/parses/{key}.conllu",
    log:
        "logs/parse_dataset/{key}.log",
    benchmark:
        "logs/parse_dataset/{key}.benchmark.tsv"
    conda:
        "../envs/treekernels.yaml"
    threads: parsing_threads
    resources:
        **requests(resources.parse_dataset),
        gpu=gpus_to_parse,
    params:
        split_sentences=setting("split_sentences"),
        code=code("parse_dataset"),
    message:
        "Parsing {wildcards.key}"
    script:
        "../scripts/parse_dataset.py"


rule build_trees:
    input:
        dataset=made_by(rules.read_dataset, "dataset"),
        parses=made_by(rules.parse_dataset, "parses"),
    output:
        trees=directory("results/stages/trees/{key}"),
    log:
        "logs/build_trees/{key}.log",
    benchmark:
        "logs/build_trees/{key}.benchmark.tsv"
    localrule: True
    conda:
        "../envs/treekernels.yaml"
    resources:
        **requests(),
    params:
        form=setting("form"),
        collapsed=setting("collapsed"),
        split_sentences=setting("split_sentences"),
        code=code("build_trees"),
    message:
        "Building trees {wildcards.key}"
    script:
        "../scripts/build_trees.py"
