rule record_provenance:
    input:
        needs("provenance"),
    output:
        files["provenance"],
    log:
        LOGS + "/record_provenance.log",
    params:
        arguments=arguments("provenance"),
    message:
        "Recording what was used"
    script:
        "../scripts/record_provenance.py"


rule write_tables:
    input:
        needs("tables"),
    output:
        files["tables"],
    log:
        LOGS + "/write_tables.log",
    params:
        arguments=arguments("tables"),
    message:
        "Writing the tables"
    script:
        "../scripts/write_tables.py"


rule write_report:
    input:
        needs("report"),
    output:
        files["report"],
    log:
        LOGS + "/write_report.log",
    params:
        arguments=arguments("report"),
    message:
        "Writing the report"
    script:
        "../scripts/write_report.py"
