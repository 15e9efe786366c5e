rule train_model:
    input:
        needs("train_model"),
    output:
        directory(files["train_model"]),
    log:
        "logs/train_model/{key}.log",
    conda:
        "../envs/treekernels.yaml"
    threads: asks("train_model", "threads")
    resources:
        **memory_and_time("train_model"),
    params:
        step=step("train_model"),
    message:
        "Training {wildcards.key}"
    script:
        "../scripts/run_stage.py"


rule store_model:
    input:
        needs("store_model"),
    output:
        directory(files["store_model"]),
    log:
        own_log("store_model/{task}/{model}.log"),
    localrule: True
    conda:
        "../envs/treekernels.yaml"
    params:
        step=step("store_model"),
    message:
        "Storing {wildcards.model} of {wildcards.task}"
    script:
        "../scripts/run_stage.py"


rule predict:
    input:
        needs("predict"),
    output:
        files["predict"],
    log:
        own_log("predict/{task}/{model}.log"),
    localrule: True
    conda:
        "../envs/treekernels.yaml"
    params:
        step=step("predict"),
    message:
        "Predicting {wildcards.task} with {wildcards.model}"
    script:
        "../scripts/run_stage.py"


rule score_task:
    input:
        needs("score_task"),
    output:
        files["score_task"],
    log:
        own_log("score_task/{task}.log"),
    localrule: True
    conda:
        "../envs/treekernels.yaml"
    params:
        step=step("score_task"),
    message:
        "Scoring {wildcards.task}"
    script:
        "../scripts/run_stage.py"
