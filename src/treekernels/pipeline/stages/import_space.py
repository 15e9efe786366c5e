from treekernels.space.word_space import WordSpace


def run(output: str, *, vectors: str) -> None:
    """Parse the file once, so that every later job can memory-map it."""
    WordSpace.load(vectors).save(output)
