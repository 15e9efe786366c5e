"""The package, installed apart from the checkout: from a wheel, and from a git URL."""

import ast
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
import yaml
from manual import EXAMPLES, blocks, commands
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from workflows import ROOT, SHORT, assert_same_results, with_sample

LEFT_OUT = re.compile(r"treekernels|stanza|torch|transformers")  # ours, and the extras


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, tmp_path_factory):
    """The bin folder of an environment as `pip install` leaves it. It borrows our dependencies."""
    folder = tmp_path_factory.mktemp(request.param)
    source, pip = folder / "source", [sys.executable, "-m", "pip", "--quiet"]
    made = shutil.ignore_patterns(".*", "results", "resources", "logs", "build", "*.egg-info")

    def ignored(where, names):
        own = {"data", "site", "try"} if Path(where) == ROOT else {"__pycache__"}
        return (made(where, names) | own) - {".gitignore"}

    def run(*command):
        subprocess.run(command, cwd=folder, check=True)

    shutil.copytree(ROOT, source, ignore=ignored)
    assert not any(path.is_symlink() for path in (ROOT / "src").rglob("*"))
    run(sys.executable, "-m", "venv", "--without-pip", "env")
    packages = next(folder.glob("env/lib/*/site-packages"))
    for package in Path(sysconfig.get_path("purelib")).iterdir():
        if not LEFT_OUT.search(package.name):
            (packages / package.name).symlink_to(package)

    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    if request.param == "wheel":
        run(*pip, "wheel", *offline, source)
        [requirement] = folder.glob("*.whl")
    else:
        git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.org"]
        run(*git, "init", "--quiet")
        run(*git, "add", ".")
        run(*git, "commit", "--quiet", "--no-gpg-sign", "--message", "All")
        requirement = f"git+{source.as_uri()}"
    run(*pip, "--python", "env/bin/python", "install", *offline, requirement)
    shutil.rmtree(source)
    return folder / "env/bin"


def shell(script, folder, installed):
    env = os.environ | {"PATH": f"{installed}:{os.defpath}", "PYTHONPATH": ""}
    result = subprocess.run(
        ["bash", "-euc", script], cwd=folder, env=env, capture_output=True, text=True, timeout=600
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_it_runs_the_sample(installed, first_run, tmp_path):
    where = shell("python -c 'import treekernels; print(treekernels.__file__)'", "/", installed)
    assert where.startswith(str(installed.parent))
    (with_sample(tmp_path) / "short.yaml").write_text(yaml.safe_dump(SHORT))
    shell("treekernels run --configfile tests/sample/config.yaml short.yaml", tmp_path, installed)
    assert_same_results(tmp_path, first_run[0])
    packaged = "treekernels run -n --logger-treekernels-full --configfile config/wikitext.yaml"
    assert "results/wikitext/report.html" in shell(packaged, tmp_path, installed)
    wrappers = Path(where).parent.glob("project/workflow/profiles/slurm/bin/*")
    assert {path.name for path in wrappers if os.access(path, os.X_OK)} == {"sacct", "squeue"}


def test_it_runs_the_readmes_example(installed, tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "docs/examples")
    script = []
    for block in blocks("README.md"):
        if block.language == "sh":
            script += [x for x in commands(block.code) if not x.startswith(("./run", "pip "))]
        elif block.language == "python":
            script += [f"python <<'PYTHON'\n{block.code}PYTHON"]
    printed = shell("\n".join(script), tmp_path, installed)

    assert "words_middle" in printed  # the default model, with its encoder
    assert "Who opened the new museum?\tHUM\t" in printed
    assert "singer" in (tmp_path / "try/why.html").read_text()
    assert printed.endswith("['LOC']\n")


def test_every_import_is_a_declared_dependency():
    """The borrowed environment would hide a missing one."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = {"stanza_parser.py": "stanza", "transformer.py": "contextual"}
    extras["keyed.py"] = extras["writing.py"] = "parquet"
    distributions = packages_distributions()
    for path in (ROOT / "src/treekernels").rglob("*.py"):
        extra = project["optional-dependencies"].get(extras.get(path.name), [])
        needed = {canonicalize_name(Requirement(x).name) for x in project["dependencies"] + extra}
        for node in ast.walk(ast.parse(path.read_text())):
            names = [node.module] if isinstance(node, ast.ImportFrom) else []
            names += [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            tops = {name.partition(".")[0] for name in names} - sys.stdlib_module_names
            for top in tops - {"treekernels"}:
                assert needed & set(map(canonicalize_name, distributions[top])), (path, top)
