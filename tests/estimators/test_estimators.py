"""The estimators, in scikit-learn's hands, and their explanations."""

import hashlib
import io
import pickle
import zipfile
from html.parser import HTMLParser

import conllu
import numpy as np
import pandas as pd
import pytest
import reference
from explanations import assert_explains
from joblib import parallel_config
from samples import (
    FOLDER,
    LABELS,
    NEW_LABELS,
    NEW_PAIRS,
    NEW_SCORES,
    NEW_TEXTS,
    PAIRS,
    SCORES,
    TEXTS,
)
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC

from treekernels import (
    CSPTK,
    PTK,
    SPTK,
    InputError,
    Nystroem,
    PairClassifier,
    PairRegressor,
    Parser,
    Sum,
    TextClassifier,
    Tree,
    TreeMaker,
    WordSpace,
    default_space,
    tree_from,
)
from treekernels.kernels.algebra import by_node
from treekernels.models import inputs, parser
from treekernels.models.config import default_config
from treekernels.parsing.spacy_parser import SpacyParser


@pytest.fixture(scope="module")
def space(small_space):
    return WordSpace.load(small_space)


@pytest.fixture(scope="module")
def trees(small_parser):
    return TreeMaker(parser=small_parser).transform(TEXTS)


@pytest.fixture
def parsed(monkeypatch):
    """The texts that reach spaCy in this process."""
    seen, parse = [], SpacyParser.parse
    monkeypatch.setattr(
        SpacyParser, "parse", lambda s, texts: seen.extend(texts) or parse(s, texts)
    )
    return seen


def test_kernels_add_and_multiply(space, trees):
    a, b = PTK(), CSPTK(space)
    kernel, expected = sum([a * b, np.float64(2) * a]), a(trees) * b(trees) + 2 * a(trees)
    np.testing.assert_allclose(kernel(trees), expected)
    np.testing.assert_allclose(kernel(iter(trees[:3]), iter(trees)), expected[:3], atol=1e-6)
    np.testing.assert_allclose(kernel.against(trees)(trees[:3]), expected[:3], atol=1e-6)
    np.testing.assert_allclose(
        kernel.paired(trees[:-1], trees[1:]), expected.diagonal(1), atol=1e-6
    )
    np.testing.assert_allclose(kernel.diag(trees), 3)
    with pytest.raises(InputError, match="factor must be a finite number from 0"):
        a * -1
    with pytest.raises(TypeError):
        a + 1


@pytest.mark.parametrize("labels", [LABELS, [label == "HUM" for label in LABELS]], ids=[3, 2])
def test_the_classifier_equals_scikit_learns_svm(space, trees, small_parser, labels):
    kernel = CSPTK(space)
    model = TextClassifier(kernel, C=3, parser=small_parser).fit(TEXTS, labels)
    svm = OneVsRestClassifier(SVC(C=3, kernel="precomputed")).fit(kernel(trees), labels)
    new = kernel(TreeMaker(parser=small_parser).transform(NEW_TEXTS), trees)
    expected = svm.decision_function(new)
    np.testing.assert_allclose(model.decision_function(NEW_TEXTS), expected, atol=0.005)
    assert model.predict(NEW_TEXTS).tolist() == svm.predict(new).tolist()
    assert model.predict([]).shape == (0,)


def test_strings_trees_and_tables_give_one_model(trees, small_parser):
    model = TextClassifier(PTK(), form="clct", parser=small_parser)
    expected = clone(model).fit(trees, LABELS).decision_function(trees)
    shuffled = pd.Series(TEXTS, index=range(len(TEXTS), 0, -1))
    for X in (np.array(TEXTS), shuffled, shuffled.to_frame()):
        assert np.array_equal(clone(model).fit(X, pd.Series(LABELS)).decision_function(X), expected)
    assert np.array_equal(
        pickle.loads(pickle.dumps(model.fit(X, LABELS))).predict(X), model.predict(X)
    )


def test_a_search_parses_each_text_once(space, small_parser, parsed):
    texts = [f"Tell me, {text}" for text in TEXTS]
    grid = {"kernel__k1__lam": [1e-6, 0.4], "form": ["lct", "grct"]}
    search = GridSearchCV(TextClassifier(SPTK(space) + PTK(), parser=small_parser), grid, cv=3)
    search.fit(texts, LABELS)
    assert search.best_estimator_.kernel.k1.lam == search.best_params_["kernel__k1__lam"]
    steps = make_pipeline(TreeMaker(parser=small_parser), Nystroem(PTK(), 15), LinearSVC())
    assert cross_val_score(steps, texts, LABELS, cv=3).mean() > 0.5
    assert sorted(parsed) == sorted(texts)


def test_worker_processes_share_their_parses(small_parser, parsed):
    texts = [f"{text} Please." for text in TEXTS]
    model = TextClassifier(PTK(), parser=small_parser)
    with parallel_config("loky"):
        apart = cross_val_score(model, texts, LABELS, cv=2, n_jobs=2)
    assert np.array_equal(cross_val_score(model, texts, LABELS, cv=2), apart)
    assert parsed == []


@pytest.mark.parametrize("landmarks", [None, 9])
def test_pairs_are_scored_and_classified(space, small_parser, landmarks):
    options = {"kernels": [PTK(), (SPTK(space), "lct")], "parser": small_parser, "gamma": 0.1}
    model = clone(PairRegressor(**options, landmarks=landmarks)).fit(pd.DataFrame(PAIRS), SCORES)
    assert np.corrcoef(model.predict(NEW_PAIRS), NEW_SCORES)[0, 1] > 0.7
    alike = np.array(SCORES) > 2.5
    model = PairClassifier(**options, landmarks=landmarks).fit(PAIRS, alike)
    assert model.predict(NEW_PAIRS[:2]).tolist() == [True, False]
    assert cross_val_score(model, PAIRS, alike, cv=3).mean() > 0.6


def test_a_named_kernel_uses_the_default_space(small_space, small_parser, monkeypatch):
    monkeypatch.setenv("TREEKERNELS_SPACE", str(small_space))
    model = TextClassifier("csptk_sum_clct", parser=small_parser).fit(TEXTS, LABELS)
    assert model.score(NEW_TEXTS, NEW_LABELS) > 0.8
    expected = CSPTK(default_space(), composition=Sum(), smooth_leaves=False)
    assert [(part.kernel, part.form) for part in model._model.parts] == [(expected, "clct")]


def test_the_default_space_is_built_once(server, cache, space, monkeypatch):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.write(FOLDER / "corpus.txt", "corpus.txt")
    server.pages["/a.zip"] = content.getvalue()
    config = default_config()
    config["space"] |= {"min_count": 2, "dim": 12}
    config["inputs"]["nltk_data"] = {
        "unpack": "all",
        "sha256": hashlib.sha256(content.getvalue()).hexdigest(),
        "sources": [{"url": f"{server.url}/a.zip"}],
    }
    monkeypatch.setattr(inputs, "default_config", lambda: config)
    monkeypatch.delenv("TREEKERNELS_SPACE", raising=False)
    assert default_space() == space
    monkeypatch.setattr(inputs.ConfigInputs, "_build_space", None)
    assert default_space() == space
    assert server.asked == ["/a.zip"]


def test_trees_from_documents(small_parser):
    import stanza

    text = "Who built the bridge?"
    [expected] = TreeMaker("lct", parser=small_parser).transform([text])
    doc = parser._loaded(parser.resolved(small_parser))._nlp(text)
    words = [
        {"id": t.i + 1, "lemma": t.lemma_, "xpos": t.tag_, "deprel": t.dep_.lower()}
        | {"head": 0 if t.head == t else t.head.i + 1, "text": t.text}
        for t in doc
    ]
    line = "{id}\t{text}\t{lemma}\t_\t{xpos}\t_\t{head}\t{deprel}\t_\t_\n"
    [tokens] = conllu.parse("".join(line.format(**word) for word in words))
    document = stanza.Document([words])
    documents = [doc, doc[:], document, document.sentences[0], tokens]
    assert [tree_from(each, "lct") for each in documents] == [expected] * 5
    assert TreeMaker("lct").transform(documents) == [expected] * 5
    assert TreeMaker("lct", parser=None).transform(documents) == [expected] * 5


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda m: m.predict(["a"]), NotFittedError, "not fitted"),
        (lambda m: m.fit("ab", "ab"), TypeError, "list of texts"),
        (lambda m: m.fit(["a", "b"], [0]), InputError, "X has 2 row"),
        (lambda m: m.fit(["a", "b"], [0, 0]), InputError, "only one class"),
        (lambda m: m.fit(["a", "b"], [0.5, 1]), InputError, "scores, not classes"),
        (lambda m: m.fit(["a", " "], [0, 1]), InputError, "text 2: the text is empty"),
        (lambda m: m.fit(["a", np.nan], [0, 1]), InputError, "text 2: expected a string"),
        (lambda m: m.set_params(C=0).fit(TEXTS, LABELS), InputError, "C must be"),
        (lambda m: m.set_params(kernel__lamb=1), InputError, "no parameter 'kernel__lamb'"),
        (lambda m: m.set_params(parser__language="de").fit(TEXTS, LABELS), InputError, "not for"),
        (lambda m: m.fit(TEXTS, LABELS).predict([Tree("x")]), InputError, "a plain root"),
        (lambda m: PairRegressor([]).fit(["ab", "cd"], [0, 1]), InputError, "not a pair"),
        (lambda m: Parser("nltk"), InputError, "spacy or stanza"),
    ],
)
def test_bad_arguments(small_parser, call, error, cause):
    with pytest.raises(error, match=cause):
        call(TextClassifier(PTK(), parser=small_parser))


@pytest.mark.parametrize("form", ["lct", "grct", "loct", "clct", "cgrct"])
@pytest.mark.parametrize("landmarks", [None, 12])
def test_contributions_add_up_to_the_decision(space, small_parser, form, landmarks):
    kernel = CSPTK(space) if landmarks else CSPTK(space) * PTK(normalize=False) + 2 * SPTK(space)
    model = TextClassifier(kernel, form=form, landmarks=landmarks, parser=small_parser)
    model.fit(TEXTS, LABELS)
    for text in NEW_TEXTS[:3]:
        assert_explains(model, text, tolerance=1e-10)


def test_a_nodes_part_is_that_of_the_definition(trees):
    """By the slow definition, a subtree's value less its children's is its root's part."""
    options = {"lam": 0.5, "mu": 0.3, "terminal_factor": 1, "formula": "kelp"}

    def value(tree):
        return reference.kernel(tree, trees[1], reference.equal_labels, **options)

    expected = [value(node) - sum(map(value, node.children)) for node in trees[0].nodes()]
    found = by_node(PTK(**options, normalize=False).against(trees[1:2]), trees[0])
    np.testing.assert_allclose(found[:, 0], [*expected, 0], atol=1e-12)


def test_the_telling_pair_comes_first(small_parser):
    texts = [f"The {a} {v} the {b}" for v in ("eats", "sees") for a in ("dog", "cat") for b in "xy"]
    model = TextClassifier(PTK(), form="clct", parser=small_parser)
    found = model.fit(texts, ["dog" in text for text in texts]).explain("The dog eats the bone")
    assert found.label is True and found.contrast.examples[0].text.startswith("The dog eats")
    assert max(found.contrast.words).span in [(0, 3), (4, 7)]  # "The" or "dog"


def test_users_text_stays_text_in_the_explanation():
    nasty = "<script>alert(1)</script>\x1b[2J"
    trees = [Tree("S", [Tree(word), Tree(str(n))]) for word in (nasty, "b") for n in range(2)]
    found = TextClassifier(PTK()).fit(trees, [nasty, nasty, "b", "b"]).explain(trees[0])
    tags, page = [], HTMLParser()
    page.handle_starttag = lambda tag, _: tags.append(tag)
    page.feed(found.to_html())
    assert "svg" in tags and "script" not in tags and "&lt;script&gt;" in found.to_html()
    assert "\x1b" not in str(found)


def test_copies_in_another_case_do_not_flatter_the_score(small_parser):
    labels = np.random.default_rng(0).permutation(LABELS).tolist()
    copies = [text.lower().rstrip("?. ") for text in TEXTS]
    model = TextClassifier(PTK(), parser=small_parser).fit(TEXTS + copies, labels * 2)
    assert model.cv_score_ < 0.55  # a copy in another fold would give the label away


@pytest.mark.parametrize("form", ["loct", "grct", "cgrct"])
def test_strings_take_the_form_of_the_training_trees(small_parser, form):
    trees = TreeMaker(form, parser=small_parser).transform(TEXTS)
    model = TextClassifier(PTK(), parser=small_parser).fit(trees, LABELS)
    assert np.array_equal(model.decision_function(TEXTS), model.decision_function(trees))


@pytest.mark.parametrize("dtype", [object, np.uint8, np.float32])
def test_predictions_have_the_type_of_y(trees, dtype):
    y = np.array(LABELS, object) if dtype is object else (np.array(LABELS) == "HUM").astype(dtype)
    model = TextClassifier(PTK()).fit(trees, y)
    assert model.classes_.dtype == model.predict(trees).dtype == dtype


def test_values_beyond_32_bits_serve_as_features_but_not_as_a_matrix(trees):
    kernel, pairs = PTK(lam=30, mu=30, normalize=False), [(trees[0], tree) for tree in trees]
    assert kernel.diag(trees).min() > np.finfo(np.float32).max
    model = PairRegressor([kernel], C=10, epsilon=0, gamma=0).fit(pairs, np.eye(len(pairs))[0])
    assert model.predict(pairs).argmax() == 0
    with pytest.raises(InputError, match="too large to learn from"):
        TextClassifier(kernel).fit(trees, LABELS)


def test_a_missing_label_is_no_class():
    with pytest.raises(InputError, match=r"y\[2\] is nan"):
        TextClassifier(PTK()).fit([Tree("x")] * 3, ["a", "b", np.nan])
