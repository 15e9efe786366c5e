"""The exceptions for faults that a user can mend."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any


class InputError(ValueError):
    """Bad input or a bad setting. The message stands alone, without a traceback.

    Examples
    --------
    >>> from treekernels import Tree
    >>> try:
    ...     Tree.parse("(S (NP")
    ... except InputError as error:
    ...     print(error)
    2 bracket(s) never closed
    """


class SetupError(InputError):
    """A fault of the cache, the network or a model. It is not blamed on the file being read."""


def whole_number(name: str, value: Any, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number from {least}, not {value!r}")
    return int(value)


@contextmanager
def located(source: object, line: int | None = None) -> Iterator[None]:
    """Put the file and line in front of an InputError raised inside."""
    try:
        yield
    except SetupError:
        raise
    except InputError as error:
        place = source if line is None else f"{source}, line {line}"
        raise InputError(f"{place}: {error}") from None


@contextmanager
def without_notices() -> Iterator[None]:
    """Mute the notices about a file that is only being looked into."""
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)
