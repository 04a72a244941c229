"""Searches whole files for rare text, several times faster than Python's own searches do."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from operator import itemgetter
from typing import Any

import stringzilla

_NO_END = (1 << 31) - 1
"""An offset past the end of any file that is read. It fits a C `long` on every system."""

find: Callable[[bytes, bytes, int, int], int] = stringzilla.find
"""Works like `bytes.find`: it takes the content, the text, a start and an end."""


class Search:
    """A fixed text, and a regular expression for what follows it. It is used like a compiled pattern.

    The expression is only tried where the text stands, so this is quick if the text is on few lines of a file.
    """

    def __init__(self, text: bytes, followed_by: bytes = b"") -> None:
        self._text, self._followed_by = text, followed_by

    @cached_property
    def _pattern(self) -> re.Pattern[bytes]:
        return re.compile(re.escape(self._text) + self._followed_by)

    def search(self, content: bytes, start: int = 0, end: int = _NO_END) -> re.Match[bytes] | None:
        while start < end and (start := find(content, self._text, start, end)) >= 0:
            if found := self._pattern.match(content, start, end):
                return found
            start += 1
        return None

    def finditer(self, content: bytes, start: int = 0, end: int = _NO_END) -> Iterator[re.Match[bytes]]:
        while found := self.search(content, start, end):
            yield found
            start = found.end()


def occurrences(text: bytes, content: bytes, start: int = 0, end: int = _NO_END) -> int:
    return stringzilla.count(content, text, start, end) if start < end else 0


def following(text: bytes, pattern: re.Pattern[bytes], content: bytes, group: int = 1) -> list[bytes]:
    """Matches the pattern right after each occurrence of the text, and returns one group of each match.

    Unlike `Search`, this is also quick if the text is common.
    """
    return [found[group] for found in map(pattern.match, _stretches_after(text, content)) if found]


def distinct_after(text: bytes, length: int, content: bytes) -> set[bytes]:
    """Returns the distinct values of the `length` bytes, or fewer, that follow each occurrence of the text."""
    return set(map(bytes, set(map(itemgetter(slice(length)), _stretches_after(text, content)))))


def _stretches_after(text: bytes, content: bytes) -> Iterator[Any]:
    """Yields the content from each occurrence of the text to the next, as views and not as copies."""
    return islice(stringzilla.Str(content).split(text), 1, None)
