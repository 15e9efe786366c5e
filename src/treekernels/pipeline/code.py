"""A digest of the code that a rule runs, which an edit changes and a comment does not.

Snakemake's own trigger fires on a touched script, and sees no change in an imported module.
"""

import ast
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

from treekernels.utils.files import digest, read_json, sha256, write_json

Code = tuple[str, list[str]]  # a digest of a file's syntax, and the modules of ours that it imports

_SOURCES = Path(__file__).parents[2]
_DOCUMENTED = ast.Module, ast.ClassDef, ast.FunctionDef

# These only print, draw, refuse, open older files, or watch over a job.
# A rule that outputs the drawing names it.
_WITHOUT_EFFECT = {
    f"treekernels.{name}"
    for name in (
        *("utils.progress", "trees.draw", "storage.checks", "storage.migrations"),
        *("pipeline.job", "pipeline.runs"),
    )
}
# A table's entry counts only for the jobs that use it, which name it as the module `MODULE:KEY`.
# Here is each table's name, and the package whose modules those jobs name too.
_TABLES = {
    "treekernels.models.registry": ("KERNELS", "treekernels.kernels."),
    "treekernels.models.learners": ("LEARNERS", "treekernels.learning."),
}


def library_code(record: Path | None = None) -> dict[str, Code]:
    """Digest each module. Parsing all takes seconds, so the file `record` remembers the results."""
    known: dict[str, Any] = {}
    found, method = {}, [sys.version, sha256(__file__)]
    with suppress(OSError, ValueError):
        known = read_json(record) if record else {}
    for file in sorted((_SOURCES / "treekernels").rglob("[!_]*.py")):
        name = ".".join(file.relative_to(_SOURCES).with_suffix("").parts)
        key = digest([method, name, sha256(file), _beside(file)])
        found[key] = known.get(key) or (
            _table_code(file, name) if name in _TABLES else {name: code_of(file)}
        )
    if record and found.keys() != known.keys():
        with suppress(OSError):  # it is only a cache
            write_json(record, found)
    return {name: (code[0], code[1]) for codes in found.values() for name, code in codes.items()}


def code_digest(script: Code, library: Mapping[str, Code], modules: Iterable[str] = ()) -> str:
    """Digest a script, the `modules`, and all that they import, inside functions too."""
    found, waiting = set(), {*script[1]} - _WITHOUT_EFFECT | {*modules}
    if "treekernels" in waiting:  # whose public names may be any module's
        waiting |= library.keys() - _WITHOUT_EFFECT
    while waiting := waiting & library.keys():
        found.add(name := waiting.pop())
        waiting |= {*library[name][1]} - found - _WITHOUT_EFFECT
    return digest([script[0], sorted(library[name][0] for name in found)])


def code_of(path: Path) -> Code:
    """Digest a module, with any template and style sheet of the same name."""
    return _code([ast.parse(path.read_bytes(), path)], _beside(path))


def _beside(path: Path) -> list[str]:
    files = (path.with_suffix(suffix) for suffix in (".html", ".css"))
    return [file.read_text("utf-8") for file in files if file.exists()]


def _code(trees: Sequence[Any], texts: Sequence[str] = ()) -> Code:
    names = []
    for node in chain.from_iterable(map(ast.walk, trees)):
        if isinstance(node, _DOCUMENTED) and ast.get_docstring(node, clean=False) is not None:
            del node.body[0]
        elif isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}", *(f"{node.module}.{alias.name}" for alias in node.names)]
    ours = {name for name in names if name.split(".")[0] == "treekernels"}
    return digest([list(map(ast.unparse, trees)), texts]), sorted(ours)


def _table_code(path: Path, module: str) -> dict[str, Code]:
    """Digest each entry of a module's table, and the rest of the module without them.

    An import or a private constant counts only for the entries, or the rest, that mention it.
    """
    (table, package), rest = _TABLES[module], []
    helpers: dict[str, ast.AST] = {}
    node: Any
    for node in ast.parse(path.read_bytes(), path).body:
        target = ast.unparse(node.targets[0]) if isinstance(node, ast.Assign) else ""
        if isinstance(node, ast.ImportFrom):
            helpers |= {a.asname or a.name: ast.ImportFrom(node.module, [a], 0) for a in node.names}
        elif target == table:
            entries = zip(node.value.keys, node.value.values, strict=True)
        elif target.startswith("_"):
            helpers[target] = node
        else:
            rest.append(node)

    def with_helpers(root: ast.AST) -> Code:
        trees = [root]
        for tree in trees:  # which grows
            names = dict.fromkeys(each.id for each in ast.walk(tree) if isinstance(each, ast.Name))
            trees += [helpers[n] for n in names if n in helpers and helpers[n] not in trees]
        return _code(trees)

    own, imports = with_helpers(ast.Module(rest, []))
    codes = {f"{module}:{key.value}": with_helpers(entry) for key, entry in entries}
    return codes | {module: (own, [name for name in imports if not name.startswith(package)])}
