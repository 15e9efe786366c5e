"""`./run`, with stubs in place of Python, pip, Snakemake and pytest."""

import os
import shlex
import shutil
import signal
import subprocess
import sys

import pytest
from snakemake.cli import parse_config
from workflows import ROOT

from treekernels.cli.run import run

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


def copy_script(folder):
    for name in ("run", "requirements.txt", "pyproject.toml"):
        shutil.copy(ROOT / name, folder)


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
def test_only_platforms_with_the_pinned_packages_are_accepted(
    tmp_path, minor, system, machine, release, answer
):
    copy_script(tmp_path)
    platform = {"version": (3, minor, 1), "system": system, "machine": machine, "release": release}
    (python := tmp_path / "python").write_text(PYTHON.format(executable=sys.executable, **platform))
    python.chmod(0o755)
    environment = os.environ | {"PYTHON": str(python)}
    result = subprocess.run([tmp_path / "run"], env=environment, capture_output=True, text=True)
    assert result.returncode == 1 and result.stderr.rstrip().endswith(answer)


# pip logs what it is asked for, and installs it unless the file `broken` says otherwise.
STUBS = {
    "python": f"""#!/bin/bash
case "$1 $2" in
    "-m venv") rm -rf .venv; mkdir .venv; cp -R stubs .venv/bin ;;
    "-m pip") echo "${{@: -1}}" >>asked
        [[ -e broken ]] && exit "$(cat broken)"
        echo "${{@: -1}}" >>.venv/has ;;
    "-P -c") exec "{sys.executable}" "$@" ;;
esac
""",
    "pytest": '#!/bin/bash\necho pytest "${@: -1}"\n',
    "snakemake": f"""#!{sys.executable}
import os, sys, time
needs = [each.removeprefix("needs=") for each in sys.argv if each.startswith("needs=")]
if missing := [each for each in needs if each not in open(".venv/has").read()]:
    if file := os.environ.get("TREEKERNELS_MISSING_EXTRAS"):
        with open(file, "w") as names:
            names.write(missing[0] if "in turn" in sys.argv else ",".join(missing))
    else:
        print("Error: an extra is missing", file=sys.stderr)
    sys.exit(78)
print(sys.argv[1:], flush=True)
if "wait" in sys.argv:
    time.sleep(60)
sys.exit(int(sys.argv[-1]) if sys.argv[-1].isdigit() else 0)
""",
}


class Clone:
    def __init__(self, folder):
        self.folder = folder
        (folder / "stubs").mkdir(parents=True)
        copy_script(folder)
        for name, code in STUBS.items():
            (folder / "stubs" / name).write_text(code)
            (folder / "stubs" / name).chmod(0o755)

    def start(self, *arguments):
        return subprocess.Popen(
            [self.folder / "run", *arguments],
            env=os.environ | {"PYTHON": "stubs/python"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # as in a terminal
        )

    def run(self, *arguments, status=0):
        """Return what pip was asked to install, and keep the last line that was printed."""
        (asked := self.folder / "asked").write_text("")
        with self.start(*arguments) as process:
            printed = process.communicate(timeout=60)[0]
        assert process.returncode == status, printed
        self.last_line = printed.splitlines()[-1]
        return asked.read_text().split()


@pytest.fixture
def clone(tmp_path):
    return Clone(tmp_path / "a clone")


def test_the_default_run_installs_no_extra_and_a_second_one_nothing(clone):
    assert (clone.run(), clone.run()) == (["."], [])
    assert clone.last_line == "['--cores', 'all']"


def test_a_config_gets_its_extras_once_and_then_runs_with_its_arguments(clone):
    assert clone.run("needs=stanza", "a b") == [".", ".[stanza]"]
    assert clone.last_line == "['--cores', 'all', 'needs=stanza', 'a b']"
    assert clone.run("needs=stanza") == []
    assert clone.run("needs=parquet", "needs=contextual") == [".[contextual,parquet,stanza]"]


def test_extras_that_are_found_missing_in_turn(clone):
    asked = clone.run("needs=parquet", "needs=stanza", "in turn")
    assert asked == [".", ".[parquet]", ".[parquet,stanza]"]


def test_the_tests_get_every_extra_once(clone):
    assert clone.run("test", "-x") == [".[contextual,dev,parquet,stanza]"]
    assert clone.last_line == "pytest -x"
    assert clone.run("test") == clone.run("needs=stanza") == []


def test_new_pins_reach_the_extras_too(clone):
    clone.run("needs=stanza")
    (clone.folder / "requirements.txt").write_text("stanza==99\n")
    assert clone.run() == [".[stanza]"]


def test_a_moved_clone_is_set_up_again(clone):
    clone.run("needs=stanza")
    clone.folder = clone.folder.rename(clone.folder.with_name("moved"))
    assert clone.run() == ["."]


@pytest.mark.parametrize("arguments", [[], ["test"]])
def test_a_failed_install_is_tried_again(clone, arguments):
    (clone.folder / "broken").write_text("1")
    failed = clone.run(*arguments, status=1)
    (clone.folder / "broken").unlink()
    assert clone.run(*arguments) == failed != []


def test_an_extra_that_stays_missing_is_an_error_and_no_loop(clone):
    clone.run()
    (clone.folder / "broken").write_text("0")
    assert clone.run("needs=stanza", status=78) == [".[stanza]"]
    assert clone.last_line == "Error: an extra is missing"


@pytest.mark.parametrize("status", [1, 78])
def test_snakemakes_status_is_the_scripts(clone, status):
    assert clone.run(str(status), status=status) == ["."]


@pytest.mark.parametrize("needs", [[], ["needs=stanza"]])
@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_reaches_snakemake(clone, needs, sent):
    with clone.start(*needs, "wait") as process:
        next(line for line in process.stdout if "wait" in line)
        process.send_signal(sent)
        process.communicate(timeout=30)  # an orphan would keep the pipe open
    assert process.returncode == -sent


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        (["--config", "space.window=5"], {"space": {"window": "5"}}),
        (["--config=tasks.a.models=[x, y]", "-n"], {"tasks": {"a": {"models": ["x", "y"]}}}),
        (["-n", "-C", "name=a.b", "folders.a=b, c"], {"name": "a.b", "folders": {"a": "b, c"}}),
    ],
)
def test_a_dotted_key_gets_the_form_that_works(clone, given, meant):
    clone.run(*given, status=1)
    with pytest.raises(SystemExit) as ended:
        run.main(given)
    assert clone.last_line == ended.value.code
    nested = clone.last_line.removeprefix("Error: --config takes no dotted keys; write --config ")
    assert parse_config(shlex.split(nested)) == meant
    others = ["--config", *shlex.split(nested), "--set-resources", "a.b=1"]
    assert clone.run(*others) == [] and clone.last_line == str(["--cores", "all", *others])
