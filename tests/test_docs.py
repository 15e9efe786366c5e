"""Every example in the manual runs. docs/development.md says how each kind of block is treated."""

import argparse
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import tomllib
from contextlib import suppress
from pathlib import Path

import click
import pytest
from click.testing import CliRunner
from manual import EXAMPLES, PAGES, blocks, blocks_in, commands
from snakemake.cli import get_argument_parser
from workflows import ROOT, warm_environment

import treekernels
from treekernels import cli
from treekernels.models.config import default_config


class Parsed(BaseException):
    """Ends a benchmark that has accepted its arguments."""


def shape(output):
    """Without its digits, which another processor may round differently, and its spacing."""
    return re.sub(r"[\d\s]+", "", output)


class Reader:
    """Follows a page in the current folder."""

    planned = set()  # several pages show the same run

    def __init__(self, request, patch):
        self.request, self.patch, self.printed = request, patch, ""
        patch.setattr("signal.signal", lambda *_: None)
        patch.setattr("os.execv", self.snakemake)
        patch.setitem(sys.modules, "stanza", None)  # as after `pip install .`
        patch.setenv("TREEKERNELS_SPACE", str(request.getfixturevalue("small_space")))

    def follow(self, block):
        named = re.match(r"# ([\w-]+\.(py|yaml))\n", block.code)
        if block.language == "text":
            assert block.note != "output" or shape(block.code) in shape(self.printed)
        elif block.note.startswith("run by: "):
            test = f"def {block.note.removeprefix('run by: ')}(request"
            assert any(test in path.read_text() for path in (ROOT / "tests").rglob("test_*.py"))
        elif named:
            Path(named[1]).write_text(block.code)
        elif block.language == "python":
            exec(compile(block.code, block.place, "exec"), {"__name__": "__main__"})
        elif block.language == "yaml":
            Path("example.yaml").write_text(block.code)
            self.treekernels("run", "-n", "--configfile", "example.yaml")
        else:
            assert block.language == "sh", f"no test runs a block of {block.language!r}"
            self.printed = ""
            for command in commands(block.code):
                self.type(command, dry=block.note.startswith("dry run: "))

    def type(self, command, dry):
        line = command.partition("\n")[0]
        plain = not set(re.sub(r"""'.*?'|".*?"|#.*""", "", line)) & set("|<>;$*")
        match shlex.split(line, comments=True):
            case ["treekernels", name, *arguments] if dry:
                cli.main.commands[name].make_context(name, arguments)
            case _ if dry:
                self.bash(command, "-n")
            case ["cd", folder]:
                self.patch.chdir(folder)
            case ["pip", "install", requirement]:  # test_installed.py installs it
                project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
                assert requirement in [".", *(f".[{x}]" for x in project["optional-dependencies"])]
            case ["./run", *arguments]:
                self.plan(tuple(word for word in arguments if word != "-n"))
            case ["python", script, *arguments] if script.startswith("benchmarks/"):
                self.benchmark(ROOT / script, arguments)
            case ["treekernels", *arguments] if plain:
                self.treekernels(*arguments)
            case _:
                self.bash(command)

    def treekernels(self, *arguments):
        result = CliRunner().invoke(cli.main, arguments, catch_exceptions=False)
        assert result.exit_code == 0, f"{shlex.join(arguments)}\n{result.output}"
        self.printed += result.stdout

    def plan(self, arguments):
        if arguments not in self.planned:
            if "FOLDER" in " ".join(arguments) and not Path("FOLDER").exists():
                Path("FOLDER").symlink_to(self.request.getfixturevalue("public_data"))
            self.treekernels("run", "-n", *arguments)
            self.planned.add(arguments)

    def snakemake(self, _, command):
        if "-n" not in command:
            space = f"space={{vectors: {os.environ['TREEKERNELS_SPACE']}}}"
            command = [*command, "--config", "parser=spacy", space]
        self.run(command, warm_environment())

    def bash(self, command, *options):
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        self.run(["bash", "-euo", "pipefail", *options, "-c", command], {"PATH": path})

    def run(self, command, variables):
        env = os.environ | variables
        result = subprocess.run(command, env=env, capture_output=True, text=True, timeout=600)
        assert result.returncode == 0, f"{shlex.join(command)}\n{result.stdout}{result.stderr}"
        self.printed += result.stdout

    def benchmark(self, script, arguments):
        parse = argparse.ArgumentParser.parse_args

        def stop(parser):
            parse(parser, arguments)
            raise Parsed

        with self.patch.context() as patch, suppress(Parsed):
            patch.syspath_prepend(script.parent)
            patch.setattr(argparse.ArgumentParser, "parse_args", stop)
            parses = ".parse_args()" in script.read_text()  # any other is only imported
            runpy.run_path(str(script), run_name="__main__" if parses else None)


@pytest.fixture(scope="module")
def examples(request, tmp_path_factory):
    """The folder in which a reader starts: the example files, their model, and some stand-ins."""
    folder = shutil.copytree(EXAMPLES, tmp_path_factory.mktemp("manual") / "try")
    (folder / "data/ukwac").mkdir(parents=True)
    (folder / "data/ukwac/1.xml").write_text("<s>\nDogs\tNNS\tdog\nbark\tVVP\tbark\n</s>\n")
    shutil.copy(folder / "questions.csv", folder / "fragen.csv")
    shutil.copy(ROOT / "tests/sample/corpus.txt", folder / "korpus.txt")
    shutil.copytree(folder, folder / "docs/examples")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        Reader(request, patch).treekernels("train", "questions.csv", "--out", "model")
    return folder


@pytest.fixture
def reader(request, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    return Reader(request, monkeypatch)


@pytest.mark.parametrize("page", PAGES)
def test_a_pages_examples_run(page, examples, reader, tmp_path):
    shutil.copytree(examples, tmp_path, dirs_exist_ok=True)
    for block in blocks(page):
        try:
            reader.follow(block)
        except Exception as error:
            error.add_note(f"in the example at {block.place}")
            raise


@pytest.mark.parametrize(
    "page",
    [
        "```\necho no language\n```",
        "```toml\na = 1\n```",
        "1. In a list:\n\n   ~~~python\n   assert False\n   ~~~",
        "Indented:\n\n    false",
        "```sh\ncat > a <<'END'\nx\nEND\ntrue && grep y a\n```",
        "```sh\ntreekernels trees absent.csv\n```",
        "```sh\npython benchmarks/jobs.py --no-such-option\n```",
        "```sh\npip install '.[no-such-extra]'\n```",
        "```sh\necho one\n```\n\n```text\ntwo\n```",
        "```yaml\nno_such_key: 1\n```",
        "<!-- dry run: too slow -->\n```sh\ntreekernels train a.csv \\\n  --no-such-option\n```",
        "<!-- run by: test_that_is_not_there -->\n```python\n```",
    ],
)
def test_a_wrong_example_fails(page, reader):
    with pytest.raises((AssertionError, SystemExit, click.UsageError)):
        for block in blocks_in(page):
            reader.follow(block)


def first_table(page):
    return re.search(r"(?m)(^\|.*\n)+", (ROOT / page).read_text("utf-8"))[0]


def test_the_reference_lists_every_command_and_public_name():
    listed = re.findall(r"(?m)^\| `(\w+)", first_table("docs/reference/commands.md"))
    assert listed == list(cli.main.commands)
    names = re.findall(r"`(\w+)`", first_table("docs/reference/python.md"))
    assert sorted(names) == sorted(treekernels.__all__)


def test_the_reference_lists_every_config_key():
    page = (ROOT / "config/README.md").read_text("utf-8")
    for section, keys in default_config().items():
        if f"`{section}.*`" in page or f"`{section}.NAME`" in page:
            continue
        for key in [f"{section}.{key}" for key in keys] if isinstance(keys, dict) else [section]:
            assert f"`{key}`" in page


def test_every_option_that_the_manual_names_exists():
    """Those in running text, which no example runs."""
    ours = [option for command in cli.main.commands.values() for option in command.params]
    known = {name for option in ours for name in option.opts}
    known |= set(re.findall(r"--[\w-]+", get_argument_parser().format_help()))
    for path in (ROOT / "benchmarks").glob("*.py"):
        known |= set(re.findall(r"--[\w-]+", path.read_text()))
    for page in PAGES:
        text = re.sub(r"(?s)```.*?```", "", (ROOT / page).read_text("utf-8"))
        assert set(re.findall(r"`(--[\w-]+)", text)) <= known, page


def test_the_site_has_the_reference_and_loads_nothing_from_outside(tmp_path):
    build = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    names, options = (tmp_path / f"reference/{page}.html" for page in ("python", "commands"))
    assert all(f'id="treekernels.{x}"' in names.read_text("utf-8") for x in treekernels.__all__)
    assert all(f"Usage: treekernels {x} " in options.read_text("utf-8") for x in cli.main.commands)
    for page in tmp_path.rglob("*.html"):
        assert not re.search(r'<(?!a )[^>]*(src|href)="(https?:)?//', page.read_text("utf-8")), page
