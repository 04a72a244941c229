"""Gives the names of Unity's `KeyCode` values, which assets save as numbers."""

import string

_RUNS = {
    8: "Backspace Tab",
    12: "Clear Return",
    19: "Pause",
    27: "Escape",
    32: "Space Exclaim DoubleQuote Hash Dollar Percent Ampersand Quote LeftParen RightParen Asterisk Plus Comma Minus "
    "Period Slash",
    48: " ".join(f"Alpha{digit}" for digit in range(10)),
    58: "Colon Semicolon Less Equals Greater Question At",
    91: "LeftBracket Backslash RightBracket Caret Underscore BackQuote",
    97: " ".join(string.ascii_uppercase),
    127: "Delete",
    256: " ".join(f"Keypad{digit}" for digit in range(10)),
    266: "KeypadPeriod KeypadDivide KeypadMultiply KeypadMinus KeypadPlus KeypadEnter KeypadEquals UpArrow DownArrow "
    "RightArrow LeftArrow Insert Home End PageUp PageDown",
    282: " ".join(f"F{number}" for number in range(1, 16)),
    300: "Numlock CapsLock ScrollLock RightShift LeftShift RightControl LeftControl RightAlt LeftAlt",
    323: " ".join(f"Mouse{button}" for button in range(7)),
    330: " ".join(f"JoystickButton{button}" for button in range(20)),
    350: " ".join(f"Joystick{joystick}Button{button}" for joystick in range(1, 9) for button in range(20)),
}
"""The names of consecutive keys, by the number of the first."""
_NAMES = {first + offset: name for first, names in _RUNS.items() for offset, name in enumerate(names.split())}


def key_code(number: int) -> str:
    """Returns the C# expression for a key, such as `KeyCode.D` for 100."""
    return f"KeyCode.{_NAMES[number]}" if number in _NAMES else f"(KeyCode){number}"
