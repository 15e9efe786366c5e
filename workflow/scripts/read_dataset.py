from treekernels.data.duplicates import check_gold
from treekernels.data.rows import read_dataset
from treekernels.data.table import Layout
from treekernels.pipeline.job import job
from treekernels.pipeline.user_files import file_behind
from treekernels.utils.errors import located

with job(snakemake) as (input, output, params):
    train = file_behind(input.train, params.inside_train)
    test = file_behind(input.test, params.inside_test) if input.test else None
    data = read_dataset(train, test, Layout(**params.layout), params.shape)
    with located(train):
        check_gold([row.gold for row in data.train], [row.key for row in data.train])
    data.save(output.dataset)
