"""Tells whether a saved value is the one that its field would have anyway."""

import re
from typing import Any

_NUMBER = re.compile(r"-?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_NOTHING = re.compile(r"|null!?|false|default(?:\(.*\))?!?|[sS]tring\.Empty|new\b[^(){}]*(?:\(\s*\)|\[0\])|\w+\.zero")
_OF_NUMBERS = re.compile(r"new\s*(?:Vector\d(?:Int)?|Color)?\s*\(([-\d.,fF\s]*)\)")
_CONSTANTS = {"Color.white": "1, 1, 1, 1", "Vector2.one": "1, 1", "Vector3.one": "1, 1, 1"}


def is_default(value: Any, initial_value: str) -> bool:
    """`initial_value` is the code after the `=` of the field. Code that is not understood is taken to differ."""
    code = initial_value.strip()
    if _NOTHING.fullmatch(code):
        return _is_empty(value)
    if isinstance(value, dict):
        constructor = _OF_NUMBERS.fullmatch(code)
        given = (constructor[1] if constructor else _CONSTANTS.get(code, "?")).split(",")
        given += ["1"] if "a" in value and len(given) == 3 else []
        return len(given) == len(value) and all(map(is_default, value.values(), given))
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
    return value in ("", "0", [])
