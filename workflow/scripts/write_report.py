from pathlib import Path

from treekernels.data.datasets import Dataset
from treekernels.kernels.operators import held_out_errors
from treekernels.pipeline.history import recording
from treekernels.pipeline.job import job
from treekernels.pipeline.results import provenance
from treekernels.pipeline.user_files import file_behind
from treekernels.report.run_page import TaskResults, run_page
from treekernels.report.tables import as_text
from treekernels.storage.models import read_record
from treekernels.trees.conllu_file import stream_conllu
from treekernels.utils.files import write_json, write_text
from treekernels.utils.text import read_tsv


def results_of(dataset, scores):
    """A task's files are the inputs that lie in the folder of its scores."""
    folder = Path(scores).parent

    def own(paths):
        return [path for path in map(Path, paths) if path.is_relative_to(folder)]

    return TaskResults(
        name=folder.name,
        dataset=Dataset.load(dataset),
        scores=read_tsv(scores),
        plots=[path.read_bytes() for path in own([*input.score_plots, *input.curve_plots])],
        models={path.name: read_record(path) for path in own(input.models)},
        predictions={path.stem: read_tsv(path, as_text=True) for path in own(input.predictions)},
        fragments={path.stem: path.read_text("utf-8") for path in own(input.fragments)},
    )


with job(snakemake) as (input, output, params):
    path = input.encoder or input.encoder_folder and file_behind(input.encoder_folder)
    encoder = {"model": ", ".join(params.encoders), "path": path} if path else None
    results = {"results": [*input.scores, *input.space_scores], "sha256": params.sha256}
    used = provenance(params.config, input.parser, input.space, encoder, **results)

    tasks = list(map(results_of, input.datasets, input.scores))
    given = tasks[0].dataset.train[0].given and tasks[0].dataset.items
    parses = stream_conllu(input.parses) if input.parses else given
    agreement = read_tsv(input.space_scores[0]) if input.space_scores else None
    errors = held_out_errors(input.matrices[0]) if input.matrices else []
    scores = {task.name: task.scores for task in tasks}
    write_text(output.tables, as_text(scores, params.without_test, agreement, errors, used))
    with recording(Path(output.page).parent, used) as changes:
        write_text(output.page, run_page(tasks, parses, agreement, errors, used, changes))
    write_json(output.provenance, used)  # last, as it marks a finished run
