"""Edits a JSON file without reformatting it."""

import json
import re
from typing import Any, NamedTuple

_GAP = re.compile(r"[\s,:\ufeff]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: str
    start: int
    key_end: int
    value_start: int
    end: int


class JsonText:
    """The text of a JSON object, which can be edited. A member is addressed by its keys, the outermost first."""

    def __init__(self, content: bytes) -> None:
        """Raises ValueError for anything but a JSON object in UTF-8."""
        self._text = content.decode()
        self._value = self._parse()

    def to_bytes(self) -> bytes:
        return self._text.encode()

    def get(self, *keys: str) -> dict[str, Any]:
        """Returns the object at `keys`, or an empty dict if there is none."""
        value = self._value
        for key in keys:
            value = value[key] if isinstance(value.get(key), dict) else {}
        return dict(value)

    def line_of(self, *keys: str) -> int:
        return self._text.count("\n", 0, self._member(keys).start) + 1

    def set(self, *keys: str, to: str) -> None:
        member = self._member(keys)
        self._splice(member.value_start, member.end, json.dumps(to))

    def add(self, *keys: str, value: object) -> None:
        """Adds a member in alphabetical order, laid out like its neighbours."""
        opening = self._opening_brace(keys[:-1])
        siblings, text = self._members(opening), f"{json.dumps(keys[-1])}: {json.dumps(value)}"
        if not siblings:
            line_end = "\r\n" if "\r\n" in self._text else "\n"
            indent = line_end + "  " * (len(keys) - 1)
            self._splice(opening + 1, self._next_token(opening + 1), f"{indent}  {text}{indent}")
            return
        gap = self._text[opening + 1 : siblings[0].start] or " "
        if later := next((member for member in siblings if member.key > keys[-1]), None):
            self._splice(later.start, later.start, f"{text},{gap}")
        else:
            self._splice(siblings[-1].end, siblings[-1].end, f",{gap}{text}")

    def rename(self, *keys: str, to: str) -> None:
        member = self._member(keys)
        self._splice(member.start, member.key_end, json.dumps(to))

    def remove(self, *keys: str) -> None:
        member, opening = self._member(keys), self._opening_brace(keys[:-1])
        siblings = self._members(opening)
        index = siblings.index(member)
        if index + 1 < len(siblings):
            self._splice(member.start, siblings[index + 1].start, "")
        else:
            self._splice(siblings[index - 1].end if index else opening + 1, member.end, "")

    def _splice(self, start: int, end: int, text: str) -> None:
        self._text = self._text[:start] + text + self._text[end:]
        self._value = self._parse()

    def _parse(self) -> dict[str, Any]:
        try:
            value = json.loads(self._text.removeprefix("\ufeff"))
        except RecursionError:
            raise ValueError("it is nested too deeply") from None
        if not isinstance(value, dict):
            raise ValueError("it does not hold a JSON object")
        return value

    def _opening_brace(self, keys: tuple[str, ...]) -> int:
        return self._member(keys).value_start if keys else self._next_token(0)

    def _member(self, keys: tuple[str, ...]) -> _Member:
        """Returns the member at `keys`. If a key occurs twice, the last one counts, as in a JSON parser."""
        return {member.key: member for member in self._members(self._opening_brace(keys[:-1]))}[keys[-1]]

    def _members(self, opening: int) -> list[_Member]:
        members, start = [], self._next_token(opening + 1)
        while self._text[start] != "}":
            key, key_end = _DECODER.raw_decode(self._text, start)
            value_start = self._next_token(key_end)
            _, end = _DECODER.raw_decode(self._text, value_start)
            members.append(_Member(key, start, key_end, value_start, end))
            start = self._next_token(end)
        return members

    def _next_token(self, position: int) -> int:
        """Returns the first offset from `position` on that is not white space, a comma, a colon or a BOM."""
        gap = _GAP.match(self._text, position)
        return gap.end() if gap else position
