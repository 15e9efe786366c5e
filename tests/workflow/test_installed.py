"""The built wheel, installed apart from the checkout: the sample, and the tutorial."""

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

import numpy as np
import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from workflows import ROOT, SHORT, assert_same_results, table, with_sample

from treekernels.models.config import default_config
from treekernels.utils.digests import digest


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """An environment's bin folder. It borrows our dependencies, but not our treekernels."""
    folder = tmp_path_factory.mktemp("wheel")
    source, pip = folder / "source", [sys.executable, "-m", "pip", "--quiet"]
    made = shutil.ignore_patterns(".*", "results", "resources", "logs", "build", "*.egg-info")

    def ignored(where, names):
        return made(where, names) | ({"data"} if Path(where) == ROOT else {"__pycache__"})

    shutil.copytree(ROOT, source, ignore=ignored)
    assert not any(path.is_symlink() for path in (ROOT / "src").rglob("*"))
    offline = ["--no-deps", "--no-index"]
    subprocess.run(
        [*pip, "wheel", *offline, "--no-build-isolation", source], cwd=folder, check=True
    )
    shutil.rmtree(source)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "env"], check=True)
    install = ["--python", folder / "env/bin/python", "install", *offline, *folder.glob("*.whl")]
    subprocess.run([*pip, *install], check=True)
    packages = next(folder.glob("env/lib/*/site-packages"))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "env/bin"


def shell(script, folder, installed, **variables):
    env = os.environ | {"PATH": f"{installed}:{os.defpath}", "PYTHONPATH": ""} | variables
    result = subprocess.run(
        ["bash", "-euc", script], cwd=folder, env=env, capture_output=True, text=True, timeout=600
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_the_wheel_runs_the_sample(installed, first_run, tmp_path):
    where = shell("python -c 'import treekernels; print(treekernels.__file__)'", "/", installed)
    assert where.startswith(str(installed.parent))
    (with_sample(tmp_path) / "short.yaml").write_text(yaml.safe_dump(SHORT))
    shell("treekernels run --configfile tests/sample/config.yaml short.yaml", tmp_path, installed)
    assert_same_results(tmp_path, first_run[0])
    packaged = "treekernels run -n --configfile config/wikitext.yaml"
    assert "results/wikitext/report.html" in shell(packaged, tmp_path, installed)


def test_the_tutorial(installed, small_space, small_parser, cache, server, tmp_path):
    """The small space and parser stand in for the defaults, and the model hub has no Stanza."""
    default_model = digest(default_config()["spacy"]["download"]["sha256"])
    (cache / f"spacy-{default_model}").symlink_to(small_parser.folder)
    script = """treekernels() {
        if [[ $1 == run ]]; then set -- "$@" --config "space={vectors: $TREEKERNELS_SPACE}"; fi
        command treekernels "$@"
    }\n"""
    blocks = re.findall(r"(?s)```(\w+)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text())
    for language, code in blocks:
        script += {"sh": code, "python": f"python <<'PYTHON'\n{code}PYTHON\n"}[language]
    (folder := tmp_path / "empty").mkdir()
    variables = {"TREEKERNELS_SPACE": str(small_space), "HF_ENDPOINT": server.url}
    variables["STANZA_RESOURCES_URL"] = server.url
    printed = shell(script, folder, installed, **variables)

    assert printed.startswith("Cross-validated accuracy")
    assert re.search(
        r"text\tpredicted\nThe shipment has not come\t(billing|delivery|fault)", printed
    )
    assert "<svg" in (folder / "why.html").read_text()
    assert len(table(folder / "scored.tsv").predicted) == 10
    assert np.load(folder / "gram.npy").shape == (24, 24)
    assert (folder / "tuned-model/header.json").exists()
    assert len(table(folder / "results/mine/tickets/scores.tsv")) == 3


def test_every_import_is_a_declared_dependency():
    """The borrowed environment would hide a missing one."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = {"stanza_parser.py": "stanza", "torch_encoder.py": "contextual"}
    extras["parquet.py"] = "parquet"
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
