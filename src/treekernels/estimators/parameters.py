"""Reaching a kernel's options from a search, as `kernel__lam`."""

from collections.abc import Iterator
from dataclasses import fields, is_dataclass, replace
from typing import Any, Self

from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from treekernels.utils.errors import InputError


class Estimator(BaseEstimator):
    """Kernels are immutable, so setting an option replaces the kernel."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        own = super().get_params(deep=False)
        return dict(item for name in own for item in _flat(name, own[name])) if deep else own

    def set_params(self, **params: Any) -> Self:
        super().set_params(**{key: value for key, value in params.items() if "__" not in key})
        for key in sorted(key for key in params if "__" in key):
            if key not in self.get_params():
                nested = ", ".join(known for known in self.get_params() if "__" in known)
                raise InputError(f"there is no parameter {key!r}; the nested ones are {nested}")
            name, *path = key.split("__")
            setattr(self, name, _replaced(getattr(self, name), path, params[key]))
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.string = False, True  # as CountVectorizer
        return tags


def _flat(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    yield name, value
    for field in fields(value) if is_dataclass(value) else ():
        yield from _flat(f"{name}__{field.name}", getattr(value, field.name))


def _replaced(whole: Any, path: list[str], value: Any) -> Any:
    if not path:
        return value
    return replace(whole, **{path[0]: _replaced(getattr(whole, path[0]), path[1:], value)})
