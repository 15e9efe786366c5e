"""Made-up rows for relations, ordered pairs, ranking, numbers and sets of labels."""

from itertools import permutations

import pandas as pd

ANIMALS = ["dog", "cat", "fox", "hen", "owl", "pig"]
TRAINING, NEW = list(permutations(ANIMALS[:4], 2)), [("owl", "pig"), ("pig", "hen")]


def relations(animals):
    """Each sentence has two rows, which differ only in which entity is the first."""
    for a, b in animals:
        for verb, label in ("chases", "Chase"), ("sleeps beside", "Other"):
            for x, y in ("e1", "e2"), ("e2", "e1"):
                direction = f"({x},{y})" * (label != "Other")
                yield f"The <{x}>{a}</{x}> {verb} the <{y}>{b}</{y}>.", label + direction


def entailments(animals):
    for a, b in animals:
        plain, longer = f"A {a} chases a {b}", f"A small {a} quickly chases a {b}"
        yield (longer, plain), "follows"
        yield (plain, longer), "open"
        yield (plain, f"A {a} does not chase a {b}"), "denied"
        yield (plain, f"A {b} chases a {a}"), "swapped"


def candidates(animals):
    for a, b in animals:
        query = f"Where does the {a} meet the {b}?"
        yield (query, "It is late today."), 0
        yield (query, f"The {a} will meet the {b} in town."), 1
        yield (query, f"Nobody likes a {a}."), 0


def prices(animals):
    for a, b in animals:
        yield f"a cheap {a} and a {b}", 1000.0
        yield f"a luxury {a} and a {b}", 9000.0


def label_sets(animals):
    for a, b in animals:
        yield f"{a} {b} refund", ("money",)
        yield f"{a} {b} parcel", ("post",)
        yield f"{a} parcel {b} refund", ("money", "post")
        yield f"{a} and {b}", ()


def both(kind, animals=TRAINING):
    return tuple(map(list, zip(*kind(animals), strict=True)))


def write(path, kind, animals=TRAINING):
    X, y = both(kind, animals)
    table = pd.DataFrame(X, columns=["text"] if isinstance(X[0], str) else ["text_a", "text_b"])
    gold = [";".join(each) if isinstance(each, tuple) else each for each in y]
    table["score" if isinstance(y[0], float) else "label"] = gold
    table.to_csv(path, index=False)
    return path
