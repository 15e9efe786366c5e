import numpy as np

from treekernels.models.storage import copy_model, read_record
from treekernels.pipeline.job import job

with job(snakemake) as (input, output, params):
    if params.names == [snakemake.wildcards.model]:
        copy_model(input.trained[0], output.model)
    else:  # the best in cross-validation, and the first on a tie
        scores = [read_record(path)["validated"] for path in input.trained]
        best = np.nan_to_num(scores, nan=-np.inf).argmax()
        copy_model(input.trained[best], output.model, selected=params.names[best])
