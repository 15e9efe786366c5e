rule count_corpus:
    input:
        needs("counts"),
    output:
        directory(files["counts"]),
    log:
        "logs/count_corpus/{key}.log",
    conda:
        "../envs/treekernels.yaml"
    params:
        arguments=arguments("counts"),
    message:
        "Counting the corpus"
    script:
        "../scripts/count_corpus.py"


rule build_space:
    input:
        needs("space"),
    output:
        directory(files["space"]),
    log:
        "logs/build_space/{key}.log",
    conda:
        "../envs/treekernels.yaml"
    params:
        arguments=arguments("space"),
    message:
        "Building the word space"
    script:
        "../scripts/build_space.py"


rule score_space:
    input:
        needs("space_scores"),
    output:
        files["space_scores"],
    log:
        own_log("score_space.log"),
    conda:
        "../envs/treekernels.yaml"
    params:
        arguments=arguments("space_scores"),
    message:
        "Scoring the word space"
    script:
        "../scripts/score_space.py"
