"""Reads and writes `migrate-record.json`, which keeps what later runs need to know about each upgrade."""

import dataclasses
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from migrator.cache import digest
from migrator.findings import MigrateError
from migrator.mlagents.releases import Release, release, release_for
from migrator.project.stored_json import encode_like, parse_stored_json, read_limited
from migrator.unity.files.planned_files import PlannedFiles
from migrator.unity.text.asset import loosely
from migrator.unity.text.intact import merge_conflict
from migrator.wording import command_for

RECORD_FILE = "migrate-record.json"
FORMAT_VERSION = 1

_REPAIR = "Restore it from version control."
_CONFLICT = re.compile(rb"(?ms)^<{7}[^\n]*\n(.*?)(?:^\|{7}.*?)?^={7}\r?\n(.*?)^>{7}[^\n]*\n")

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
    """A value that the new release has no field for, as reported. `line` refers to the file before the upgrade."""

    path: str
    line: int
    code: str
    message: str
    help: str

    @property
    def identity(self) -> str:
        """A key for finding duplicates. It omits the line, as each upgrade may report the value on another one."""
        return f"{self.path} {self.code} {self.message}"


@dataclass(frozen=True)
class ResetParameter:
    """A reset parameter that was saved on an Academy. `classes` are that Academy's class and its base classes."""

    key: str
    value: str
    classes: list[str]


@dataclass(frozen=True)
class ScriptSetting:
    """An old value of an agent, an Academy or a brain that decides how a script is rewritten."""

    classes: list[str]
    """The full names of the script's class and its base classes."""
    key: str
    value: str


@dataclass(frozen=True)
class CarriedValue:
    """A field whose value the upgrade copied elsewhere. Without a `file_id`, `value` is a whole file's digest."""

    path: str
    guid: str
    file_id: int | None
    key: str
    value: str

    @property
    def identity(self) -> str:
        return f"{self.guid or self.path} {self.file_id} {self.key}"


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

    def joined(self, later: "OldPrefab") -> "OldPrefab":
        return dataclasses.replace(
            self,
            dead_override_paths=sorted({*self.dead_override_paths, *later.dead_override_paths}),
            added_objects=sorted({*self.added_objects, *later.added_objects}),
            changed_objects=later.changed_objects | self.changed_objects,
        )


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
    script_settings: list[ScriptSetting] = field(default_factory=list)
    retired_names: list[str] = field(default_factory=list)
    """The types, and the members as `Type.member`, that a retired copy of ML-Agents had and the package does not."""
    carried_values: list[CarriedValue] = field(default_factory=list)
    old_files: dict[str, str] = field(default_factory=dict)
    """The `text_digest` that each rewritten script, trainer file, clip and preset had before, by its path."""
    old_objects: dict[str, dict[str, str]] = field(default_factory=dict)
    """The same for each object that changed in a prefab or a scene, by its file's path and its file ID."""
    old_prefabs: list[OldPrefab] = field(default_factory=list)
    example_digests: list[str] = field(default_factory=list)
    """The digests of what the upgrade made of unchanged files of Unity's examples, which still count as unchanged."""
    names_left: dict[str, list[str]] = field(default_factory=dict)
    """The old names that were left to a person, by their script. They are no sign that it missed the upgrade."""

    @property
    def origin(self) -> Release | None:
        return release(self.from_release) if self.from_release else None

    @property
    def target(self) -> Release:
        return release(self.to_release)

    @cached_property
    def dead_paths(self) -> tuple[str, ...]:
        """The override paths that it broke, or will break once a late prefab is upgraded, as `loosely` spells them."""
        recorded = (path for prefab in self.old_prefabs for path in prefab.dead_override_paths)
        return tuple(set(map(loosely, (*recorded, "brain", "agentParameters"))))

    def joined(self, later: "Upgrade") -> "Upgrade":
        """Returns this upgrade merged with what a later run or another branch has recorded.

        Where both have the old form of a file or an object, this one's is kept.
        """
        prefabs = {prefab.guid or prefab.path: prefab for prefab in self.old_prefabs}
        for prefab in later.old_prefabs:
            prefabs[prefab.guid or prefab.path] = prefabs.get(prefab.guid or prefab.path, prefab).joined(prefab)
        objects = {
            path: later.old_objects.get(path, {}) | self.old_objects.get(path, {})
            for path in sorted({*self.old_objects, *later.old_objects})
        }
        return Upgrade(
            self.from_release,
            self.to_release,
            _joined(self.left_behind, later.left_behind, lambda file: file.path),
            _joined(self.values_without_successor, later.values_without_successor, lambda value: value.identity),
            _joined(self.converted_models, later.converted_models, lambda model: model.converted_guid),
            sorted({*self.academies, *later.academies}),
            _joined(self.reset_parameters, later.reset_parameters, repr),
            _joined(self.script_settings, later.script_settings, repr),
            sorted({*self.retired_names, *later.retired_names}),
            _joined(self.carried_values, later.carried_values, lambda value: value.identity),
            dict(sorted((later.old_files | self.old_files).items())),
            objects,
            sorted(prefabs.values(), key=lambda prefab: prefab.path),
            sorted({*self.example_digests, *later.example_digests}),
            dict(sorted((self.names_left | later.names_left).items())),
        )


def _joined(earlier: list[T], later: list[T], key: Callable[[T], str]) -> list[T]:
    """Joins two lists. A later item takes the place of an earlier one with the same key."""
    return list({key(item): item for item in (*earlier, *later)}.values())


@dataclass(frozen=True)
class Record:
    """A project's upgrades, oldest first. It is empty for a project without the file."""

    upgrades: Sequence[Upgrade] = ()
    content: bytes | None = None
    """The file as it is on disk."""
    has_conflict: bool = False

    @property
    def academies(self) -> set[str]:
        return {name for upgrade in self.upgrades for name in upgrade.academies}

    def encoded(self) -> bytes:
        """Returns the file's bytes. Each entry has a line of its own, and nothing in it depends on the machine."""
        upgrades = ",\n".join("    {\n" + ",\n".join(_json_members(upgrade)) + "\n    }" for upgrade in self.upgrades)
        return encode_like(self.content, f'{{\n  "version": {FORMAT_VERSION},\n  "upgrades": [\n{upgrades}\n  ]\n}}\n')


def text_digest(content: bytes) -> str:
    """Returns a short digest that is the same whichever line endings Git has checked a file out with."""
    return digest(content.replace(b"\r\n", b"\n").rstrip())[:12]


def load_record(root: Path, joins_conflict: bool) -> Record:
    """Reads a project's record. With `joins_conflict`, both sides of a merge conflict are read and joined.

    Raises `MigrateError` if the file cannot be understood. Ignoring it would let files from older branches pass.
    """
    file = root / RECORD_FILE
    content = read_limited(file, _REPAIR)
    if content is None:
        return Record()
    if not (conflict := merge_conflict(RECORD_FILE, content)):
        return Record(_upgrades_in(content, file), content)
    joined: dict[str, Upgrade] = {}
    for side in (rb"\1", rb"\2"):
        for upgrade in _upgrades_in(_CONFLICT.sub(side, content), file):
            joined[upgrade.to_release] = joined.get(upgrade.to_release, upgrade).joined(upgrade)
    upgrades = sorted(joined.values(), key=lambda upgrade: upgrade.target)
    if upgrades and not joins_conflict:
        command = command_for(root, "--to", upgrades[-1].to_release)
        raise MigrateError(
            f"{file} has a merge conflict at line {conflict.line}. Run `{command}`, which joins both sides."
        )
    return Record(upgrades, content, has_conflict=True)


def planned_record(files: PlannedFiles, on_disk: Record) -> Record:
    """Returns the record as a plan would leave it."""
    if RECORD_FILE not in files.planned:
        return on_disk
    content = files.read(RECORD_FILE)
    return Record(_upgrades_in(content, files.project.root / RECORD_FILE), content)


def _upgrades_in(content: bytes, file: Path) -> list[Upgrade]:
    stored = parse_stored_json(content, file, FORMAT_VERSION, _REPAIR)
    try:
        upgrades = _from_json(list[Upgrade], stored.get("upgrades"), "upgrades")
        for name in (name for upgrade in upgrades for name in (upgrade.from_release, upgrade.to_release)):
            if name is not None and not release_for(name):
                raise ValueError(f"{name!r} is not an ML-Agents release")
        for file_id in (key for upgrade in upgrades for objects in upgrade.old_objects.values() for key in objects):
            if not re.fullmatch(r"-?[0-9]{1,20}", file_id):
                raise ValueError(f"{file_id!r} is not a file ID")
    except ValueError as fault:
        raise MigrateError(f"{file} cannot be read: {fault}. {_REPAIR}") from None
    return upgrades


def _json_members(upgrade: Upgrade) -> Iterator[str]:
    """Yields the JSON text of each field of an upgrade, except for empty lists and dicts."""
    for name, value in dataclasses.asdict(upgrade).items():
        if value in ([], {}):
            continue
        if isinstance(value, Mapping):
            entries = ",".join(f"\n        {_json(key)}: {_json(item)}" for key, item in value.items())
            yield f'      "{name}": {{{entries}\n      }}'
        elif isinstance(value, list):
            entries = ",".join(f"\n        {_json(item)}" for item in value)
            yield f'      "{name}": [{entries}\n      ]'
        else:
            yield f'      "{name}": {_json(value)}'


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _from_json(kind: type[T], value: Any, name: str) -> T:
    """Builds a value of the given type from parsed JSON. Raises `ValueError` if the JSON does not fit the type."""
    built: Any
    if get_origin(kind) is list and isinstance(value, list):
        built = [_from_json(get_args(kind)[0], item, name) for item in value]
    elif get_origin(kind) is dict and isinstance(value, dict):
        built = {key: _from_json(get_args(kind)[1], item, name) for key, item in value.items()}
    elif dataclasses.is_dataclass(kind) and isinstance(value, dict):
        fields = {key: _from_json(hint, value[key], key) for key, hint in get_type_hints(kind).items() if key in value}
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
