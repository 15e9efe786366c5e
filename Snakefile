include: "workflow/rules/common.smk"
include: "workflow/rules/functions.smk"
include: "workflow/rules/fetch.smk"
include: "workflow/rules/space.smk"
include: "workflow/rules/parse.smk"
include: "workflow/rules/compose.smk"
include: "workflow/rules/encode.smk"
include: "workflow/rules/gram.smk"
include: "workflow/rules/learn.smk"
include: "workflow/rules/score.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/run.smk"


# Snakemake makes a deleted file again only if it is a target, so this names every result.
rule all:
    default_target: True
    input:
        rules.write_report.input,
        rules.write_report.output,
        expand(rules.score_task.output, task=tasks),
        expand(rules.collect_curves.output, task=WITH_CURVES),
