from pathlib import Path

DEFAULT_CONFIG = Path(workflow.basedir, "config", "config.yaml")


configfile: DEFAULT_CONFIG


include: "workflow/rules/common.smk"
include: "workflow/rules/fetch.smk"
include: "workflow/rules/space.smk"
include: "workflow/rules/parse.smk"
include: "workflow/rules/compose.smk"
include: "workflow/rules/encode.smk"
include: "workflow/rules/tune.smk"
include: "workflow/rules/gram.smk"
include: "workflow/rules/learn.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        plan.targets,
