rule sample_corpus:
    input:
        needs("sample_corpus"),
    output:
        files["sample_corpus"],
    log:
        "logs/sample_corpus/{key}.log",
    conda:
        "../envs/treekernels.yaml"
    threads: asks("sample_corpus", "threads")
    resources:
        **memory_and_time("sample_corpus"),
    params:
        step=step("sample_corpus"),
    message:
        "Sampling the corpus"
    script:
        "../scripts/run_stage.py"


rule learn_matrices:
    input:
        needs("learn_matrices"),
    output:
        directory(files["learn_matrices"]),
    log:
        "logs/learn_matrices/{key}.log",
    conda:
        "../envs/treekernels.yaml"
    threads: asks("learn_matrices", "threads")
    resources:
        **memory_and_time("learn_matrices"),
    params:
        step=step("learn_matrices"),
    message:
        "Learning the matrices of FADD"
    script:
        "../scripts/run_stage.py"


rule store_matrices:
    input:
        needs("store_matrices"),
    output:
        directory(files["store_matrices"]),
    log:
        own_log("store_matrices.log"),
    localrule: True
    conda:
        "../envs/treekernels.yaml"
    params:
        step=step("store_matrices"),
    message:
        "Storing the matrices of FADD"
    script:
        "../scripts/run_stage.py"
