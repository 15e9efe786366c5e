"""Time KeLP and SVM-Light-TK on one thread, and compare their values with ours.

Neither comes with this project: `folder` is the user's own build. A rate covers kernel evaluations
alone, without start-up, reading or parsing, and counts the pairs that the peer computed.
Labels are percent-encoded, because neither peer can escape a bracket or a space.
"""

import re
import subprocess
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.parse import quote

import numpy as np

from treekernels import SSTK, Tree
from treekernels.trees.sentence import split_compound, split_key

__all__ = ["Timing", "kelp", "svm_light_tk"]

CHECKED_ROWS = 32  # svm_classify gives one row of the matrix for each run


class Timing(NamedTuple):
    pairs_a_second: float
    difference: float  # the largest absolute difference from our normalised values


def kelp(folder: Path, kernel, trees: list[Tree]) -> Timing:
    """`folder` holds the jars of kelp-core, kelp-additional-kernels and their dependencies.

    `kernel` is a PTK, an SPTK, or a CSPTK with composition "sum" and smooth_leaves=False.
    KeLP compares a root built here, `root<word,*::*>`, only with other roots, so on such trees
    a CSPTK agrees with it only if same_relation is true.
    """
    settings = [kernel.lam, kernel.mu, kernel.terminal_factor]
    settings += [getattr(kernel, name, 0) for name in ("threshold", "same_pos", "same_relation")]
    java = ["java", "-XX:+UseSerialGC", "-cp", folder / "*"]
    with TemporaryDirectory() as name:
        work = Path(name)
        _write(work / "trees.txt", (_brackets(tree, _kelp_label, "") for tree in trees))
        if hasattr(kernel, "space"):
            _write(work / "space.txt", _kelp_space(kernel.space, trees))
        driver = Path(__file__).with_name("KelpGram.java")
        rate = float(_run(*java, driver, work, type(kernel).__name__, *settings))
        upper = np.triu_indices(len(trees))
        gram = np.zeros((len(trees), len(trees)))
        gram[upper] = np.fromfile(work / "gram.bin", ">f4")
    norms = np.sqrt(gram.diagonal())
    errors = gram / np.outer(norms, norms) - replace(kernel, normalize=True)(trees)
    return Timing(rate, float(np.abs(errors[upper]).max()))


def svm_light_tk(folder: Path, kernel, trees: list[Tree]) -> Timing:
    """`folder` holds svm_classify of SVM-Light-TK 1.5; `kernel` is a PTK with terminal_factor=1,
    or an SSTK without leaves.

    The trees are classified by a model that has them all as support vectors. The difference
    covers those decision values, and each value in CHECKED_ROWS rows of the matrix.
    SVM-Light-TK drops sequences of over five children (MAX_CHILDREN in its svm_common.h), so it
    differs on trees with wider nodes.
    """
    count = len(trees)
    examples = [f"|BT| {_brackets(tree, _svm_label, ' ')} |ET|" for tree in trees]
    ours = replace(kernel, normalize=True)(trees)

    def classify(alphas, copies=1):
        """The seconds that svm_classify reports, and the error of its decision values."""
        vectors = [f"{alphas[row]:.17g} {examples[row]}" for row in np.flatnonzero(alphas)]
        with TemporaryDirectory() as name:
            test, model, values = (Path(name, file) for file in ("test", "model", "values"))
            _write(test, (f"1 {example}" for example in examples * copies))
            _write(model, _svm_header(kernel, len(vectors)) + vectors)
            log = _run(folder / "svm_classify", test, model, values)
            error = np.abs(np.loadtxt(values).reshape(copies, count) - ours @ alphas).max()
        return float(re.search(r"cpu-seconds: (\S+)", log)[1]), error

    alphas, copies = np.random.default_rng(0).dirichlet(np.ones(count)), 1
    seconds, error = classify(alphas)
    while seconds < 1:  # its clock ticks in hundredths
        copies = int(copies * 1.5 / max(seconds, 0.05)) + 1
        seconds, error = classify(alphas, copies)
    for row in np.linspace(0, count - 1, min(count, CHECKED_ROWS), dtype=int):
        error = np.maximum(error, classify(np.eye(1, count, row)[0])[1])
    return Timing(copies * count**2 / seconds, float(error))


def _svm_header(kernel, vectors):
    """A model file's settings, which are read by position: the normalised kernel on trees alone."""
    options = {"t": 5, "d": 3, "g": 1, "s": 1, "r": 1, "u": "empty", "L": kernel.lam, "T": 1}
    kind = (
        {"F": 1, "S": 1, "M": 0} if isinstance(kernel, SSTK) else {"F": 3, "S": 1, "M": kernel.mu}
    )
    options |= {"C": "T", **kind, "N": 1, "V": "S", "W": "S", "U": 0}
    options |= {"features": 0, "examples": vectors, "vectors + 1": vectors + 1, "bias": 0}
    return ["SVM-light Version V5.01-TK-1.5", *(f"{v} # {name}" for name, v in options.items())]


def _svm_label(node):
    return f"{_escaped(node.label)}/{node.kind[:1]}"


def _kelp_label(node):
    if node.kind == "COMP":
        relation, head, modifier = split_compound(node.label)
        return f"COMP##{_escaped(relation)}<{_kelp_key(head)},{_kelp_key(modifier)}>"
    return f"{node.kind}##{(_kelp_key if node.kind == 'LEX' else _escaped)(node.label)}"


def _kelp_key(key):
    return "::".join(map(_escaped, split_key(key)))


def _kelp_space(space, trees):
    nodes = {(node.kind, node.label) for tree in trees for node in tree.nodes()}
    keys = {label for kind, label in nodes if kind == "LEX"}
    keys |= {key for kind, label in nodes if kind == "COMP" for key in split_compound(label)[1:]}
    keys = sorted(key for key in keys if key in space)
    yield f"{len(keys)} {space.dim}"
    for key in keys:
        yield f"{_kelp_key(key)}\t1\t0\t{','.join(map(str, space[key]))}"


def _escaped(text):
    return quote(text, safe="*$'")


def _brackets(tree, label, gap):
    children = "".join(_brackets(child, label, gap) for child in tree.children)
    return f"({label(tree)}{gap if children else ''}{children})"


def _write(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines))


def _run(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command[0]} ended with {done.returncode}\n{done.stdout}{done.stderr}")
    return done.stdout
