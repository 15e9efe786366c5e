"""The manual's pages, and their code blocks."""

import re
from typing import NamedTuple

from markdown_it import MarkdownIt
from workflows import ROOT

EXAMPLES = ROOT / "docs/examples"
PAGES = ["README.md", "config/README.md"]
PAGES += sorted(str(path.relative_to(ROOT)) for path in (ROOT / "docs").rglob("*.md"))


class Block(NamedTuple):
    place: str
    language: str
    code: str
    note: str  # an HTML comment just before it, or "output" just after a block for the shell


def blocks_in(text, page=""):
    """Every block that Markdown shows as code, also in a list. An indented one is for the shell."""
    note = ""
    for token in MarkdownIt().parse(text):
        assert token.type != "html_block" or "<pre" not in token.content, page
        if token.type in ("fence", "code_block"):
            language = token.info.strip() if token.type == "fence" else "sh"
            yield Block(f"{page}:{token.map[0] + 1}", language, token.content, note)
        comment = token.type == "html_block" and re.fullmatch(r"<!-- (.*) -->\s*", token.content)
        note = comment[1] if comment else "output" if token.info == "sh" else ""


def blocks(page):
    return list(blocks_in((ROOT / page).read_text("utf-8"), page))


def examples_for(request):
    """The code of the blocks that are left to the running test."""
    note = f"run by: {request.node.originalname}"
    return [block.code for page in PAGES for block in blocks(page) if block.note == note]


def commands(script):
    """A shell block's commands: a line with its continuations or its here-document."""
    lines = script.replace("\\\n", "")
    for found in re.finditer(r"(?m)^.*<< ?'?(\w+)'?.*\n(?s:.*?)^\1$|^[^#\n].*", lines):
        yield from [found[0]] if found[1] else found[0].split(" && ")
