"""Puts a graph's nodes in an order that can be executed."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

from runtime.errors import DamagedModelError

Key = TypeVar("Key", bound=Hashable)


def dependencies_first(roots: Iterable[Key], dependencies: Callable[[Key], Iterable[Key]]) -> Iterator[Key]:
    """Lists the roots and all that they depend on, each after its dependencies and otherwise in order."""
    finished: dict[Key, bool] = {}
    stack = [(root, False) for root in roots][::-1]
    while stack:
        key, leaving = stack.pop()
        if leaving:
            finished[key] = True
            yield key
        elif key not in finished:
            finished[key] = False
            stack.append((key, True))
            stack.extend([(dependency, False) for dependency in dependencies(key)][::-1])
        elif not finished[key]:
            raise DamagedModelError("the graph has a cycle")
