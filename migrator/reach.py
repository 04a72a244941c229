"""Follows links from one thing to the next, such as calls between methods or references between files."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def reachable(first: Iterable[T], following: Callable[[T], Iterable[T]]) -> list[T]:
    """Returns these items and all that `following` leads to from them, each once and the nearest first."""
    found = list(dict.fromkeys(first))
    seen = set(found)
    for item in found:
        for other in following(item):
            if other not in seen:
                seen.add(other)
                found.append(other)
    return found
