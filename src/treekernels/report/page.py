"""HTML from this package's templates, in which users' text stays text.

A template and a style sheet are named after the module that uses them, so that an edit to either
reruns the rules that import that module.
"""

from base64 import b64encode
from functools import cache
from typing import Any

from treekernels.utils.text import printable


def render(template: str, **values: Any) -> str:
    """Fill a template. Another template can hold the result without escaping it again."""
    from markupsafe import Markup

    return Markup(_environment().get_template(template).render(**values))


def whole_page(title: str, *sections: str) -> str:
    """Frame rendered sections as a page that needs no other file."""
    return str(_environment().get_template("page.html").module.whole_page(title, sections))


def sections_of(page: str) -> str:
    """Take the content of a `whole_page`, for another page to hold."""
    from markupsafe import Markup

    return Markup(page.partition('<main class="treekernels">')[2].rpartition("</main>")[0])


def notebook_cell(section: str) -> str:
    """Give a rendered section its style, for a notebook's own page."""
    return str(_environment().get_template("page.html").module.notebook_cell(section))


def data_url(svg: bytes) -> str:
    """Encode an SVG document as the source of an image."""
    return f"data:image/svg+xml;base64,{b64encode(svg).decode()}"


@cache
def _environment() -> Any:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    return Environment(
        loader=PackageLoader("treekernels", "report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_without_controls,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def _without_controls(value: Any) -> Any:
    is_text = isinstance(value, str) and not hasattr(value, "__html__")
    return printable(value) if is_text else value
