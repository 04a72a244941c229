"""Replaces single words in a file, for edits that must leave every other byte and all of the layout as it is."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from migrator.findings import Location
from migrator.unity.text.asset import MARK, Asset
from migrator.unity.text.read_back import unproved_edit
from migrator.unity.text.search import find
from migrator.unity.text.yaml_parse import REPEATED, ParseError, parse


class Splice(NamedTuple):
    """New text for a part of one key or value. Without text, it removes a whole override."""

    start: int
    end: int
    text: bytes
    message: str = ""
    """What to tell the user about it, unless another splice says it all."""


def spliced(asset: Asset, splices: Iterable[Splice]) -> bytes:
    """Returns the file's new content.

    Each changed object is parsed again. Raises `AssetError` unless it differs in exactly one word for each splice.
    """
    content, pieces, position = asset.content, list[bytes](), 0
    waiting = deque(sorted(set(splices)))
    while waiting:
        start = _body_start(content, waiting[0].start)
        end, in_object = find(content, MARK, waiting[0].start, len(content)) + 1 or len(content), []
        while waiting and waiting[0].start < end:
            in_object.append(waiting.popleft())
        new = _applied(content, start, end, in_object)
        removals = [splice for splice in in_object if not splice.text]
        if _changed_words(_applied(content, start, end, removals), new) != len(in_object) - len(removals):
            raise unproved_edit(Location(asset.path, asset.line_at(start)))
        pieces += [content[position:start], new]
        position = end
    return b"".join([*pieces, content[position:]])


def _body_start(content: bytes, offset: int) -> int:
    """Returns where the text below the header of the object at this offset starts. A `.meta` has no header."""
    header = content.rfind(MARK, 0, offset)
    return content.index(b"\n", header + 1) + 1 if header >= 0 else 0


def _applied(content: bytes, start: int, end: int, splices: list[Splice]) -> bytes:
    pieces = []
    for splice in splices:
        pieces += [content[start : splice.start], splice.text]
        start = splice.end
    return b"".join([*pieces, content[start:end]])


def _changed_words(old: bytes, new: bytes) -> int | None:
    """Returns how many keys and values differ, or None if the two texts do not have the same structure."""
    try:
        before, after = (list(_words(parse(text.decode("utf-8-sig")))) for text in (old, new))
    except (ParseError, UnicodeDecodeError):
        return None
    return sum(map(str.__ne__, before, after)) if len(before) == len(after) else None


def _words(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
        return
    yield f"{type(value).__name__} of {len(value)}"
    for item in value:
        if isinstance(value, dict):
            yield item.partition(REPEATED)[0]
        yield from _words(value[item] if isinstance(value, dict) else item)
