import pytest

from treekernels.data.rows import Data
from treekernels.data.table import Layout


@pytest.fixture
def cells(tmp_path):
    """Each row's texts and any label or score, from a file with this name and content."""

    def read(name, content, labelled=None, **layout):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        rows = Data.read(tmp_path / name, Layout(**layout), labelled=labelled).rows()
        return [[*row.texts, row.gold] if row.gold != "" else row.texts for row in rows]

    return read
