rule score_task:
    input:
        predictions=of_each_model(rules.predict.output.predictions),
        dataset=lambda wildcards: output_of(rules.read_dataset, task(wildcards).dataset),
        models=of_each_model(rules.predict.output.model),
    output:
        scores=report("<results>/{task}/scores.tsv", category="{task}"),
        training=report("<results>/{task}/training.txt", category="{task}"),
        plot=report("<results>/{task}/scores.svg", category="{task}"),
        comparisons=branch(
            config["tuning"]["select"],
            then=report("<results>/{task}/comparisons.tsv", category="{task}"),
        ),
    log:
        "<logs>/score_task/{task}.log",
    benchmark:
        "<logs>/score_task/{task}.benchmark.tsv"
    localrule: True
    conda:
        "../envs/treekernels.yaml"
    resources:
        **requests(),
    params:
        models=lambda wildcards: list(task(wildcards).models),
        metric=lambda wildcards: task(wildcards).metric,
        seed=config["seed"],
        published=lambda wildcards: task(wildcards).published,
        encoders=lambda wildcards: task(wildcards).encoders,
        trainings=lambda wildcards: {k: v.training for k, v in task(wildcards).specs.items()},
        baseline=lambda wildcards: bag_of_words(task(wildcards).kind),
        code=code("score_task"),
    message:
        "Scoring {wildcards.task}"
    script:
        "../scripts/score_task.py"


rule collect_curves:
    input:
        curves=lambda w: output_of(rules.trace_curve, list(task(w).curves.values())),
        scores=rules.score_task.output.scores,
        dataset=lambda wildcards: output_of(rules.read_dataset, task(wildcards).dataset),
    output:
        curves=report("<results>/{task}/curves.tsv", category="{task}"),
        plot=report("<results>/{task}/curves.svg", category="{task}"),
    log:
        "<logs>/collect_curves/{task}.log",
    benchmark:
        "<logs>/collect_curves/{task}.benchmark.tsv"
    localrule: True
    conda:
        "../envs/treekernels.yaml"
    resources:
        **requests(),
    params:
        models=lambda wildcards: list(task(wildcards).curves),
        code=code("collect_curves", lambda wildcards: task(wildcards).curves.values()),
    message:
        "Collecting the curves of {wildcards.task}"
    script:
        "../scripts/collect_curves.py"
