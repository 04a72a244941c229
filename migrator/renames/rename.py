"""Defines `Rename`, one field's new name, and looks up the renames that apply to a key."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from migrator.findings import Location
from migrator.serialization.saved_class import SavedClass, SavedField, code_name

Source = Literal["entry", "attribute", "package", "commit"]


@dataclass(frozen=True)
class Rename:
    """A new name for a field of one class and of its subclasses."""

    owner: SavedClass
    old_keys: tuple[str, ...]
    """The keys that the field may be saved under. A name in migrate.toml stands for a field or for an auto-property."""
    new_key: str
    source: Source
    """Whether migrate.toml, a `[FormerlySerializedAs]`, ML-Agents or a staged script gives it."""
    where: Location = field(compare=False)
    through: str = ""
    """A name that the field had on the way to its new one, and that another field has now."""

    @property
    def old_name(self) -> str:
        return code_name(self.old_keys[0])

    @property
    def new_name(self) -> str:
        return code_name(self.new_key)

    @property
    def subject(self) -> str:
        return f"{self.owner.name}.{self.old_name}"

    @property
    def is_usable(self) -> bool:
        """Whether it leads to a field of the class beyond doubt. Otherwise the rename must not be made."""
        return self.new_key in self.owner.fields and not self.through


class RenameTable:
    """Some renames, by the keys that they replace."""

    def __init__(self, renames: Iterable[Rename]) -> None:
        self.by_old_key = defaultdict[str, list[Rename]](list)
        for rename in renames:
            for key in rename.old_keys:
                self.by_old_key[key].append(rename)

    def of(self, owner: SavedClass, key: str) -> list[Rename]:
        """Returns the renames of a key in an object of this class."""
        return [rename for rename in self.by_old_key.get(key, ()) if rename.owner in owner.lineage]

    def field_for(self, owner: SavedClass, key: str) -> SavedField | None:
        """Returns the field that a key belongs to, under its own name, a former one, or an old one in this table."""
        renamed = (owner.fields[rename.new_key] for rename in self.of(owner, key) if rename.is_usable)
        return owner.field_for(key) or next(renamed, None)


def declared_renames(owner: SavedClass, source: Source = "attribute") -> Iterator[Rename]:
    """Yields a rename for each former name of the fields that the class itself declares."""
    for saved in owner.own_fields:
        for name, where in saved.former_names.items():
            if name != saved.key:
                yield Rename(owner, (name,), saved.key, source, where)
