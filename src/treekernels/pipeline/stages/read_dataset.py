from treekernels.data.datasets import Dataset, read_rows


def run(output: str, *, file_format: str, train: str, test: str) -> None:
    Dataset(read_rows(train, file_format), read_rows(test, file_format)).save(output)
