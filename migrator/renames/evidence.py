"""Tells from two versions of a class which of its serialized fields have evidently been renamed."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from migrator.csharp.outline import Member
from migrator.serialization.saved_class import NUMBERS
from migrator.serialization.type_names import TypeName, parse_type

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\da-zA-Z_]+")
_PREFIX = re.compile(r"^(?:m_|m(?=[A-Z])|_+)")
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_TOKEN = re.compile(r"\w+|[^\w\s]")


class Version(NamedTuple):
    """A class before or after a commit."""

    fields: Sequence[Member]
    """Its serialized fields, in order."""
    code: str


class _Pair(NamedTuple):
    strength: tuple[float, ...]
    old: Member
    new: Member


def renamed_fields(
    before: Version, after: Version, removed: Sequence[Member], added: Sequence[Member], renamed_types: dict[str, str]
) -> list[tuple[Member, Member]]:
    """Pairs removed fields with the added ones that took their place. A field is in at most one pair."""
    uses = _Uses(before.code, after.code)
    pairs = [
        pair
        for old in removed
        for new in added
        if _same_kind(old, new, renamed_types) and (pair := _judge(old, new, before, after, uses))
    ]
    chosen: list[tuple[Member, Member]] = []
    for _, old, new in sorted(pairs, key=lambda pair: pair.strength, reverse=True):
        if not any(old is taken or new is successor for taken, successor in chosen):
            chosen.append((old, new))
    return chosen


def _judge(old: Member, new: Member, before: Version, after: Version, uses: "_Uses") -> _Pair | None:
    old_words, new_words = _words(old["name"]), _words(new["name"])
    is_respelled = "".join(old_words) == "".join(new_words)
    likeness = SequenceMatcher(None, "".join(old_words), "".join(new_words)).ratio()
    in_place = _has_same_place(old, new, before, after)
    carried, total = uses.carried_over(old["name"], new["name"])
    if total:
        is_evident = is_respelled or 2 * carried >= total or (in_place and likeness >= 0.8)
    else:
        is_evident = is_respelled or (in_place and not uses.of_new(new["name"])) or likeness >= 0.8
    return _Pair((is_respelled, carried / (total or 1), in_place, likeness), old, new) if is_evident else None


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(_PREFIX.sub("", name))]


def _has_same_place(old: Member, new: Member, before: Version, after: Version) -> bool:
    """Tells whether the fields stand between the same unchanged ones, at the same position among the changed ones."""
    kept = {field["saved_as"] for field in before.fields} & {field["saved_as"] for field in after.fields}

    def place(member: Member, fields: Sequence[Member]) -> tuple[str, int, int]:
        keys = [field["saved_as"] for field in fields]
        start = end = position = keys.index(member["saved_as"])
        while start and keys[start - 1] not in kept:
            start -= 1
        while end < len(keys) and keys[end] not in kept:
            end += 1
        return keys[start - 1] if start else "", position - start, end - start

    return place(old, before.fields) == place(new, after.fields)


def _same_kind(old: Member, new: Member, renamed_types: dict[str, str]) -> bool:
    """Tells whether the new field could load the old one's values."""
    return _kind(parse_type(old["type"]), renamed_types) == _kind(parse_type(new["type"]), {})


def _kind(written: TypeName, renamed_types: dict[str, str]) -> str:
    if written.is_array:
        return f"List<{_kind(written._replace(is_array=False), renamed_types)}>"
    if not written.segments:
        return ""
    name, arguments = written.segments[-1]
    name = "number" if name in NUMBERS else renamed_types.get(name, name)
    return f"{name}<{','.join(_kind(argument, renamed_types) for argument in arguments)}>" if arguments else name


class _Uses:
    """Compares how two versions of a script use their fields, by the tokens on both sides of each use."""

    def __init__(self, before: str, after: str) -> None:
        self._before, self._after = (_TOKEN.findall(_COMMENT.sub("", code)) for code in (before, after))

    def carried_over(self, old: str, new: str) -> tuple[int, int]:
        """Returns how many of the old field's uses the new one has in the same surroundings, and how many there were."""
        earlier, later = Counter(_surroundings(self._before, old)), Counter(_surroundings(self._after, new))
        return (earlier & later).total(), earlier.total()

    def of_new(self, new: str) -> int:
        return len(list(_surroundings(self._after, new)))


def _surroundings(tokens: list[str], name: str) -> Iterator[tuple[str, ...]]:
    for position, token in enumerate(tokens):
        is_declaration = (
            position
            and re.fullmatch(r"\w+|[>\]]", tokens[position - 1])
            and tokens[position + 1 : position + 2] in ([";"], ["="], ["{"], [","])
            and tokens[position - 1] not in ("return", "in", "ref", "out", "else")
        )
        if token == name and not is_declaration:
            yield tuple(
                "" if other == name else other.lower().replace("m_", "").strip("_")
                for other in tokens[max(position - 2, 0) : position + 3]
            )
