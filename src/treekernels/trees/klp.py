"""Trees from KeLP's `.klp` files."""

import re

from treekernels.errors import InputError, located
from treekernels.files import StrPath, numbered_lines
from treekernels.trees.tree import Tree


def read_klp_trees(path: StrPath, name: str) -> list[Tree]:
    """The tree called `name` of each example, in order."""
    pattern = re.compile(rf"\|BT:{re.escape(name)}\|(.*?)\|ET\|")
    trees = []
    for number, line in numbered_lines(path):
        with located(path, number):
            found = pattern.findall(line)
            if len(found) != 1:
                raise InputError(f"expected one tree called {name!r}, found {len(found)}")
            trees.append(Tree.parse(found[0]))
    return trees
