rule train_model:
    input:
        needs("model"),
    output:
        directory(files["model"]),
    log:
        own_log("train_model/{task}/{model}.log"),
    conda:
        "../envs/treekernels.yaml"
    params:
        arguments=arguments("model"),
    message:
        "Training {wildcards.model} on {wildcards.task}"
    script:
        "../scripts/train_model.py"


rule predict:
    input:
        needs("predictions"),
    output:
        files["predictions"],
    log:
        own_log("predict/{task}/{model}.log"),
    conda:
        "../envs/treekernels.yaml"
    params:
        arguments=arguments("predictions"),
    message:
        "Predicting {wildcards.task} with {wildcards.model}"
    script:
        "../scripts/predict.py"


rule score_task:
    input:
        needs("scores"),
    output:
        files["scores"],
    log:
        own_log("score_task/{task}.log"),
    conda:
        "../envs/treekernels.yaml"
    params:
        arguments=arguments("scores"),
    message:
        "Scoring {wildcards.task}"
    script:
        "../scripts/score_task.py"
