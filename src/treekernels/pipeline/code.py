"""A digest of the code that a rule runs, which an edit changes and a comment does not.

Snakemake itself sees no change in an imported module.
"""

import ast
from functools import cache
from pathlib import Path

from treekernels.utils.digests import digest

_SOURCES = Path(__file__).parents[2]
_DOCUMENTED = ast.Module, ast.ClassDef, ast.FunctionDef


@cache
def code_digest(rule: str) -> str:
    return digest({name: _read(name)[0] for name in modules_of(rule)})


def modules_of(rule: str) -> set[str]:
    """The rule's module and ours that it imports: at any depth, and inside functions too."""
    found, waiting = set(), {f"treekernels.pipeline.stages.{rule}"}
    while waiting:
        found.add(name := waiting.pop())
        waiting |= _read(name)[1] - found
    return found


@cache
def _read(module: str) -> tuple[str, set[str]]:
    """A digest of the module's syntax and of its template, and the modules that it imports."""
    tree = ast.parse(_path(module).read_bytes(), _path(module))
    names = []
    for node in ast.walk(tree):
        if isinstance(node, _DOCUMENTED) and ast.get_docstring(node) is not None:
            del node.body[0]
        elif isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}", *(f"{node.module}.{alias.name}" for alias in node.names)]
    template = _path(module).with_suffix(".html")
    content = ast.unparse(tree), template.read_text("utf-8") if template.exists() else ""
    ours = {name for name in names if name.startswith("treekernels.") and _path(name).exists()}
    return digest(content), ours


def _path(module: str) -> Path:
    return _SOURCES.joinpath(*module.split(".")).with_suffix(".py")
