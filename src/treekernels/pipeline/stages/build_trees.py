from treekernels.parsing.stored import stream_sources
from treekernels.trees.forms import tree_of
from treekernels.trees.tree_file import write_trees


def run(output: str, *, parses: str, form: str, collapsed: bool, contexts: bool = False) -> None:
    trees = (tree_of(source, form, collapsed) for source in stream_sources(parses))
    write_trees(output, trees, contexts)
