"""The library's examples run as they are printed."""

import re

import pytest
from workflows import ROOT

PAGES = ["library", "operators", "subset-trees", "linear-composition", "distributed-trees"]


@pytest.mark.parametrize("page", PAGES)
def test_a_pages_examples_run(page):
    blocks = re.findall(r"(?s)```python\n(.*?)```", (ROOT / f"docs/{page}.md").read_text())
    assert blocks
    for block in blocks:
        exec(block, {})
