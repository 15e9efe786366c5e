"""`./run` accepts only the Pythons and systems for which the pinned packages exist."""

import os
import shutil
import subprocess
import sys

import pytest
from workflows import ROOT

# Runs ./run's checks as another platform would, and stops where ./run makes the environment.
PYTHON = """#!{executable} -S
import platform, sys
if sys.argv[1] == "-m":
    sys.exit("accepted")
sys.version_info = {version}
platform.system, platform.machine = lambda: {system!r}, lambda: {machine!r}
platform.libc_ver, platform.mac_ver = lambda: {release}, lambda: {release}[::-1]
platform.platform = lambda: "this one"
exec(sys.argv[2])
"""
LINUX = "Linux", "x86_64", ("glibc", "2.28")
OTHER_PYTHON, OTHER_SYSTEM = "run: PYTHON=python3.13 ./run", "This Python is for this one."


@pytest.mark.parametrize(
    ("minor", "system", "machine", "release", "answer"),
    [
        (11, *LINUX, "accepted"),
        (13, "Linux", "aarch64", ("glibc", "2.100"), "accepted"),
        (12, "Darwin", "arm64", ("", "14.0"), "accepted"),
        (10, *LINUX, OTHER_PYTHON),
        (14, *LINUX, OTHER_PYTHON),
        (12, "Linux", "x86_64", ("glibc", "2.17"), OTHER_SYSTEM),
        (12, "Linux", "x86_64", ("", ""), OTHER_SYSTEM),  # musl
        (12, "Linux", "ppc64le", ("glibc", "2.36"), OTHER_SYSTEM),
        (12, "Darwin", "arm64", ("", "13.7.1"), OTHER_SYSTEM),
        (12, "Darwin", "x86_64", ("", "15.1"), OTHER_SYSTEM),
        (12, "Windows", "AMD64", ("", ""), OTHER_SYSTEM),
    ],
)
def test_platforms(tmp_path, minor, system, machine, release, answer):
    for name in ("run", "requirements.txt", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    platform = {"version": (3, minor, 1), "system": system, "machine": machine, "release": release}
    (python := tmp_path / "python").write_text(PYTHON.format(executable=sys.executable, **platform))
    python.chmod(0o755)
    environment = os.environ | {"PYTHON": str(python)}
    result = subprocess.run([tmp_path / "run"], env=environment, capture_output=True, text=True)
    assert result.returncode == 1 and result.stderr.rstrip().endswith(answer)
    assert ("Installing" in result.stderr) == (answer == "accepted")
