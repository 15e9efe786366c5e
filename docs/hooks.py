"""What MkDocs adds to the pages: the READMEs, the changelog, and the reference from the code."""

import re
from pathlib import Path
from posixpath import dirname, join, normpath, relpath

import click
from mkdocs.structure.files import File

import treekernels
from treekernels import cli

ROOT = Path(__file__).parents[1]
# These stay where readers of the repository look for them.
ON_SITE = {
    "README.md": "index.md",
    "config/README.md": "reference/config.md",
    "CHANGELOG.md": "changelog.md",
}
IN_REPOSITORY = {page: source for source, page in ON_SITE.items()}
RETURNED = [
    "report.evaluation.Evaluation",
    "explain.explanation.Explanation",
    "report.fragments.Fragments",
]


def on_files(files, config):
    for source, page in ON_SITE.items():
        files.append(File.generated(config, page, abs_src_path=str(ROOT / source)))
    return files


def on_page_markdown(markdown, page, **_):
    here = page.file.src_uri
    source = IN_REPOSITORY.get(here, f"docs/{here}")

    def on_site(link):
        target = normpath(join(dirname(source), link[0]))
        if target not in ON_SITE and not target.startswith("docs/"):
            return link[0]  # MkDocs reports it
        return relpath(ON_SITE.get(target, target.removeprefix("docs/")), dirname(here))

    markdown = re.sub(r"(?<=\]\()[\w./-]+(?=[#)])", on_site, markdown)
    generators = {"commands": command_help, "names": docstrings}
    return re.sub(r"<!-- generated: (\w+) -->", lambda found: generators[found[1]](), markdown)


def command_help():
    root = cli.main.make_context("treekernels", [], resilient_parsing=True, terminal_width=80)
    sections = ["## Every option"]
    for name in cli.main.list_commands(root):
        command = cli.main.get_command(root, name)
        text = click.Context(command, root, name, **command.context_settings).get_help()
        sections.append(f"### treekernels {name}\n\n```text\n{text}\n```")
    return "\n\n".join(sections)


def docstrings():
    """The public names, under the headings and in the order of the page's own table."""
    page, sections = (ROOT / "docs/reference/python.md").read_text("utf-8"), []
    for heading, cell in re.findall(r"(?m)^\| (.+) \| (`.+`) \|$", page):
        if names := [name for name in re.findall(r"`(\w+)`", cell) if name in treekernels.__all__]:
            sections += [f"## {heading}", *(f"::: treekernels.{name}" for name in names)]
    unmade = "options: {merge_init_into_class: false}"  # users never construct these
    sections += ["## What they return"]
    sections += [f"::: treekernels.{name}\n    {unmade}" for name in RETURNED]
    return "\n\n".join(sections)
