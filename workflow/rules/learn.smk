rule train_model:
    input:
        needs("model"),
    output:
        directory(files["model"]),
    log:
        LOGS + "/train_model/{task}/{model}.log",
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
        LOGS + "/predict/{task}/{model}.log",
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
        LOGS + "/score_task/{task}.log",
    params:
        arguments=arguments("scores"),
    message:
        "Scoring {wildcards.task}"
    script:
        "../scripts/score_task.py"
