rule learn_matrices:
    input:
        parses=made_by(rules.parse_dataset, "parses"),
        corpus=made_by(rules.merge_corpus, "corpus"),
        space=made_by(rules.build_space, "space"),
    output:
        matrices=directory("results/stages/matrices/{key}"),
    log:
        "logs/learn_matrices/{key}.log",
    benchmark:
        "logs/learn_matrices/{key}.benchmark.tsv"
    conda:
        "../envs/treekernels.yaml"
    resources:
        **requests(resources.learn_matrices),
    params:
        settings=setting("settings"),
        code=code("learn_matrices"),
    message:
        "Learning the matrices of composition"
    script:
        "../scripts/learn_matrices.py"


rule store_matrices:
    input:
        matrices=lambda _: output_of(rules.learn_matrices, plan.used("matrices")),
        record=SNAKEMAKE_RECORD,
    output:
        matrices=directory("<results>/full_additive"),
    log:
        "<logs>/store_matrices.log",
    benchmark:
        "<logs>/store_matrices.benchmark.tsv"
    localrule: True
    conda:
        "../envs/treekernels.yaml"
    resources:
        **requests(),
    params:
        code=code("store_matrices", lambda _: [plan.used("matrices")]),
    message:
        "Storing the matrices of composition"
    script:
        "../scripts/store_matrices.py"
