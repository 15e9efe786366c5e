# Starting and ending a run. It comes last, since it looks at the rules' outputs.

import time
from logging.handlers import QueueHandler

from treekernels.pipeline.history import changes_as_text, start_history
from treekernels.pipeline.job import errors_since
from treekernels.pipeline.preflight import forecast, small_stages

STARTED = time.time()

runs.lead_jobs()
runs.end_without_timers()
if workflow.is_main_process:
    with without_traceback():
        runs.refuse_repeats(sys.argv)
        if ON_A_CLUSTER:
            facts["small"] = sorted(small_stages(plan, tasks.values()))
        if not (workflow.output_settings.dryrun or runs.only_reads(sys.argv)):
            runs.take_over(facts)
            plan.record_shards()
        plan.checksums.save()
        if not SNAKEMAKE_RECORD.exists():
            if Path("results/stages").exists():
                notices.append(
                    "No record says how results/stages was made, so it is taken as it is, and "
                    "edits to the code will not reach it. `--forceall` makes it again."
                )
            STATE.mkdir(parents=True, exist_ok=True)
            SNAKEMAKE_RECORD.touch()
        needs = forecast(plan, tasks.values(), lambda key: Path(file_of(key)).exists())
        for line in [*notices, *needs]:
            print(line, file=sys.stderr)
    # On this machine, jobs beyond its cores would only add up their memory.
    if not ON_A_CLUSTER:
        workflow.register_resource("machine_cores", CORES)


def wait_for_logger():
    """Let the thread of Snakemake's logger plugins print what it has been sent."""
    for handler in logger.handlers:
        if isinstance(handler, QueueHandler):
            handler.queue.join()


onstart:
    with without_traceback():
        start_history(Path(RESULTS))


onsuccess:
    page, tables = rules.write_report.output.page, Path(rules.write_report.output.tables)
    if tables.exists() and tables.stat().st_mtime >= STARTED:
        parts = tables.read_text(encoding="utf-8"), changes_as_text(Path(RESULTS), STARTED)
        wait_for_logger()
        print("", *filter(None, parts), f"Report: {page}", sep="\n", flush=True)


onerror:
    wait_for_logger()
    for message in errors_since(STARTED):
        print(f"\n{message}", file=sys.stderr)
