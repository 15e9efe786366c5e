"""Compiling with numba, and its cache."""

import os
import subprocess
import sys

import numba
import pytest

from treekernels import PTK, Tree


def test_another_librarys_function_compiles_without_a_module():
    PTK()([Tree("x")])
    exec("def twice(x): return 2 * x", names := {})
    assert numba.njit(names["twice"])(21) == 42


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
