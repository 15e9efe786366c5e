"""The error for a stored model or index that does not hold together."""

from collections.abc import Iterator
from contextlib import contextmanager

from treekernels.utils.errors import InputError, SetupError
from treekernels.utils.files import StrPath
from treekernels.utils.text import printable


def damaged(path: StrPath, cause: object, what: str = "model") -> SetupError:
    return SetupError(
        f"{path}: the {what} is damaged ({printable(str(cause)[:200])}); restore a copy, or delete "
        f"it and {'train' if what == 'model' else 'make'} it again"
    )


@contextmanager
def as_damage(path: StrPath | None, what: str = "model") -> Iterator[None]:
    """Blame what goes wrong on what was read from there, if any.

    No check at opening can foresee all that its author may have put together.
    """
    try:
        yield
    except (InputError, OSError, MemoryError, ImportError, Warning):
        raise
    except Exception as error:
        if path is None:
            raise
        raise damaged(path, f"{type(error).__name__}: {error}", what) from error
