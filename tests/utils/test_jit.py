"""Compiling with numba, and its cache."""

import errno
import os
import subprocess
import sys
from importlib import import_module, reload

import numba
import pytest

from treekernels import InputError

TWICE = """from treekernels.utils.jit import compiled
@compiled
def add(a, b): return a + b
@compiled
def twice(x): return add(x, x)
"""


@pytest.fixture
def twice(tmp_path, monkeypatch):
    """Defines the function anew, as another process would."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "doubling.py").write_text(TWICE)
    yield lambda: reload(import_module("doubling")).twice
    del sys.modules["doubling"]


@pytest.mark.parametrize(("ending", "kept"), [("nbi", 0), ("nbi", 40), ("nbc", 500)])
def test_a_damaged_cache_is_replaced(twice, tmp_path, caplog, ending, kept):
    twice()(1)
    for file in tmp_path.rglob(f"*.{ending}"):
        file.write_bytes(file.read_bytes()[:kept])
    assert twice()(21) == 42
    [line] = caplog.messages
    assert str(tmp_path) in line and "is damaged" in line
    assert (again := twice())(2) == 4 and again.dispatcher.stats.cache_hits


def test_a_full_cache_is_named_and_leaves_no_index_to_older_code(twice, tmp_path, monkeypatch):
    def only_indexes(source, target, replace=os.replace):
        if str(target).endswith(".nbc"):
            raise OSError(errno.ENOSPC, "No space left on device")
        replace(source, target)

    assert twice()(1) == 2
    (tmp_path / "doubling.py").write_text(TWICE.replace("a + b", "a + b + 1"))
    function = twice()
    with monkeypatch.context() as full, pytest.raises(InputError, match="No space") as raised:
        full.setattr(os, "replace", only_indexes)
        function(1)
    assert str(tmp_path) in str(raised.value) and "$NUMBA_CACHE_DIR" in str(raised.value)
    assert twice()(1) == 3


def test_types_of_cpu_share_no_file(twice, tmp_path):
    twice()(1)
    other = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": ""}
    code = "import doubling; doubling.twice(1)"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=other, check=True)
    assert len(list(tmp_path.rglob("doubling.twice*.nbi"))) == 2


@pytest.mark.parametrize(("home", "hits"), [("home", "1"), ("__pycache__/none", "0")])
def test_compiled_code_in_a_folder_that_cannot_be_written(tmp_path, home, hits):
    """A file in place of a folder stops even root."""
    (tmp_path / "__pycache__").touch()
    (tmp_path / "twice.py").write_text(
        "from treekernels.utils.jit import compiled\n"
        "twice = compiled(lambda x: 2 * x)\n"
        "print(twice(21), sum(getattr(twice, 'dispatcher', twice).stats.cache_hits.values()))"
    )
    folders = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(tmp_path / home))
    options = {"cwd": tmp_path, "env": os.environ | folders | {"NUMBA_CACHE_DIR": ""}, "text": True}
    runs = [subprocess.check_output([sys.executable, "twice.py"], **options) for _ in range(2)]
    assert [run.split() for run in runs] == [["42", "0"], ["42", hits]]
