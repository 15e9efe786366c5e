"""The trees and the space that the kernel benchmarks share."""

import numpy as np

from treekernels import CSPTK, PTK, SPTK, SSTK, Encoder, Tree, WordSpace
from treekernels.trees.conllu_file import stream_conllu
from treekernels.trees.forest import Forest
from treekernels.trees.forms import build_tree
from treekernels.trees.klp import parse_line
from treekernels.utils.streams import numbered_lines

UIUC = ("train_5500.coarse.klp.gz", "TREC_10.coarse.klp.gz")
LONG = 25  # words


def uiuc_trees(folder, form):
    lines = (line for name in UIUC for _, line in numbered_lines(folder / name))
    examples = (example for line in lines for example in parse_line(line)[1])
    return Forest.of(Tree.parse(example.trees[form]) for example in examples)


def long_trees(conllu, form, least=LONG):
    sentences = (words for words in stream_conllu(conllu) if len(words) >= least)
    return Forest.of(build_tree(words, form) for words in sentences)


def random_space(trees):
    """Every word has a vector, which is the most work. The values do not change it."""
    words = sorted({label for kind, label in trees.labels.names(trees.label) if kind == "LEX"})
    return WordSpace(words, np.random.default_rng(0).normal(0.5, 1, (len(words), 250)))


def cases(read):
    """Yield (name, kernel, trees), where `read` gives the trees of a form."""
    space = random_space(read("lct"))
    for kernel, forms in (
        (SSTK(include_leaves=False), ("grct",)),  # as SVM-Light-TK computes it
        (PTK(), ("lct", "grct")),
        (SPTK(space), ("lct", "grct")),
        (CSPTK(space, smooth_leaves=False), ("clct", "cgrct")),  # as KeLP computes it
    ):
        for form in forms:
            yield f"{type(kernel).__name__}, {form.upper()}", kernel, read(form)


def contextual_cases(conllu, model):
    """The same for all sentences of a CoNLL-U file, with an encoder's last layer."""
    for kind, form in (SPTK, "lct"), (CSPTK, "clct"):
        trees = long_trees(conllu, form, least=1)
        space = Encoder(model).centred(trees)
        for same in (True, False):
            yield f"{kind.__name__}, same_pos={same}", kind(space, same_pos=same), trees
