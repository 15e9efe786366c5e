from treekernels.report.published import PUBLISHED

SCORES = expand(rules.score_task.output.scores, task=tasks)
SPACE_SCORES = list(rules.score_space.output) if ratings else []
MATRICES = list(rules.store_matrices.output) if plan.used("matrices") else []
MODELS = of_all_models(rules.predict.output.model)
PREDICTIONS = of_all_models(rules.predict.output.predictions)
SCORE_PLOTS = expand(rules.score_task.output.plot, task=tasks)
WITH_CURVES = [name for name in tasks if tasks[name].curves]
CURVE_PLOTS = expand(rules.collect_curves.output.plot, task=WITH_CURVES)
ENCODER, ENCODER_FOLDER = next(iter(plan.encoders.values()), (None, None))
# The paper's best model of each task of single texts.
BEST = {name: max(scores, key=scores.get) for name, scores in PUBLISHED.items()}
EXPLAINED = [k for k, task in tasks.items() if BEST.get(k) in task.models and task.kind.width == 1]


rule list_fragments:
    input:
        model=rules.predict.output.model,
    output:
        page="<results>/{task}/fragments/{model}.html",
    log:
        "<logs>/list_fragments/{task}/{model}.log",
    benchmark:
        "<logs>/list_fragments/{task}/{model}.benchmark.tsv"
    localrule: True
    conda:
        "../envs/treekernels.yaml"
    resources:
        **requests(),
    params:
        top=4,
        min_rows=3,
        code=code("list_fragments", modules=["treekernels.trees.draw"]),
    message:
        "Listing the fragments of {wildcards.model} on {wildcards.task}"
    script:
        "../scripts/list_fragments.py"


rule write_report:
    input:
        scores=SCORES,
        space_scores=SPACE_SCORES,
        matrices=MATRICES,
        parser=output_of(rules.fetch_parser, plan.used("parser")),
        space=output_of(SPACE, plan.used("space")),
        encoder=output_of(rules.fetch_encoder, ENCODER),
        encoder_folder=lambda _: files_of(ENCODER_FOLDER),
        datasets=output_of(rules.read_dataset, [each.dataset for each in tasks.values()]),
        parses=output_of(rules.parse_dataset, next(iter(tasks.values())).parses),
        models=MODELS,
        predictions=PREDICTIONS,
        score_plots=SCORE_PLOTS,
        curve_plots=CURVE_PLOTS,
        fragments=[expand(rules.list_fragments.output, task=k, model=BEST[k]) for k in EXPLAINED],
    output:
        page=report("<results>/report.html", category="Summary"),
        tables=report("<results>/tables.txt", category="Summary"),
        provenance="<results>/provenance.json",
    log:
        "<logs>/write_report.log",
    benchmark:
        "<logs>/write_report.benchmark.tsv"
    localrule: True
    conda:
        "../envs/treekernels.yaml"
    resources:
        **requests(),
    params:
        without_test=[name for name in tasks if tasks[name].is_cross_validated],
        config=lambda _: config,
        encoders=list(plan.encoders),
        sha256=lambda _: plan.sha256,
        code=code("write_report", modules=["treekernels.trees.draw"]),
    message:
        "Writing the report"
    script:
        "../scripts/write_report.py"
