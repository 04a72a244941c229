"""Sorts sensors and actuators as ML-Agents does: by name, as .NET's invariant culture compares text."""

import functools
import unicodedata
from collections.abc import Iterable, Sequence
from typing import TypeVar

from migrator.mlagents.agent_shape import Actuator, Sensor

Part = TypeVar("Part", Sensor, Actuator)

_IGNORED_CHARACTERS = "-'"
_ALPHABET = ' !"#$%&()*,./:;?@[\\]^_`{|}~+<=>0123456789abcdefghijklmnopqrstuvwxyz'
_RANKS = {character: rank for rank, character in enumerate(_ALPHABET)}


@functools.lru_cache(maxsize=4096)
def sort_key(name: str) -> tuple[tuple[int, ...], tuple[bool, ...]]:
    """Returns the key by which a name sorts: first by its letters, whatever their case, and then lower case first."""
    letters = _letters(name)
    ranks = tuple(_RANKS.get(letter.lower(), len(_RANKS) + ord(letter.lower()[0])) for letter in letters)
    return ranks, tuple(letter.isupper() for letter in letters)


def in_order(parts: Iterable[Part]) -> tuple[Part, ...]:
    return tuple(sorted(parts, key=lambda part: sort_key(part.name)))


def is_uncertain(first: str, second: str) -> bool:
    """Tells whether the runtime may put these two names either way round."""
    for letter, other in zip(_letters(first).lower(), _letters(second).lower(), strict=False):
        if letter != other:
            return letter not in _RANKS or other not in _RANKS
    if sort_key(first)[0] != sort_key(second)[0]:
        return False
    return first == second or any(character.lower() not in _RANKS for character in first + second)


def ties(parts: Sequence[Part]) -> list[list[Part]]:
    """Splits sorted parts into runs within which the order is not certain."""
    runs: list[list[Part]] = []
    for part in parts:
        if runs and is_uncertain(runs[-1][-1].name, part.name):
            runs[-1].append(part)
        else:
            runs.append([part])
    return runs


def _letters(name: str) -> str:
    """Returns the name without its accents, hyphens and apostrophes, which only break ties."""
    decomposed = unicodedata.normalize("NFD", name)
    return "".join(
        letter for letter in decomposed if letter not in _IGNORED_CHARACTERS and not unicodedata.combining(letter)
    )
