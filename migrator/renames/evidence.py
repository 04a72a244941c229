"""Tells from two versions of a class which of its serialized fields have evidently been renamed.

A removed field and an added one are compared by their types, their names, their places among the other fields, and the
code that uses them.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property

from migrator.csharp.outline import Member
from migrator.serialization.saved_class import NUMBERS
from migrator.serialization.type_names import TypeName, parse_type

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\da-zA-Z_]+")
_PREFIX = re.compile(r"^(?:m_|m(?=[A-Z])|_+)")
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_TOKEN = re.compile(r"\w+|[^\w\s]")
_ENDS_TYPE = re.compile(r"(?!(?:return|in|ref|out|else)$)\w+|[>\]]")
_OTHER_MEANINGS = [
    set(words.split())
    for words in (
        *("show hide", "visible hidden", "enable disable", "enabled disabled", "min max", "speed duration"),
        *("multiplier divider", "ms milliseconds seconds minutes hours frames ticks", "degrees radians"),
    )
]
"""A name that exchanges one of these words for another in its group needs other values than before."""


class Version:
    """A class before or after a commit: its serialized fields in order, and its code."""

    def __init__(self, fields: Sequence[Member], code: str, renamed_types: Mapping[str, str] = {}) -> None:
        self.fields, self._code, self._renamed_types = fields, code, renamed_types

    def kind(self, field: Member) -> str:
        """Returns a field's type in a form that is the same for all types that load each other's values."""
        return _kind(parse_type(field["type"]), self._renamed_types)

    def place(self, field: Member, kept: set[str]) -> tuple[str, int, int]:
        """Returns the kept field before this one, and its position among the changed fields of its type there."""
        previous, changed = "", list[Member]()
        for other in self.fields:
            if other["saved_as"] in kept:
                if field in changed:
                    break
                previous, changed = other["saved_as"], []
            elif self.kind(other) == self.kind(field):
                changed.append(other)
        return previous, changed.index(field), len(changed)

    def uses(self, field: Member) -> Counter[tuple[str, ...]]:
        """Counts the places at which the code uses a field, by the two tokens on each side."""
        tokens, name = self._tokens, field["name"]
        positions = (position for position, token in enumerate(tokens) if token == name)
        return Counter(
            tuple("" if token == name else "".join(_words(token)) or token for token in tokens[at - 2 : at + 3])
            for at in positions
            if not _is_declaration(tokens[at - 1], tokens[at + 1])
        )

    @cached_property
    def _tokens(self) -> list[str]:
        return ["", "", *_TOKEN.findall(_COMMENT.sub("", self._code)), "", ""]


def renamed_fields(
    before: Version, after: Version, removed: Sequence[Member], added: Sequence[Member]
) -> list[tuple[Member, Member]]:
    """Pairs removed fields with the added ones that took their place. A field is in at most one pair.

    An added field may be one of a base class. Only its name can then show that it has moved there.
    """
    kept = {field["saved_as"] for field in before.fields} & {field["saved_as"] for field in after.fields}
    earlier, later = (
        [_Field(field, version, kept) for field in fields] for version, fields in ((before, removed), (after, added))
    )
    candidates = [(_evidence(old, new), old, new) for old in earlier for new in later if old.kind == new.kind]
    pairs, paired = [], set[_Field]()
    for evidence, old, new in sorted(candidates, key=lambda candidate: candidate[0], reverse=True):
        if evidence and paired.isdisjoint((old, new)):
            pairs.append((old.member, new.member))
            paired.update((old, new))
    return pairs


class _Field:
    def __init__(self, member: Member, version: Version, kept: set[str]) -> None:
        self.member, self.kind, self.words = member, version.kind(member), _words(member["name"])
        self.place = version.place(member, kept) if member in version.fields else None
        self.uses = version.uses(member)


def _evidence(old: _Field, new: _Field) -> float:
    """Returns how strongly everything points to a rename, or 0 if it is not evident."""
    if "".join(old.words) == "".join(new.words):
        return 4
    if new.place is None:
        return 0
    dropped, gained = set(old.words) - set(new.words), set(new.words) - set(old.words)
    if any(dropped & group and gained & group for group in _OTHER_MEANINGS):
        return 0
    shared, in_place = len(set(old.words) & set(new.words)), old.place == new.place
    extends_name = not dropped or not gained
    carried, old_uses, new_uses = (old.uses & new.uses).total(), old.uses.total(), new.uses.total()
    if in_place:
        is_evident = extends_name or carried > 0 or old_uses == new_uses == 0
    elif shared:
        is_evident = 2 * carried >= old_uses > 0 or (extends_name and shared > 1 and not old_uses)
    else:
        is_evident = 2 * carried > max(old_uses, new_uses)
    name_likeness = shared / (shared + len(dropped) + len(gained) or 1)
    return 2 * name_likeness + carried / (old_uses or 1) + in_place / 2 if is_evident else 0


def _is_declaration(before: str, after: str) -> bool:
    """Tells from the tokens on both sides of a name whether it is being declared."""
    if before == ",":
        return after in (";", "=")
    return bool(_ENDS_TYPE.fullmatch(before)) and after in (";", "=", "{", ",")


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(_PREFIX.sub("", name))]


def _kind(written: TypeName, renamed_types: Mapping[str, str]) -> str:
    if written.is_array:
        return f"List<{_kind(written._replace(is_array=False), renamed_types)}>"
    if not written.segments:
        return ""
    name, arguments = written.segments[-1]
    name = "number" if name in NUMBERS else renamed_types.get(name, name)
    return f"{name}<{','.join(_kind(argument, renamed_types) for argument in arguments)}>" if arguments else name
