from treekernels.kernels.bag_of_words import bag_vectors
from treekernels.kernels.values import write_values
from treekernels.parsing.conllu_file import read_conllu


def run(output: str, *, parses: str, pairs: bool) -> None:
    bags = bag_vectors(read_conllu(parses))
    values = (bags[0::2] * bags[1::2]).sum(axis=1) if pairs else (bags @ bags.T).toarray()
    write_values(output, values)
