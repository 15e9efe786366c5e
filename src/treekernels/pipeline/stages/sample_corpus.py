from treekernels.data.datasets import Dataset, Row
from treekernels.space.sample import sample_sentences


def run(output: str, *, files: list[str], sentences: int, seed: int) -> None:
    texts = sample_sentences(files, sentences, seed)
    Dataset([Row(number, "", [text]) for number, text in enumerate(texts, 1)], []).save(output)
