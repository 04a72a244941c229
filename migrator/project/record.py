"""Reads and writes `migrate-record.json`, in which an upgrade keeps what the project's files no longer tell."""

import dataclasses
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from migrator.cache import digest
from migrator.findings import MigrateError
from migrator.mlagents.releases import Release, release, release_for
from migrator.project.stored_json import encode_like, read_stored_json

RECORD_FILE = "migrate-record.json"
FORMAT_VERSION = 1

_REPAIR = "Restore it from version control. After a merge, keep the side of the branch that was upgraded first."

T = TypeVar("T")


@dataclass(frozen=True)
class ConvertedModel:
    original: str
    original_guid: str
    original_sha256: str
    converted: str
    converted_guid: str
    converted_sha256: str
    scope: str | None = None
    """The brain that was taken from a TensorFlow graph with several."""
    renamed_nodes: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class DroppedValue:
    """A value without a successor, as the upgrade reported it. `line` counts in the file before the upgrade."""

    path: str
    line: int
    code: str
    message: str
    help: str


@dataclass(frozen=True)
class ResetParameter:
    """A value that was saved on an Academy. `classes` are that Academy's class and its base classes."""

    key: str
    value: str
    classes: list[str]


@dataclass(frozen=True)
class LeftFile:
    """A file that a forced upgrade could not upgrade. Its GUID, if it has one, still finds it after a move."""

    path: str
    guid: str


@dataclass(frozen=True)
class OldPrefab:
    """What a prefab was like before the upgrade, as far as overrides from another branch depend on it."""

    path: str
    guid: str
    dead_override_paths: list[str]
    added_objects: list[str]
    """The file IDs of the objects that the upgrade added."""
    changed_objects: dict[str, str]
    """The old text of each object that the upgrade changed, by file ID."""


@dataclass(frozen=True)
class Upgrade:
    """One upgrade, with what later runs to the same release have added to it."""

    from_release: str | None
    to_release: str
    left_behind: list[LeftFile] = field(default_factory=list)
    values_without_successor: list[DroppedValue] = field(default_factory=list)
    converted_models: list[ConvertedModel] = field(default_factory=list)
    academies: list[str] = field(default_factory=list)
    """The full names of the classes that derived from Academy."""
    reset_parameters: list[ResetParameter] = field(default_factory=list)
    old_files: dict[str, str] = field(default_factory=dict)
    """The `text_digest` that each rewritten script and trainer file had before, by its path."""
    old_objects: dict[str, dict[str, str]] = field(default_factory=dict)
    """The same for each object that changed in a prefab or a scene, by its file's path and its file ID."""
    old_prefabs: list[OldPrefab] = field(default_factory=list)

    @property
    def origin(self) -> Release | None:
        return release(self.from_release) if self.from_release else None

    @property
    def target(self) -> Release:
        return release(self.to_release)


@dataclass(frozen=True)
class Record:
    """A project's upgrades, oldest first. It is empty for a project without the file."""

    upgrades: Sequence[Upgrade] = ()
    content: bytes | None = None
    """The file as it is on disk."""

    @property
    def academies(self) -> set[str]:
        return {name for upgrade in self.upgrades for name in upgrade.academies}

    def encoded(self) -> bytes:
        """Returns the file's text. Each entry has a line of its own, and nothing in it depends on the machine."""
        upgrades = ",\n".join("    {\n" + ",\n".join(_members(upgrade)) + "\n    }" for upgrade in self.upgrades)
        return encode_like(self.content, f'{{\n  "version": {FORMAT_VERSION},\n  "upgrades": [\n{upgrades}\n  ]\n}}\n')


def text_digest(content: bytes) -> str:
    """Returns a short digest that is the same whichever line endings Git has checked a file out with."""
    return digest(content.replace(b"\r\n", b"\n").rstrip())[:12]


def load_record(root: Path) -> Record:
    """Raises `MigrateError` for a file that cannot be understood, since files from older branches would then pass."""
    file = root / RECORD_FILE
    stored = read_stored_json(file, FORMAT_VERSION, _REPAIR)
    if stored is None:
        return Record()
    try:
        upgrades = _checked(list[Upgrade], stored.value.get("upgrades"), "upgrades")
        for name in (name for upgrade in upgrades for name in (upgrade.from_release, upgrade.to_release)):
            if name is not None and not release_for(name):
                raise ValueError(f"{name!r} is not an ML-Agents release")
        for file_id in (key for upgrade in upgrades for objects in upgrade.old_objects.values() for key in objects):
            int(file_id)
    except ValueError as fault:
        raise MigrateError(f"{file} cannot be read: {fault}. {_REPAIR}") from None
    return Record(upgrades, stored.content)


def _members(upgrade: Upgrade) -> Iterator[str]:
    for name, value in dataclasses.asdict(upgrade).items():
        if isinstance(value, Mapping):
            entries = ",".join(f"\n        {_json(key)}: {_json(item)}" for key, item in value.items())
            yield from [f'      "{name}": {{{entries}\n      }}'] if value else ()
        elif isinstance(value, list):
            entries = ",".join(f"\n        {_json(item)}" for item in value)
            yield from [f'      "{name}": [{entries}\n      ]'] if value else ()
        else:
            yield f'      "{name}": {_json(value)}'


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _checked(kind: type[T], value: Any, name: str) -> T:
    """Builds a value of an annotated type from JSON. Raises `ValueError` where the two do not fit."""
    built: Any
    if get_origin(kind) is list and isinstance(value, list):
        built = [_checked(get_args(kind)[0], item, name) for item in value]
    elif get_origin(kind) is dict and isinstance(value, dict):
        built = {key: _checked(get_args(kind)[1], item, name) for key, item in value.items()}
    elif dataclasses.is_dataclass(kind) and isinstance(value, dict):
        fields = {key: _checked(hint, value[key], key) for key, hint in get_type_hints(kind).items() if key in value}
        try:
            built = kind(**fields)
        except TypeError:
            raise ValueError(f'an entry of "{name}" is incomplete') from None
    elif get_origin(kind) not in (list, dict) and isinstance(value, kind):
        built = value
    else:
        raise ValueError(f'"{name}" holds the wrong kind of value')
    result: T = built
    return result
