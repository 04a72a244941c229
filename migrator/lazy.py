"""Puts off work until its result is first used."""

import functools
import re
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

__all__ = ["cached_property", "regex"]

if TYPE_CHECKING or sys.version_info >= (3, 12):
    from functools import cached_property
else:

    class cached_property:
        """Python 3.11's own takes a lock on each first use, which large projects feel."""

        def __init__(self, compute: Callable[[Any], Any]) -> None:
            self._compute, self._name = compute, compute.__name__
            functools.update_wrapper(self, compute)

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            value = self._compute(instance)
            object.__setattr__(instance, self._name, value)  # Through `__dict__`, each instance would get a real dict.
            return value


if TYPE_CHECKING:
    from re import compile as regex
else:

    class regex:
        """Works like `re.compile`, for a module's constants. A hook would otherwise compile many that it never uses."""

        def __init__(self, pattern: str | bytes, flags: int = 0) -> None:
            self.pattern, self._flags = pattern, flags

        def __getattr__(self, name: str) -> Any:
            value = getattr(re.compile(self.pattern, self._flags), name)
            setattr(self, name, value)
            return value
