"""Works out which parts of a script its `#if` directives leave switched on."""

import bisect
import re
from collections.abc import Callable

Symbols = Callable[[str], bool | None]
"""Tells whether a symbol is defined. None means that this is not known, here and in every result below."""

_DIRECTIVE = re.compile(
    rb"(?m)(?:^|(?<=\A\xef\xbb\xbf))[ \t]*#[ \t]*(if|elif|else|endif|define|undef)\b([^\r\n/]*)",
)
_TOKEN = re.compile(r"\w+|&&|\|\||[=!]=|\S")
_BY_PRECEDENCE = (("||",), ("&&",), ("==", "!="))


class Conditions:
    """The `#if` directives of one script, evaluated with one set of symbols."""

    def __init__(self, source: bytes, symbols: Symbols, is_compiled: bool | None = True) -> None:
        """`is_compiled` tells whether the script as a whole is switched on."""
        self._starts, self._states = [0], [is_compiled]
        own: dict[str, bool | None] = {}
        # For each open `#if`, whether the code around it is on, and whether one of its branches has been taken.
        open_blocks: list[tuple[bool | None, bool | None]] = []
        for directive in _DIRECTIVE.finditer(source):
            word, rest, state = directive[1].decode(), directive[2].decode(errors="replace"), self._states[-1]
            if word == "if":
                open_blocks.append((state, False))
            if word in ("define", "undef"):
                if state is not False:
                    own[rest.strip()] = state and word == "define"
            elif open_blocks:
                around, was_taken = open_blocks.pop()
                state = around
                if word != "endif":
                    is_met = word == "else" or holds(rest, lambda name: own[name] if name in own else symbols(name))
                    state = _both(around, _both(_negated(was_taken), is_met))
                    open_blocks.append((around, _either(was_taken, is_met)))
            self._starts.append(directive.end())
            self._states.append(state)

    def is_on(self, offset: int) -> bool | None:
        return self._states[bisect.bisect_right(self._starts, offset) - 1]


def holds(condition: str, symbols: Symbols) -> bool | None:
    """Evaluates the condition of an `#if`. One that is malformed gives None."""
    tokens: list[str] = _TOKEN.findall(condition)[::-1]

    def operation(level: int) -> bool | None:
        if level == len(_BY_PRECEDENCE):
            return operand()
        value = operation(level + 1)
        while tokens and tokens[-1] in _BY_PRECEDENCE[level]:
            value = _applied(tokens.pop(), value, operation(level + 1))
        return value

    def operand() -> bool | None:
        token = tokens.pop()
        if token == "!":
            return _negated(operand())
        if token in ("true", "false"):
            return token == "true"
        if token != "(":
            return symbols(token)
        value = operation(0)
        return value if tokens.pop() == ")" else None

    try:
        result = operation(0)
    except (IndexError, RecursionError):
        return None
    return None if tokens else result


def _applied(operator: str, left: bool | None, right: bool | None) -> bool | None:
    if operator == "&&":
        return _both(left, right)
    if operator == "||":
        return _either(left, right)
    return None if left is None or right is None else (left == right) == (operator == "==")


def _negated(value: bool | None) -> bool | None:
    return None if value is None else not value


def _both(left: bool | None, right: bool | None) -> bool | None:
    return False if left is False or right is False else left and right


def _either(left: bool | None, right: bool | None) -> bool | None:
    return _negated(_both(_negated(left), _negated(right)))
