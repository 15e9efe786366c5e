"""A digest of the code that a rule runs, which an edit changes and a comment does not.

Snakemake's own trigger fires on a touched script, and sees no change in an imported module.
"""

import ast
from collections.abc import Iterable, Mapping
from pathlib import Path

from treekernels.utils.files import digest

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
# An entry of a table counts only for the jobs that use it, whose rules name its module.
_TABLES = {
    "treekernels.models.registry": "treekernels.kernels.",
    "treekernels.models.learners": "treekernels.learning.",
}


def library_code() -> dict[str, Code]:
    files = sorted((_SOURCES / "treekernels").rglob("[!_]*.py"))
    return {".".join(f.relative_to(_SOURCES).with_suffix("").parts): code_of(f) for f in files}


def code_digest(script: Code, library: Mapping[str, Code], modules: Iterable[str] = ()) -> str:
    """Digest a script, the `modules`, and all that they import, inside functions too."""
    found, waiting = set(), {*script[1]} - _WITHOUT_EFFECT | {*modules}
    if "treekernels" in waiting:  # whose public names may be any module's
        waiting |= library.keys() - _WITHOUT_EFFECT
    while waiting := waiting & library.keys():
        found.add(name := waiting.pop())
        entries = _TABLES.get(name, "no module starts so")
        imports = {each for each in library[name][1] if not each.startswith(entries)}
        waiting |= imports - found - _WITHOUT_EFFECT
    return digest([script[0], sorted(library[name][0] for name in found)])


def code_of(path: Path) -> Code:
    """Digest a module, with any template and style sheet of the same name."""
    tree, names = ast.parse(path.read_bytes(), path), []
    for node in ast.walk(tree):
        if isinstance(node, _DOCUMENTED) and ast.get_docstring(node, clean=False) is not None:
            del node.body[0]
        elif isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}", *(f"{node.module}.{alias.name}" for alias in node.names)]
    beside = (path.with_suffix(suffix) for suffix in (".html", ".css"))
    content = ast.unparse(tree), [file.read_text("utf-8") for file in beside if file.exists()]
    return digest(content), sorted({name for name in names if name.split(".")[0] == "treekernels"})
