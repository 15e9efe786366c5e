from treekernels.data import datasets
from treekernels.data.datasets import check_gold
from treekernels.data.table import Layout
from treekernels.data.task_files import read_dataset
from treekernels.pipeline.job import job
from treekernels.pipeline.user_files import file_behind
from treekernels.utils.errors import located

with job(snakemake) as (input, output, params):
    train = list(map(file_behind, input.train, params.inside_train))
    test, train_labels, test_labels = (
        file_behind(input[name], params[f"inside_{name}"]) if input[name] else None
        for name in ("test", "train_labels", "test_labels")
    )
    layout = Layout(**params.layout, labels=train_labels)
    data = read_dataset(train, test, layout, params.shape, test_labels)
    hold_out, per_class, seed, names = params.subset
    with located(", ".join(train)):
        data = datasets.held_out(data, hold_out, seed, layout.rank) if hold_out else data
        data = datasets.with_few(data, per_class, seed) if per_class else data
        check_gold([row.gold for row in data.train])
    (datasets.with_names(data) if names else data).save(output.dataset)
