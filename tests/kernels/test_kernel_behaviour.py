"""Threads, extreme trees and bad arguments."""

import os
import pickle
import random
import signal
import subprocess
import sys
import threading
import time
from dataclasses import replace
from functools import partial

import joblib
import numba
import numpy as np
import pytest
from threadpoolctl import threadpool_info

from treekernels import CSPTK, PTK, SPTK, SSTK, STK, Dilation, InputError, Sum, Tree, WordSpace
from treekernels.kernels.engine import blocks, delta, memo, threads, tiler
from treekernels.kernels.engine.nodes import flatten
from treekernels.trees.forms import build_tree
from treekernels.trees.sentence import Word
from treekernels.trees.tree_file import write_trees

LEMMAS = [f"w{i}" for i in range(300)]
SPACE = WordSpace(LEMMAS[:280], np.random.default_rng(0).normal(0.1, 1, (280, 50)))


@pytest.fixture(scope="module")
def forest():
    pick = random.Random(0)

    def word(index):
        lemma, head = pick.choice(LEMMAS), pick.randrange(index) if index else -1
        return Word(lemma, lemma, pick.choice(["NN", "VB"]), head, pick.choice("abc"))

    lengths = [pick.randint(1, 12) for _ in range(700)]
    trees = [build_tree([word(i) for i in range(length)], "clct") for length in lengths]
    assert sum(tree.size for tree in trees) > 2 * tiler.SIZES.block_nodes
    return trees


@pytest.fixture
def small_batches(monkeypatch):
    """Sends even these few tiles through joblib."""
    monkeypatch.setattr(threads, "BATCH_TILES", 1)
    monkeypatch.setattr(threads, "SERIAL_BATCHES", 0)


@pytest.mark.usefixtures("small_batches")
def test_symmetry_and_threads(forest):
    gram = CSPTK(SPACE)(forest)
    assert np.array_equal(gram, gram.T)
    assert np.array_equal(gram.diagonal(), np.ones(len(forest)))
    for n_jobs in (2, 16, -1):
        assert np.array_equal(CSPTK(SPACE, n_jobs=n_jobs)(forest), gram)
    one, two, others = CSPTK(SPACE), CSPTK(SPACE, n_jobs=2), forest[::-1]
    assert np.array_equal(two(forest, others), one(forest, others))
    assert np.array_equal(two.paired(forest, others), one.paired(forest, others))


def test_all_calls_agree_across_blocks(forest):
    kernel = CSPTK(SPACE, threshold=0)
    gram, full = kernel(forest), kernel(forest, forest)
    np.testing.assert_allclose(full, full.T, atol=1e-6)
    np.testing.assert_allclose(full, gram, atol=1e-6)
    np.testing.assert_allclose(kernel(forest[400:], forest[:333]), gram[400:, :333], atol=1e-6)
    paired = kernel.paired(forest, forest[::-1])
    np.testing.assert_allclose(paired, gram[:, ::-1].diagonal(), atol=1e-6)


@pytest.mark.parametrize("room", [0, 30_000, 10**9])
def test_tuning_takes_the_cosines_once(forest, monkeypatch, room):
    monkeypatch.setattr(tiler, "SIZES", tiler.Sizes(256, 3))
    monkeypatch.setattr(memo, "COSINE_BYTES", room)
    taken, take = [], memo.cosines_between
    monkeypatch.setattr(memo, "cosines_between", lambda *tile: taken.append(1) or take(*tile))
    trees, kept, counts = forest[:90], {}, []
    for options in [{"threshold": 0.3, "power": 3}, {"syntax_weight": 0.1}, {"lam": 1, "mu": 0.1}]:
        kernel = replace(CSPTK(SPACE), **options)
        expected = kernel._gram(trees), kernel.paired(trees, trees[::-1])
        taken.clear()
        assert np.array_equal(kernel._gram(trees, kept), expected[0])
        assert np.array_equal(kernel._keeping(kept).paired(trees, trees[::-1]), expected[1])
        counts.append(len(taken))
    assert counts[1] == counts[2]
    assert (counts[1] == counts[0], counts[1] == 0) == (room == 0, room == 10**9)


def test_stored_trees_are_encoded_once(forest, monkeypatch):
    kernel = CSPTK(SPACE)
    compare, expected = kernel.against(iter(forest)), kernel(forest[:1], forest)
    encoded = []
    monkeypatch.setattr(
        "treekernels.kernels.engine.labels.flatten", lambda run: encoded.extend(run) or flatten(run)
    )
    for _ in range(2):
        assert np.array_equal(compare(forest[:1]), expected)
    assert encoded == forest[:1] * 2


@pytest.fixture
def held(monkeypatch):
    """A call's numbers of σ, of Δ and of kernel values, for each band of a tile."""

    def counted(call, *arguments):
        sizes, run = [], delta._run

        def counting(*given):
            sizes.append((len(given[4].values), len(given[6]), given[-1].size))
            return run(*given)

        with monkeypatch.context() as patch:
            patch.setattr(delta, "_run", counting)
            call(*arguments)
        return np.array(sizes)

    return counted


def test_paired_work_is_linear(forest, held):
    once, fourfold = (held(PTK().paired, forest * k, forest[::-1] * k).sum() for k in (1, 4))
    assert fourfold < 4.5 * once


def test_a_tile_is_bounded(forest, held):
    long = [Tree("S", forest[start : start + 20]) for start in range(100)]
    assert held(PTK(), long).max() <= 2**22
    assert held(PTK(), [Tree("x")] * 2000, [Tree("x")] * 9000).max() <= 2**20


def test_a_block_keeps_only_its_own_vectors(forest, monkeypatch):
    """Or each shard would hold those of all trees."""
    monkeypatch.setattr(tiler, "SIZES", tiler.Sizes(1024, 20))
    for block in CSPTK(SPACE)._tiler().blocks(forest):
        assert 0 < sum(map(len, block.columns().matches.vectors)) < 1024


def test_panels_are_lower_where_most_labels_differ(forest, held, monkeypatch):
    monkeypatch.setattr(tiler, "SIZES", tiler.Sizes(1024, 20))
    kernel = CSPTK(SPACE, same_pos=False, same_relation=False, threshold=0)
    expected, tall = kernel(forest), held(kernel, forest)[:, 0].max()
    monkeypatch.setattr(tiler, "SIGMA_CELLS", tall // 8)
    assert held(kernel, forest)[:, 0].max() < tall / 3
    np.testing.assert_allclose(kernel(forest), expected, atol=1e-6)


@pytest.mark.parametrize(("sizes", "reach"), [((64, 3), 1), ((200, 1), 30), ((50, 20), 500)])
def test_no_value_depends_on_the_tiles(forest, monkeypatch, sizes, reach):
    trees = forest[:60]
    kernels = PTK(), SSTK(), STK(), SPTK(SPACE, threshold=0), CSPTK(SPACE, threshold=0)
    expected = [kernel(trees) for kernel in kernels]
    monkeypatch.setattr(tiler, "SIZES", tiler.Sizes(*sizes))
    monkeypatch.setattr(blocks, "REACH", reach)
    for kernel, gram in zip(kernels, expected, strict=True):
        np.testing.assert_allclose(kernel(trees), gram, atol=1e-6)
        np.testing.assert_allclose(kernel(trees[9:], trees[:40]), gram[9:, :40], atol=1e-6)
        paired = kernel.paired(trees, trees[::-1])
        np.testing.assert_allclose(paired, gram[:, ::-1].diagonal(), atol=1e-6)


@pytest.mark.parametrize("children", [(), (Tree("x"),) * 3, [Tree("x")], None])
def test_a_tree_that_was_changed_by_force_is_refused(children):
    tree = Tree.parse("(S x)")
    object.__setattr__(tree, "children", children)
    with pytest.raises(TypeError, match="changed after it was made"):
        PTK()([tree, Tree("y")])


def test_a_subclass_may_compute_its_fields():
    def computed(name, function):
        slot = vars(Tree)[name]
        return property(lambda tree: function(slot.__get__(tree)), slot.__set__)

    class Mirrored(Tree):
        label = computed("label", str.lower)
        children = computed("children", lambda below: below[::-1])

    given = [Mirrored.parse(text) for text in ("(S (Aa Xx Yy) (Bb z))", "(S (aa xx yy) Bb)")]
    plain = [Tree.parse(text) for text in ("(s (bb z) (aa yy xx))", "(s bb (aa yy xx))")]
    assert np.array_equal(SPTK(SPACE)(given), SPTK(SPACE)(plain))


@pytest.mark.parametrize("kind", ["", "LEX", "COMP"])
def test_labels_with_the_same_bytes_differ(kind):
    labels = ["r<AS,*::*>", "r<十,*::*>"] if kind == "COMP" else ["AS", "十"]
    for kernel in PTK(), SSTK(), CSPTK(SPACE), SPTK(SPACE, penn_leaves=True):
        assert kernel([Tree(label, kind=kind) for label in labels])[0, 1] == 0


def test_another_librarys_function_compiles_without_a_module():
    PTK()([Tree("x")])
    exec("def twice(x): return 2 * x", names := {})
    assert numba.njit(names["twice"])(21) == 42


def test_flattening_keeps_no_reference():
    tree = Tree("".join("own"), [Tree("x")])
    parts = tree, tree.label, tree.children, tree.children[0]
    before = list(map(sys.getrefcount, parts))
    assert flatten([tree]).field("label", np.arange(2)).tolist() == ["own", "x"]
    assert list(map(sys.getrefcount, parts)) == before


def test_another_process_gives_the_same_bits(forest, tmp_path):
    """Blocks are ordered by hashes, which differ from process to process."""
    compare = CSPTK(SPACE).against(forest)
    write_trees(stored := tmp_path / "trees", forest)
    (tmp_path / "compare").write_bytes(pickle.dumps(compare))
    code = """import numpy, pickle, sys
from treekernels.trees.tree_file import read_trees
numpy.save("gram.npy", pickle.load(open("compare", "rb"))(read_trees(sys.argv[1])))"""
    environment = os.environ | {"PYTHONHASHSEED": "random"}
    subprocess.run([sys.executable, "-c", code, stored], cwd=tmp_path, env=environment, check=True)
    assert np.array_equal(np.load(tmp_path / "gram.npy"), compare(forest))


@pytest.mark.parametrize(("home", "hits"), [("home", "1"), ("__pycache__/none", "0")])
def test_compiled_code_in_a_folder_that_cannot_be_written(tmp_path, home, hits):
    """A file in place of a folder stops even root."""
    (tmp_path / "__pycache__").touch()
    (tmp_path / "twice.py").write_text(
        "from treekernels.utils.jit import compiled\n"
        "twice = compiled(lambda x: 2 * x)\n"
        "print(twice(21), sum(twice.stats.cache_hits.values()))"
    )
    folders = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(tmp_path / home))
    options = {"cwd": tmp_path, "env": os.environ | folders | {"NUMBA_CACHE_DIR": ""}, "text": True}
    runs = [subprocess.check_output([sys.executable, "twice.py"], **options) for _ in range(2)]
    assert [run.split() for run in runs] == [["42", "0"], ["42", hits]]


def fan(labels):
    return Tree("root", [Tree(str(label)) for label in labels])


def test_wide_and_deep_trees():
    chain = Tree.parse("".join(f"(n{i} " for i in range(30)) + ")" * 30)
    counted = PTK(lam=1, mu=1, normalize=False).diag([fan(range(25)), chain])
    assert counted.tolist() == [33_554_457, 465]
    wide = [fan(range(130)), fan(range(600)), fan("x" * 130)]
    np.testing.assert_allclose(PTK(lam=1, mu=1).paired(wide, list(wide)), 1)


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_overflow_is_an_error(n_jobs):
    with pytest.raises(InputError, match="trees 1 and 1 .*lower lam or mu"):
        PTK(lam=1, mu=1, n_jobs=n_jobs)([fan("y"), fan("x" * 600)])


def test_a_failed_job_ends_the_run_before_all_are_prepared():
    jobs = iter([threads.TileJob(lambda: 1 / 0)] * 1000)
    with pytest.raises(ZeroDivisionError):
        threads.run_jobs(jobs, 2)
    assert len(list(jobs)) > 900


def test_no_job_runs_on_after_ctrl_c():
    started, ended, count = [], [], iter(range(200))

    def job():
        started.append(1)
        if next(count) == 20:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            time.sleep(0.3)
        time.sleep(0.01)
        ended.append(1)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            threads.run_jobs([threads.TileJob(job)] * 200, 2)
    finally:
        signal.signal(signal.SIGINT, before)
    assert len(ended) == len(started) < 200


@pytest.mark.parametrize("error", [InputError, KeyboardInterrupt])
@pytest.mark.parametrize("after", [0, 20, 500])
def test_an_error_while_preparing_jobs_comes_through(error, after):
    def jobs():
        yield from [threads.TileJob(int)] * after
        raise error("from the trees")

    with pytest.raises(error, match="from the trees"):
        threads.run_jobs(jobs(), 2)


def test_few_jobs_are_prepared_ahead():
    done = []

    def jobs():
        for index in range(2000):
            assert index - len(done) < 100
            yield threads.TileJob(partial(done.append, index))

    threads.run_jobs(jobs(), 2)
    assert sorted(done) == list(range(2000))


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("config", [{}, {"backend": "loky"}, {"prefer": "processes"}], ids=str)
def test_jobs_run_in_threads_with_one_blas_thread_and_the_usual_switch_interval(config):
    seen, expected = set(), (False, 1, sys.getswitchinterval())

    def look():
        blas = max(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")
        in_caller = threading.current_thread() is threading.main_thread()
        seen.add((in_caller, blas, sys.getswitchinterval()))

    with joblib.parallel_config(**config):
        threads.run_jobs([threads.TileJob(look)] * 12, 2)
    assert seen == {expected}


def test_a_small_call_starts_no_threads(forest, monkeypatch):
    compare = PTK(n_jobs=-1).against(forest * 7)
    monkeypatch.delattr(joblib, "Parallel")
    assert compare(forest[:1]).shape == (1, 4900)


def test_one_thread_does_not_import_joblib():
    code = """import sys
from treekernels import PTK, Tree
PTK()([Tree("x")])
assert "joblib" not in sys.modules"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_an_unnormalised_value_needs_no_norm():
    kernel, wide, narrow = PTK(lam=1, mu=1, normalize=False), [fan("x" * 600)], [fan("x")]
    assert kernel(wide, narrow) == kernel(narrow, wide) == kernel.paired(wide, narrow) == 1201


def test_subclasses_are_asked_word_by_word():
    class Swapped(Sum):
        def __call__(self, head, modifier):
            return head + modifier[::-1] * (head @ head)

    class Guessing(WordSpace):
        def __getitem__(self, key):
            return super().__getitem__("a" if key == "new" else key)

    space = Guessing(["a", "b"], [[1, 0], [0, 1]])
    trees = [Tree(label, kind="COMP") for label in ("r<a,b>", "r<b,new>", "r<a,a>")]
    sigma = CSPTK(space, composition=Swapped())(trees)
    np.testing.assert_allclose(sigma[:, 2], [0.5**0.5, 0.5**0.5, 1], rtol=1e-6)
    assert sigma[0, 1] == 0


def test_decay_on_a_soft_match():
    space = WordSpace(["cat", "dog"], [[1, 0], [0.5, 0.75**0.5]])
    cat, dog = Tree.parse("(N (LEX##cat::n))"), Tree.parse("(N (LEX##dog::n))")
    assert SPTK(space, normalize=False)([cat], [dog]) == pytest.approx(0.1088)


def test_a_zero_norm_gives_zero():
    trees, kernel = [Tree("x"), Tree.parse("(a x)")], PTK(terminal_factor=0)
    assert kernel(trees).tolist() == [[0, 0], [0, 1]]
    assert kernel.diag(trees).tolist() == [0, 1]


def test_a_real_star_is_not_a_missing_modifier():
    space = WordSpace(["a", "b"], [[1, 0], [1, 1]])
    lone, star, pair = (
        Tree(label, kind="COMP") for label in ("r<a::n,*::*>", "r<a::n,*::s>", "r<a::n,b::n>")
    )
    assert (CSPTK(space)([lone, star], [pair]) > 0).tolist() == [[True], [False]]


def test_no_trees():
    assert PTK()([]).shape == (0, 0)
    assert PTK()([Tree("x")], []).shape == (1, 0)
    assert PTK().paired([], []).shape == PTK().diag([]).shape == (0,)


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: PTK(0.4), TypeError, "positional"),
        (lambda: SPTK(SPACE, 0.01), TypeError, "positional"),
        (lambda: CSPTK(SPACE, "sum"), TypeError, "positional"),
        (lambda: SPTK("space.txt"), TypeError, "WordSpace"),
        (lambda: Tree("S", ["x"]), TypeError, "children are trees"),
        (lambda: PTK(lam=0), InputError, "lam"),
        (lambda: PTK(mu=float("nan")), InputError, "mu"),
        (lambda: PTK(formula="Kelp"), InputError, "formula"),
        (lambda: PTK(n_jobs=0), InputError, "n_jobs"),
        (lambda: SPTK(SPACE, threshold=-1), InputError, "threshold"),
        (lambda: CSPTK(SPACE, composition="add"), InputError, "sum, product, dilation"),
        (lambda: Dilation(direction="up"), InputError, "direction"),
        (lambda: Sum(alpha=0, beta=0), InputError, "alpha"),
        (lambda: PTK()(["(a b)"]), TypeError, r"X\[0\] is a str"),
        (lambda: PTK()(Tree("a")), TypeError, "list of trees"),
        (lambda: PTK().paired([Tree("a")], []), InputError, "as many"),
        (lambda: CSPTK(SPACE)([Tree("a", kind="COMP")]), InputError, "relation<head,modifier>"),
    ],
)
def test_bad_arguments(call, error, cause):
    with pytest.raises(error, match=cause):
        call()
