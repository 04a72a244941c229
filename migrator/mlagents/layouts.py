"""The types that describe how a component's fields change from release to release. `components.py` has the table."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

from migrator.mlagents.releases import Release
from migrator.unity.text.values import Block, editable_copy

EARLIEST = "0.3"


@dataclass(frozen=True, eq=False)
class Field:
    """One serialized field, through all the releases that have it."""

    name: str
    """Its name in the latest release that has it."""
    default: Any = "0"
    since: str = EARLIEST
    removed_in: str | None = None
    former_names: Mapping[str, str] = field(default_factory=dict)
    """Earlier names, oldest first, each with the release that replaced it."""
    lacks_formerly_serialized_as: bool = False
    """Whether Unity drops the value that was saved under the earlier name."""
    inner: "Layout | None" = None
    advice: str = "Check whether your project relied on this setting."
    """What to tell a user whose value is lost when the field is removed."""

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Returns all its names, oldest first."""
        return (*self.former_names, self.name)

    @cached_property
    def introductions(self) -> tuple[tuple[str, str], ...]:
        """Returns each name, with the release that first wrote it."""
        return tuple(zip(self.names, (self.since, *self.former_names.values()), strict=True))

    def key_in(self, fields: Mapping[str, Any]) -> str | None:
        """Returns the newest of its names that the block has."""
        if self.name in fields:
            return self.name
        return next((name for name in reversed(self.names) if name in fields), None)


@dataclass(frozen=True, eq=False)
class Layout:
    """The serialized fields of one class, which is a component if it has a script GUID."""

    name: str
    fields: tuple[Field, ...] = ()
    guid: str = ""
    since: str = EARLIEST
    former_guid: str = ""

    def __getitem__(self, name: str) -> Field:
        return self.by_any_name[name]

    @cached_property
    def by_any_name(self) -> dict[str, Field]:
        return {name: known for known in self.fields for name in known.names}

    def fields_along(self, path: str) -> Iterator[tuple[str, Field | None]]:
        """Yields each step of a property path, with the field that it names."""
        layout: Layout | None = self
        for step in path.split("."):
            known = layout.by_any_name.get(step) if layout else None
            layout = known.inner if known else None
            yield step, known

    def latest_path(self, path: str) -> str:
        """Returns a property path with the latest name of each field in it."""
        return ".".join(known.name if known else step for step, known in self.fields_along(path))

    def path_in(self, release: Release, path: str) -> str:
        """Returns a property path as the release spells it. A spelling that is newer than the release stays."""
        return ".".join(
            max(step, name_in(known, release), key=known.names.index) if known else step
            for step, known in self.fields_along(path)
        )


@cache
def name_in(known: Field, release: Release) -> str:
    """Returns the field's name in this release."""
    return next(
        (name for name, replaced_in in known.former_names.items() if not release.since(replaced_in)), known.name
    )


@cache
def is_in(known: Field, release: Release) -> bool:
    """Tells whether this release has the field."""
    return release.since(known.since) and not (known.removed_in and release.since(known.removed_in))


def default_of(known: Field, release: Release) -> Any:
    return defaults(known.inner, release) if known.inner else editable_copy(known.default)


def defaults(layout: Layout, release: Release) -> Block:
    """Returns the fields of a new component, as that release writes them."""
    return Block(
        {name_in(known, release): default_of(known, release) for known in layout.fields if is_in(known, release)}
    )
