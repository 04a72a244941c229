"""Writes changed fields back: whatever kept its value keeps its text, and the rest is written as Unity would."""

import re
from typing import Any, NamedTuple

from migrator.unity.text.values import Block, Flow, Items
from migrator.unity.text.yaml_parse import REPEATED

WRAP_COLUMN = 80
_PLAIN = re.compile(r"""(?![-?](?: |$)|[ ,\[\]{}#&*!|>'"%@`:])(?!.*(?:: | #|[ :]$))[ -~]*""")


class Style(NamedTuple):
    """The layout of one file's text."""

    newline: str = "\n"
    wraps: bool = True
    quotes_brackets: bool = False
    """Whether a scalar such as `m_Tags.Array.data[0]` is quoted, as recent editors do."""


def terminated(text: str, style: Style) -> str:
    """Returns the text with a line ending at its end, which a file's last line may have lost."""
    return text if text.endswith("\n") else text + style.newline


def write_new(fields: dict[str, Any], style: Style, indent: int = 2) -> str:
    """Returns the text of a new block of fields."""
    return "".join(" " * indent + _entry(key, value, indent, style) for key, value in fields.items())


def write_changed(text: str, old: Block, new: Block, style: Style) -> str:
    """Returns the text with the values of `new`. `old` was parsed from `text`, which ends with a line ending."""
    return text[: old.starts[0]] + _Rewriter(text, style).block(old, new, len(text))


class _Rewriter(NamedTuple):
    text: str
    style: Style

    def block(self, old: Block, new: dict[str, Any], end: int) -> str:
        """Returns a block's new text. It starts at the first key and not at its line, which may have a list's dash."""
        indent = old.starts[0] - self._line_start(old.starts[0])
        ends = [*map(self._line_start, old.starts[1:]), end]
        spans = dict(zip(old, zip(old.starts, ends, strict=True), strict=True))
        removed_keys = [key for key in old if key not in new]
        entries = []
        for key, value in new.items():
            source = key if key in old else _renamed_from(removed_keys, old, value)
            if source is None:
                entries.append(_entry(key, value, indent, self.style))
            else:
                entries.append(self._kept_entry(source, old[source], key, value, indent, *spans[source]))
        return (" " * indent).join(entries)

    def _kept_entry(self, old_key: str, old: Any, key: str, new: Any, indent: int, start: int, end: int) -> str:
        """Returns the new text of an entry that was there before, with as much of its old text as still applies."""
        is_same = old is new or same(old, new)
        if is_same and key == old_key:
            return self.text[start:end]
        name, after_key = key.partition(REPEATED)[0], start + len(old_key.partition(REPEATED)[0])
        if is_same:
            return name + self.text[after_key:end]
        if isinstance(old, Block) and isinstance(new, Block) and new:
            return name + self.text[after_key : old.starts[0]] + self.block(old, new, end)
        if isinstance(old, Items) and old.starts and isinstance(new, list) and new:
            return name + self.text[after_key : self._line_start(old.starts[0])] + self._items(old, new, end)
        return _entry(name, new, indent, self.style)

    def _items(self, old: Items, new: list[Any], end: int) -> str:
        bounds = [*map(self._line_start, old.starts), end]
        indent = self.text.index("-", bounds[0]) - bounds[0]
        old_indexes = {id(item): old_index for old_index, item in enumerate(old) if isinstance(item, Block)}
        lines = []
        for position, item in enumerate(new):
            old_index = old_indexes.get(id(item.original), position) if isinstance(item, Block) else position
            if old_index < len(old) and same(old[old_index], item):
                lines.append(self.text[bounds[old_index] : bounds[old_index + 1]])
            elif old_index < len(old) and isinstance(item, Block) and item.original is old[old_index] and item:
                dash = self.text[bounds[old_index] : old[old_index].starts[0]]
                lines.append(dash + self.block(old[old_index], item, bounds[old_index + 1]))
            else:
                lines.append(write_item(item, indent, self.style))
        return "".join(lines)

    def _line_start(self, offset: int) -> int:
        return self.text.rfind("\n", 0, offset) + 1


def _renamed_from(removed_keys: list[str], old: Block, value: Any) -> str | None:
    """Returns the removed key that had this value, if any, and takes it out of `removed_keys`."""
    original = getattr(value, "original", None)
    source = next((key for key in removed_keys if old[key] is original or same(old[key], value)), None)
    if source is not None:
        removed_keys.remove(source)
    return source


def same(first: Any, second: Any) -> bool:
    """Tells whether two values are equal and have their keys in the same order."""
    return bool(first == second) and _in_same_order(first, second)


def _in_same_order(first: Any, second: Any) -> bool:
    if isinstance(first, Block):
        return list(first) == list(second) and all(
            _in_same_order(value, second[key]) for key, value in first.items() if isinstance(value, (Block, list))
        )
    return not isinstance(first, list) or all(map(_in_same_order, first, second))


def _entry(key: str, value: Any, indent: int, style: Style) -> str:
    if isinstance(value, list) and value:
        return f"{key}:{style.newline}" + "".join(write_item(item, indent, style) for item in value)
    if isinstance(value, dict) and value and not isinstance(value, Flow):
        return f"{key}:{style.newline}" + write_new(value, style, indent + 2)
    return f"{key}: {_inline(value, indent + len(key) + 2, indent + 2, style)}{style.newline}"


def write_item(value: Any, indent: int, style: Style) -> str:
    """Returns one item of a sequence, with its dash."""
    dash = " " * indent + "- "
    if isinstance(value, list) and value:
        return dash + "".join(write_item(item, indent + 2, style) for item in value)[indent + 2 :]
    if isinstance(value, dict) and value and not isinstance(value, Flow):
        return dash + write_new(value, style, indent + 2)[indent + 2 :]
    return dash + _inline(value, indent + 2, indent + 2, style) + style.newline


def _inline(value: Any, column: int, indent: int, style: Style, in_flow: bool = False) -> str:
    """Returns a scalar, or a list or mapping in brackets, that starts at `column` and wraps to `indent`."""
    if isinstance(value, str):
        return write_scalar(value, style, in_flow)
    if isinstance(value, list):
        return f"[{', '.join(_inline(item, column, indent, style, True) for item in value)}]"
    text, column = "{", column + 1
    for position, (key, item) in enumerate(value.items()):
        if position and style.wraps and column + 1 > WRAP_COLUMN:
            text, column = f"{text},{style.newline}{' ' * indent}", indent
        elif position:
            text, column = f"{text}, ", column + 2
        pair = f"{key}: {_inline(item, column, indent, style, True)}"
        text, column = text + pair, column + len(pair)
    return text + "}"


def write_scalar(text: str, style: Style, in_flow: bool = False) -> str:
    if in_flow:
        special = ",[]{}:?"
    elif style.quotes_brackets:
        special = "[]"
    else:
        special = ""
    if _PLAIN.fullmatch(text) and not any(mark in text for mark in special) and (text or not in_flow):
        return text
    if text.isascii() and text.isprintable():
        return "'" + text.replace("'", "''") + "'"
    return '"' + "".join(map(_escaped, text)) + '"'


def _escaped(character: str) -> str:
    code = ord(character)
    if character in '"\\':
        return f"\\{character}"
    if 32 <= code < 127:
        return character
    if code < 256:
        return f"\\x{code:02X}"
    return f"\\u{code:04X}" if code < 65536 else f"\\U{code:08X}"
