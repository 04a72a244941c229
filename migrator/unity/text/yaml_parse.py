"""Reads the fields of one Unity object, keeping where each key starts."""

from functools import lru_cache
from typing import Any

from ruamel.yaml import events
from ruamel.yaml.cyaml import CParser  # type: ignore[attr-defined]
from ruamel.yaml.error import YAMLError

from migrator.unity.text.values import Block, Flow, Items

MAX_NESTING = 200
_MAX_CACHED_LENGTH = 4096
REPEATED = "\0"
"""The mark, followed by a number, on a key that Unity wrote twice because a class and its base both declare it."""


class ParseError(Exception):
    def __init__(self, problem: str, line: int = 0) -> None:
        super().__init__(problem)
        self.line = line
        """The line in the parsed text, counted from 0."""


def parse(text: str) -> Any:
    """Returns the text's one value, made of `Block`, `Flow`, `Items` and strings.

    It must not be changed, because equal texts may share it.
    """
    return _parse_cached(text) if len(text) <= _MAX_CACHED_LENGTH else _parse(text)


@lru_cache(maxsize=4096)
def _parse_cached(text: str) -> Any:
    return _parse(text)


def _parse(text: str) -> Any:
    next_event = CParser(text).get_event
    try:
        next_event()
        if isinstance(next_event(), events.StreamEndEvent):
            return ""
        value = _read(next_event(), next_event, 0)
        next_event()
        if not isinstance(extra := next_event(), events.StreamEndEvent):
            raise ParseError("a second document starts here without Unity's header", extra.start_mark.line)
    except YAMLError as failure:
        mark = getattr(failure, "problem_mark", None)
        problem = getattr(failure, "problem", None) or "it holds a control character"
        raise ParseError(problem, mark.line if mark else 0) from None
    return value


def _read(event: Any, next_event: Any, depth: int) -> Any:
    """Returns the value that starts with this parser event, and takes the events up to its end."""
    kind = type(event)
    if kind is events.ScalarEvent:
        return event.value
    if depth > MAX_NESTING:
        raise ParseError(f"values are nested more than {MAX_NESTING} deep", event.start_mark.line)
    if kind is events.MappingStartEvent:
        return _read_mapping(event.flow_style, next_event, depth + 1)
    if kind is not events.SequenceStartEvent:
        raise ParseError("it uses a YAML alias, which Unity never writes", event.start_mark.line)
    items, starts = Items(), []
    while type(item := next_event()) is not events.SequenceEndEvent:
        starts.append(item.start_mark.index)
        items.append(_read(item, next_event, depth + 1))
    if not event.flow_style:
        items.starts = starts
    return items


def _read_mapping(is_flow: bool, next_event: Any, depth: int) -> Block | Flow:
    mapping, starts = (Flow() if is_flow else Block()), list[int]()
    while type(key := next_event()) is events.ScalarEvent:
        name = key.value if key.value not in mapping else f"{key.value}{REPEATED}{len(starts)}"
        starts.append(key.start_mark.index)
        value = next_event()
        mapping[name] = value.value if type(value) is events.ScalarEvent else _read(value, next_event, depth)
    if type(key) is not events.MappingEndEvent:
        raise ParseError("a key is not plain text", key.start_mark.line)
    if isinstance(mapping, Block):
        mapping.starts = starts
    return mapping
