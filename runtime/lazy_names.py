"""Lets a package import each of its public names when that is first used."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def lazy_names(package: dict[str, Any], *homes: str) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """Returns `__getattr__` and `__dir__` for a package's globals. Its modules in `homes` are searched in turn."""

    def find(name: str) -> Any:
        if name not in package["__all__"]:
            raise AttributeError(f"module {package['__name__']!r} has no attribute {name!r}")
        modules = (import_module(f".{home}", package["__name__"]) for home in homes)
        return package.setdefault(name, next(getattr(module, name) for module in modules if hasattr(module, name)))

    return find, lambda: sorted({*package, *package["__all__"]})
