import subprocess
import sys

import pytest
import tiny_stanza
from filelock import FileLock


@pytest.fixture(scope="session")
def stanza_folder(tmp_path_factory):
    """The tiny pipeline, trained once for all workers. Tests change only copies of it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if base.name.startswith("popen-") else base) / "tiny stanza"
    with FileLock(f"{folder}.lock"):
        if not (folder / "resources.json").exists():
            folder.mkdir(exist_ok=True)
            subprocess.run([sys.executable, tiny_stanza.__file__, folder], cwd=folder, check=True)
    return folder
