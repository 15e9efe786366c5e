SCORES = expand(rules.score_task.output.scores, task=tasks)
SPACE_SCORES = list(rules.score_space.output) if ratings else []
MATRICES = list(rules.store_matrices.output) if plan.used("matrices") else []
MODELS = of_all_models(rules.store_model.output.model)
PREDICTIONS = of_all_models(rules.predict.output.predictions)
SCORE_PLOTS = expand(rules.plot_scores.output, task=tasks)
WITH_CURVES = [name for name in tasks if tasks[name].curves]
CURVE_PLOTS = expand(rules.plot_curves.output, task=WITH_CURVES)
ENCODER, ENCODER_FOLDER = next(iter(plan.encoders.values()), (None, None))


rule record_provenance:
    input:
        scores=SCORES,
        space_scores=SPACE_SCORES,
        parser=output_of(rules.fetch_parser, plan.used("parser")),
        space=output_of(SPACE, plan.used("space")),
        encoder=output_of(rules.fetch_encoder, ENCODER),
        encoder_folder=lambda _: files_of(ENCODER_FOLDER),
    output:
        provenance="<results>/provenance.json",
    log:
        "<logs>/record_provenance.log",
    benchmark:
        "<logs>/record_provenance.benchmark.tsv"
    localrule: True
    conda:
        "../envs/treekernels.yaml"
    resources:
        **requests(),
    params:
        config=lambda _: config,
        encoders=list(plan.encoders),
        sha256=lambda _: plan.sha256,
        code=code("record_provenance"),
    message:
        "Recording what was used"
    script:
        "../scripts/record_provenance.py"


rule write_tables:
    input:
        scores=SCORES,
        space_scores=SPACE_SCORES,
        matrices=MATRICES,
        provenance=rules.record_provenance.output.provenance,
    output:
        tables=report("<results>/tables.txt", category="Summary"),
    log:
        "<logs>/write_tables.log",
    benchmark:
        "<logs>/write_tables.benchmark.tsv"
    localrule: True
    conda:
        "../envs/treekernels.yaml"
    resources:
        **requests(),
    params:
        tasks=list(tasks),
        without_test=[name for name in tasks if tasks[name].is_cross_validated],
        code=code("write_tables"),
    message:
        "Writing the tables"
    script:
        "../scripts/write_tables.py"


rule write_report:
    input:
        scores=SCORES,
        space_scores=SPACE_SCORES,
        matrices=MATRICES,
        provenance=rules.record_provenance.output.provenance,
        datasets=output_of(rules.read_dataset, [each.dataset for each in tasks.values()]),
        parses=output_of(rules.parse_dataset, next(iter(tasks.values())).parses),
        models=MODELS,
        predictions=PREDICTIONS,
        score_plots=SCORE_PLOTS,
        curve_plots=CURVE_PLOTS,
    output:
        page=report("<results>/report.html", category="Summary"),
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
        code=code("write_report", modules=["treekernels.trees.draw"]),
    message:
        "Writing the report"
    script:
        "../scripts/write_report.py"
