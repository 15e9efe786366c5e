"""A saved model stands alone, notices damage, and replaces nothing but a model."""

import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from samples import LABELS, NEW_TEXTS, TEXTS
from workflows import ROOT

from treekernels import (
    CSPTK,
    PTK,
    Dilation,
    InputError,
    TextClassifier,
    Tree,
    WordSpace,
    load_model,
)

KEPT = ROOT / "tests/released/estimators"


def test_another_process_needs_only_the_folder(small_space, small_parser, tmp_path):
    space = WordSpace.load(shutil.copytree(small_space, tmp_path / "space"))
    kernel = CSPTK(space, composition=Dilation(factor=3)) + 0.5 * PTK(lam=0.2)
    model = TextClassifier(kernel, parser=small_parser).fit(TEXTS, LABELS)
    model.save(tmp_path / "model")
    shutil.rmtree(tmp_path / "space")
    moved = (tmp_path / "model").rename(tmp_path / "moved")
    assert {path.suffix for path in moved.iterdir()} == {".json", ".npy"}
    assert not any(np.load(path).dtype.hasobject for path in moved.glob("*.npy"))
    code = "import sys; from treekernels import load_model; "
    code += "print(load_model(sys.argv[1]).decision_function(sys.argv[2:]).tolist())"
    printed = subprocess.check_output([sys.executable, "-c", code, moved, *NEW_TEXTS])
    assert json.loads(printed) == model.decision_function(NEW_TEXTS).tolist()
    assert load_model(moved).kernel == kernel


def replaced(old, new):
    return lambda content: content.replace(old, new, 1)


@pytest.mark.parametrize(
    ("file", "damage", "cause"),
    [
        ("header.json", lambda content: content[:-9], "is damaged"),
        ("header.json", lambda _: b"[]", "is damaged"),
        ("header.json", replaced(b"0.4", b"0.5"), "is damaged"),
        ("header.json", replaced(b'"version": 1', b'"version": 99'), "upgrade treekernels"),
        ("weights.npy", lambda content: content[:-9], "not a whole"),
        ("weights.npy", lambda content: content[:-2] + b"00", "is damaged"),
        ("weights.npy", replaced(b"'<f8'", b"'|O' "), "not a whole"),
        ("weights.npy", replaced(b"), }", b",   "), "not a whole"),
        ("space0.npy", lambda _: b"", "not a whole"),
    ],
)
def test_damage_is_noticed(tmp_path, file, damage, cause):
    path = shutil.copytree(KEPT / "1/texts", tmp_path / "model") / file
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=f"model: .*{cause}"):
        load_model(tmp_path / "model")


def test_a_model_replaces_only_a_model(tmp_path):
    model = load_model(shutil.copytree(KEPT / "1/texts", tmp_path / "model"))
    model.save(tmp_path / "model")
    assert load_model(tmp_path / "model").kernel == model.kernel
    (tmp_path / "model/notes").write_text("mine")
    with pytest.raises(InputError, match="choose another name"):
        model.save(tmp_path / "model")


def test_a_model_keeps_only_the_words_of_its_support_vectors(tmp_path):
    words = [f"word{at:02}" for at in range(40)]
    # The longer a tree's filler, the nearer it is to the other class.
    trees = [
        Tree.parse(f"(S ({'AB'[at % 2]} x y z) (W {word}) {'(F f)' * (at // 2)})")
        for at, word in enumerate(words)
    ]
    model = TextClassifier(PTK(lam=1), C=100).fit(trees, [0, 1] * 20)
    model.save(tmp_path)
    kept = {word for word in words if word in " ".join(model._model.examples.texts)}
    assert 0 < len(kept) < len(words)
    for stored in b"".join(map(Path.read_bytes, tmp_path.iterdir())), pickle.dumps(model):
        assert {word for word in words if word.encode() in stored} == kept
