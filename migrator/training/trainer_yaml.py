"""Reads YAML as the trainer does, and keeps the position and spelling of each value and comment."""

import json
import math
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from ruamel.yaml import events
from ruamel.yaml.cyaml import CParser  # type: ignore[attr-defined]
from ruamel.yaml.error import YAMLError

MAX_BYTES = 1 << 20
MAX_NESTING = 40
MAX_VALUES = 200_000
"""The most values that a file may hold. An alias counts as all the values that it stands for."""

# The trainer reads YAML 1.1, in which a number with an exponent needs a point and a sign: `1e4` is text.
_WHOLE_NUMBER = re.compile(r"[-+]?(0|[1-9][\d_]{0,40})", re.ASCII)
_OCTAL = re.compile(r"[-+]?0[0-7_]{1,40}")
_NUMBER = re.compile(r"([-+]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)([eE][-+]\d+)?", re.ASCII)
_KEYWORD_VALUES = {
    spelling: value
    for value, words in ((True, "true yes on"), (False, "false no off"), (None, "null ~"))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
} | {"": None}
_STANDARD_TAG = "tag:yaml.org,2002:"
_PLAIN_TEXT = re.compile(r"(?!0[xb]|\d{4}-)\w([\w ./-]*\w)?")


class TrainerYamlError(Exception):
    """Raised for a file that is not YAML that the trainer can load."""

    def __init__(self, cause: str, line: int = 1) -> None:
        super().__init__(cause)
        self.line = line


@dataclass(frozen=True)
class Setting:
    """A key with its value, or an item of a list. One that comes from no file has the line 0."""

    key: str
    value: Any
    """A `Section`, a list of settings, or a plain value."""
    line: int = 0
    spelling: str = ""
    """How the file writes a plain value, such as `3.0e-4`. It is empty where there is no spelling to keep."""
    start: int = 0
    end: int = 0
    """Where the value ends in the text. `start` is where its key starts."""

    @property
    def block(self) -> "Section":
        """The value if it is a block, and otherwise an empty one."""
        return self.value if isinstance(self.value, Section) else Section()

    def renamed(self, key: str) -> "Setting":
        return replace(self, key=key)

    def holding(self, value: Any) -> "Setting":
        """Returns a copy with another value."""
        return replace(self, value=value, spelling="")


class Section(dict[str, Setting]):
    """A YAML mapping, also called a block. Its positions are set only if it was read from a file."""

    is_inline = False
    """Whether it is written in braces."""
    first_key_start = 0
    end = 0

    @classmethod
    def of(cls, settings: Iterable[Setting]) -> "Section":
        return cls({setting.key: setting for setting in settings})

    def value(self, key: str) -> Any:
        return self[key].value if key in self else None

    def block(self, key: str) -> "Section":
        return self[key].block if key in self else Section()


def plain(value: Any) -> Any:
    """Returns the value as ordinary dictionaries and lists."""
    if isinstance(value, Section):
        return {key: plain(setting.value) for key, setting in value.items()}
    return [plain(item.value) for item in value] if isinstance(value, list) else value


def spelled(value: Any) -> str:
    """Returns YAML on one line that the trainer reads back as this plain value."""
    if isinstance(value, list):
        return f"[{', '.join(map(spelled, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{spelled(key)}: {spelled(item)}" for key, item in value.items()) + "}"
    if isinstance(value, float) and math.isfinite(value):
        return re.sub(r"^(-?\d)e", r"\1.0e", repr(value))
    if isinstance(value, str) and _PLAIN_TEXT.fullmatch(value) and _plain_value(value) == value:
        return value
    return json.dumps(value, ensure_ascii=False)


class TrainerYaml:
    """One parsed file. Lines count from 1. Raises `TrainerYamlError` unless the file is a YAML mapping."""

    def __init__(self, content: bytes) -> None:
        if len(content) > MAX_BYTES:
            raise TrainerYamlError(f"it is larger than the limit of {MAX_BYTES >> 20} MB")
        try:
            text = content.decode()
        except UnicodeDecodeError as failure:
            raise TrainerYamlError("it is not UTF-8 text", content.count(b"\n", 0, failure.start) + 1) from None
        self.text = text.removeprefix("\ufeff")
        self.bom = text[: len(text) - len(self.text)]
        line_ends = list(re.finditer(r"\r\n|\n|\r", self.text))
        self.newline = line_ends[0][0] if line_ends else "\n"
        self.lines = re.split(r"\r\n|\n|\r", self.text)
        self.line_starts = [0, *(found.end() for found in line_ends)]
        self.merge_lines: set[int] = set()
        """The lines of the `<<` keys, whose blocks have been merged into the blocks that hold them."""
        self._anchors: dict[str, tuple[Setting, int]] = {}
        self._scalars: list[tuple[int, int]] = []
        self._count = 0
        self.top = self._parse()
        self.comments = dict(self._comments())
        """Each comment from its `#` on, by line."""

    def line_at(self, index: int) -> int:
        return bisect_right(self.line_starts, index)

    def column_at(self, index: int) -> int:
        return index - self.line_starts[self.line_at(index) - 1]

    @property
    def indent(self) -> int:
        """The number of spaces by which the file indents a block."""
        blocks = (setting.block for setting in self.top.values())
        columns = (self.column_at(block.first_key_start) for block in blocks if block and not block.is_inline)
        return min(next(columns, 0), 8) or 2

    def encode(self, text: str) -> bytes:
        return (self.bom + text).encode()

    def _parse(self) -> Section:
        self._next_event = CParser(self.text).get_event
        try:
            self._next_event()
            top = (
                None
                if isinstance(self._next_event(), events.StreamEndEvent)
                else self._read(self._next_event(), 0).value
            )
            if not isinstance(top, Section):
                raise TrainerYamlError("it does not consist of keys and values")
            self._next_event()
            if not isinstance(extra := self._next_event(), events.StreamEndEvent):
                raise TrainerYamlError("it holds a second YAML document", self.line_at(extra.start_mark.index))
        except YAMLError as failure:
            mark = getattr(failure, "problem_mark", None)
            problem = getattr(failure, "problem", None) or "it holds a control character"
            raise TrainerYamlError(
                f"it is not valid YAML ({problem})", self.line_at(mark.index) if mark else 1
            ) from None
        return top

    def _read(self, event: Any, depth: int) -> Setting:
        start, end, count_before = event.start_mark.index, event.end_mark.index, self._count
        line = self.line_at(start)
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self._anchors:
                raise TrainerYamlError(f"the alias *{event.anchor} has no finished anchor before it", line)
            anchored, size = self._anchors[event.anchor]
            self._add_to_count(size, line)
            if depth + _depth_of(anchored.value) > MAX_NESTING:
                raise TrainerYamlError(f"values are nested more than {MAX_NESTING} deep", line)
            return replace(anchored, line=line, start=start, end=end)
        self._add_to_count(1, line)
        if depth > MAX_NESTING:
            raise TrainerYamlError(f"values are nested more than {MAX_NESTING} deep", line)
        if event.tag and not re.fullmatch(rf"{_STANDARD_TAG}(str|int|float|bool|null|map|seq)", event.tag):
            raise TrainerYamlError(f"it uses the tag {event.tag}, which the trainer does not load", line)
        if isinstance(event, events.ScalarEvent):
            self._scalars.append((start, end))
            is_text = event.tag == f"{_STANDARD_TAG}str" or (bool(event.style) and not event.tag)
            spelling = "" if is_text or "\n" in event.value else event.value
            setting = Setting("", event.value if is_text else _plain_value(event.value), line, spelling, start, end)
        elif isinstance(event, events.MappingStartEvent):
            block = self._read_block(bool(event.flow_style), depth + 1)
            setting = Setting("", block, line, "", start, block.end)
        else:
            items = []
            while not isinstance(item := self._next_event(), events.SequenceEndEvent):
                items.append(self._read(item, depth + 1))
            setting = Setting("", items, line, "", start, item.end_mark.index if event.flow_style else items[-1].end)
        if event.anchor:
            self._anchors[event.anchor] = setting, self._count - count_before
        return setting

    def _read_block(self, is_inline: bool, depth: int) -> Section:
        block, merged = Section(), Section()
        block.is_inline = is_inline
        while not isinstance(event := self._next_event(), events.MappingEndEvent):
            key = self._read(event, depth)
            if isinstance(key.value, Section | list):
                raise TrainerYamlError("a key is not plain text", key.line)
            value = self._read(self._next_event(), depth)
            if not block.end:
                block.first_key_start = key.start
            block.end = value.end
            if key.spelling == "<<":
                bases = value.value if isinstance(value.value, list) else [value]
                if not all(isinstance(base.value, Section) for base in bases):
                    raise TrainerYamlError("`<<` is followed by something other than a block", key.line)
                self.merge_lines.add(key.line)
                for base in reversed(bases):
                    merged.update(base.value)
            else:
                name = key.spelling or str(key.value)
                block.pop(name, None)  # Of two equal keys the last one counts, and it also gives the order.
                block[name] = replace(value, key=name, line=key.line, start=key.start)
        own = dict(block)
        block.clear()
        block.update(merged | own)
        if is_inline:
            block.end = event.end_mark.index
        return block

    def _add_to_count(self, values: int, line: int) -> None:
        self._count += values
        if self._count > MAX_VALUES:
            raise TrainerYamlError(f"it holds more than the limit of {MAX_VALUES:,} values", line)

    def _comments(self) -> Iterator[tuple[int, str]]:
        """Yields each comment with its line. A comment starts at any `#` that lies between two plain values."""
        ends = [0, *(end for _, end in self._scalars)]
        starts = [*(start for start, _ in self._scalars), len(self.text)]
        comment = re.compile(r"#[^\r\n]*")
        for gap_start, gap_end in zip(ends, starts, strict=True):
            for found in comment.finditer(self.text, gap_start, gap_end):
                yield self.line_at(found.start()), found[0].rstrip()


def _plain_value(spelling: str) -> bool | float | str | None:
    if _WHOLE_NUMBER.fullmatch(spelling):
        return int(spelling.replace("_", ""))
    if _OCTAL.fullmatch(spelling):
        return int(spelling.replace("_", ""), 8)
    if _NUMBER.fullmatch(spelling):
        return float(spelling.replace("_", ""))
    return _KEYWORD_VALUES.get(spelling, spelling)


def _depth_of(value: Any) -> int:
    if not isinstance(value, Section | list):
        return 0
    inner = value.values() if isinstance(value, Section) else value
    return 1 + max((_depth_of(setting.value) for setting in inner), default=0)
