from treekernels.parsing.conllu_file import stream_conllu
from treekernels.trees.forms import build_tree
from treekernels.trees.tree_file import write_trees


def run(output: str, *, parses: str, form: str, collapsed: bool) -> None:
    sentences = stream_conllu(parses)
    write_trees(output, (build_tree(sentence, form, collapsed=collapsed) for sentence in sentences))
