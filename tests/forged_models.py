"""Changing a stored model as its author could: with the checksum renewed."""

import json
from contextlib import contextmanager, suppress
from copy import deepcopy

import numpy as np
from samples import LABELS, PAIRS, SCORES, TEXTS
from structured_rows import both, label_sets
from workflows import ROOT

from treekernels import InputError, PairRegressor, TextClassifier, Tree, load_model
from treekernels.storage.models import checksum

KEPT = ROOT / "tests/released/estimators"
TREES = list(map(Tree.parse, json.loads((KEPT / "1/expected.json").read_text())["trees"]))

VALUES = [
    *(None, True, 0, 1, -1, 2, 3, 64, 0.5, -0.5, 10**6, 10**12, 10**30, 1e300, 1e-300),
    *(float("nan"), float("inf"), "", "x", "(", "(a)", "../x", "\ud800", "\0", "tokens", "lct"),
    *([], [[]], [0], ["x"], {}, {"type": "mapping", "options": {}}, {"type": "bow", "options": {}}),
]
ARRAYS = [
    *(lambda a: a[:-1], lambda a: a[:0], lambda a: a[..., :1], lambda a: a[None], np.ravel),
    *(np.transpose, np.zeros_like, np.negative, lambda a: a.repeat(2, 0), lambda a: a * 1e300),
    *(lambda a: a + 10**9, lambda a: a * np.nan, lambda a: np.empty((10**12, 0)), np.array),
    *(lambda a, t=t: a.astype(t) for t in ("?", "u1", "i8", "f2", ">f4", "g", "c8", "U3", "S3")),
]


@contextmanager
def forging(folder):
    """Yield the header and the arrays, and store them again."""
    header = json.loads((folder / "header.json").read_text())
    arrays = {name: np.load(folder / f"{name}.npy") for name in header["arrays"]}
    info = header["info"]
    signed = info.pop("sha256", None)
    yield header, arrays
    if signed:
        info["sha256"] = checksum(info, arrays)
    (folder / "header.json").write_text(json.dumps(header))
    for name, array in arrays.items():
        (folder / f"{name}.npy").unlink()  # an open model may have it mapped
        np.save(folder / f"{name}.npy", array)


def objects(value, *types):
    """The options of each stored object of these types."""
    if isinstance(value, dict) and value.get("type") in types:
        yield value["options"]
    for inner in value.values() if isinstance(value, dict) else value:
        yield from objects(inner, *types) if isinstance(inner, dict | list) else ()


def forge(folder, /, *types, **options):
    with forging(folder) as (header, _):
        assert (found := list(objects(header, *types)))
        for each in found:
            each.update(options)
    return folder


def originals(folder):
    """Models of each stored form and learner, with rows for them. None needs a parser."""
    pairs = [(TREES[0], tree) for tree in TREES]
    found = {KEPT / f"{v}/{kind}": pairs for v in (1, 2) for kind in ("scores", "pairs")}
    found |= dict.fromkeys((KEPT / name for name in ("1/texts", "2/texts", "2/combination")), TREES)
    further = json.loads((KEPT / "1/further.json").read_text())
    for name in ("landmarks", "combined"):
        found[KEPT / "1" / name] = list(map(Tree.parse, further[name]["rows"]))
    sets, few = both(label_sets), {"distributed": {"dim": 16}, "tuning": {"rows": 20}}
    trees = [tree for tree in TREES for _ in range(2)]
    auto = {"auto": {"candidates": {"trees": 0}, "pairs": {"shares": {"role_changes": 0}}}}
    for name, model, X, y in [
        ("auto", TextClassifier("auto", config=auto), TEXTS[::2], LABELS[::2]),
        ("pairs", PairRegressor("auto", config=auto), PAIRS, SCORES),
        ("sets", TextClassifier("ridge_ngrams"), *sets),
        ("vectors", TextClassifier("dt_ptk_clct", config=few), trees * 2, [0, 1] * len(trees)),
    ]:
        model.fit(X, y).save(folder / name)
        found[folder / name] = X[:2]
    load_model(KEPT / "2/texts").save(folder / "current/texts")
    found[folder / "current/texts"] = TREES
    return found


def change_at_random(folder, random):
    if random.random() < 0.15:
        file = random.choice(sorted(folder.iterdir()))
        content, at = bytearray(file.read_bytes()), random.randrange(128)
        content[at : at + random.choice([0, 1, 1, 10**9])] = random.choice([b"9", b"-", b"\xff"])
        file.write_bytes(content)
        return
    with forging(folder) as (header, arrays):
        if arrays and random.random() < 0.3:
            name = random.choice(sorted(arrays))
            with suppress(TypeError, ValueError, IndexError), np.errstate(all="ignore"):
                arrays[name] = np.asarray(random.choice(ARRAYS)(arrays[name]))
        else:
            change_json(header["info"], random)


def change_json(value, random):
    places = list(_places(value, random))
    (parent, key), (other, its) = random.choice(places), random.choice(places)
    if (how := random.random()) < 0.1:
        del parent[key]
    else:
        parent[key] = deepcopy(other[its] if how < 0.25 else random.choice(VALUES))


def _places(value, random):
    """Of a long list only a few, or nearly all changes would be to words and vectors."""
    keys = list(value) if isinstance(value, dict) else range(len(value))
    for key in random.sample(keys, min(len(keys), 20 if isinstance(value, dict) else 2)):
        yield value, key
        yield from _places(value[key], random) if isinstance(value[key], dict | list) else ()


def use(folder, rows):
    """Do all that a user could. It returns whether the model predicted."""
    try:
        model = load_model(folder)
        assert len(model.predict(rows)) == len(rows)
    except InputError:
        return False
    assert isinstance(model.best_params_, dict) and isinstance(model.cv_score_, float)
    assert np.isfinite(getattr(model, "decision_function", model.predict)(rows)).all()
    with suppress(InputError):
        getattr(model, "predict_proba" if hasattr(model, "classes_") else "predict_interval")(rows)
    with suppress(InputError):
        why = model.explain(rows[0])
        assert why.to_text().encode() and why.to_html().encode()
    return True
