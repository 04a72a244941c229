"""Tells whether a saved value is the one that its field would have anyway."""

import re
from typing import Any

from migrator.csharp.classes import Scripts
from migrator.csharp.outline import ClassOutline, Member

_NUMBER = re.compile(r"-?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_NOTHING = re.compile(r"|null!?|false|default(?:\(.*\))?!?|[sS]tring\.Empty|new\b[^(){}]*(?:\(\s*\)|\[0\])|\w+\.zero")
_OF_NUMBERS = re.compile(r"new\s*(?:Vector\d(?:Int)?|Color)?\s*\(([-\d.,fF\s]*)\)")
_CONSTANTS = {"Color.white": "1, 1, 1, 1", "Vector2.one": "1, 1", "Vector3.one": "1, 1, 1"}


def is_default(value: Any, field: Member, scripts: Scripts) -> bool:
    """Tells whether the field starts with this value. Code that is not understood is taken to give another."""
    enum, _, name = field["initial_value"].rpartition(".")
    numbers = {_constant(declared, name) for _, declared in scripts.outlines_named(enum.rpartition(".")[2])}
    number = numbers.pop() if len(numbers) == 1 else None
    return _equals(value, field["initial_value"] if number is None else str(number))


def _constant(enum: ClassOutline, wanted: str) -> int | None:
    """Returns the value of an enum's member, unless it is computed."""
    number: int | None = -1
    for name, *code in enum["constants"]:
        if code:
            number = int(code[0]) if re.fullmatch(r"-?[0-9]{1,20}", code[0]) else None
        elif number is not None:
            number += 1
        if name == wanted:
            return number
    return None


def _equals(value: Any, written: str) -> bool:
    code = written.strip()
    if _NOTHING.fullmatch(code):
        return _is_empty(value)
    if isinstance(value, dict):
        constructor = _OF_NUMBERS.fullmatch(code)
        given = (constructor[1] if constructor else _CONSTANTS.get(code, "?")).split(",")
        if "a" in value and len(given) == 3:  # A Color is opaque unless it is given an alpha.
            given.append("1")
        return len(given) == len(value) and all(map(_equals, value.values(), given))
    if not isinstance(value, str):
        return False
    if code.startswith('"'):
        return value == code[1:-1]
    number = "1" if code == "true" else code.rstrip("fFdDuUlL")
    return bool(_NUMBER.fullmatch(number) and _NUMBER.fullmatch(value)) and _is_close(float(number), float(value))


def _is_close(first: float, second: float) -> bool:
    return abs(first - second) <= 1e-6 * abs(first)


def _is_empty(value: Any) -> bool:
    if isinstance(value, dict):
        return all(_is_empty(item) for key, item in value.items() if key != "serializedVersion")
    if isinstance(value, list):
        return all(item == {"fileID": "0"} for item in value)
    return value in ("", "0")
