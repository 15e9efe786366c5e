"""HTML from this package's templates, in which users' text stays text.

A page's template extends page.html, which has the one style sheet and forbids every load.
"""

from functools import cache
from typing import Any

from treekernels.utils.text import printable


def render(template: str, **values: Any) -> str:
    """The result is `Markup`, so it may be a value of another template without being escaped."""
    from markupsafe import Markup

    return Markup(_environment().get_template(template).render(**values))


@cache
def _environment() -> Any:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    return Environment(
        loader=PackageLoader("treekernels", "report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def _printable(value: Any) -> Any:
    is_text = isinstance(value, str) and not hasattr(value, "__html__")
    return printable(value) if is_text else value
