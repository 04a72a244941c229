"""Finds the project's classes by their script, by the name that Unity saves, or by a name in the code."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import PurePosixPath

from migrator.csharp.classes import Scripts
from migrator.csharp.outline import Using, former_names, global_usings
from migrator.csharp.syntax import as_bytes
from migrator.findings import Location
from migrator.serialization.lookup import Lookup
from migrator.serialization.saved_class import FieldType, ListOf, OtherType, Part, SavedClass, SavedField
from migrator.serialization.type_names import SavedType
from migrator.unity.files.assemblies import Assemblies

_INTERFACE_NAME = re.compile(r"I[A-Z][a-z]")


class SavedClasses:
    """The classes and structs of the project's scripts.

    `library` holds classes from a package that are known without their source, by the GUID of their script.
    """

    def __init__(self, scripts: Scripts, library: Mapping[str, SavedClass] = {}) -> None:
        self.scripts, self.library = scripts, library
        self.assemblies = Assemblies(scripts.files)
        self._lookup = Lookup(self._types_named, {known.name: known for known in library.values()})
        self._by_name: dict[str, list[SavedClass]] = {}
        self._by_script: dict[str, SavedClass | None] = {}

    def named(self, name: str) -> list[SavedClass]:
        """Returns the classes with this name, which may start with some or all of their namespace."""
        return [
            found
            for found in self._types_named(name.rpartition(".")[2])
            if found.can_have_fields and f".{found.full_name}".endswith(f".{name}")
        ]

    def shortest_name(self, wanted: SavedClass) -> str:
        """Returns the name to give a class in migrate.toml, which needs its namespace only if it has a namesake."""
        return wanted.name if len(self.named(wanted.name)) < 2 else wanted.full_name

    def namesakes(self, saved: SavedType) -> list[SavedClass]:
        """Returns the classes that a saved one may have become by moving to another namespace or assembly.

        A package's class may share its simple name with one of the project, but hardly its namespace too.
        """
        candidates = self.named(saved.simple_name)
        same_namespace = [found for found in candidates if found.full_name == str(saved)]
        return same_namespace or (candidates if self.assemblies.is_own(saved.assembly) else [])

    def in_script(self, path: str) -> list[SavedClass]:
        """Returns the classes that a script declares, in whole or in part."""
        names = dict.fromkeys(declared["name"] for declared in self.scripts.outlines(path))
        return [found for name in names for found in self.named(name) if path in found.paths]

    def with_former_names(self) -> Iterator[SavedClass]:
        """Yields each class that has a field with `[FormerlySerializedAs]`."""
        paths = (path for path in self.scripts.paths if self.scripts.files.fact(path, _has_former_names))
        for found in dict.fromkeys(found for path in paths for found in self.in_script(path)):
            if any(saved.former_names for saved in found.own_fields):
                yield found

    def fields_of_type(self, wanted: SavedClass) -> Iterator[SavedField]:
        """Yields the serialized fields that have this class as their type, or as that of their items."""
        paths = (path for path in self.scripts.paths if as_bytes(wanted.name) in self.scripts.script(path).source)
        for owner in dict.fromkeys(found for path in paths for found in self.in_script(path)):
            yield from (saved for saved in owner.own_fields if saved.type in (wanted, ListOf(wanted)))

    def of_script(self, guid: str) -> SavedClass | None:
        """Returns the class of the components or ScriptableObjects that have this script, if it can be told."""
        if guid not in self._by_script:
            path = self.scripts.path_of(guid)
            self._by_script[guid] = self.library.get(guid) or (self.main_class(path) if path else None)
        return self._by_script[guid]

    def script_of(self, wanted: SavedClass) -> str | None:
        """Returns the script through which a component or a ScriptableObject can have this class, if there is one."""
        if not wanted.may_have_script:
            return None
        paths = (path for path in wanted.paths if self.main_class(path) == wanted)
        return min(paths, key=lambda path: PurePosixPath(path).stem != wanted.name, default=None)

    def main_class(self, path: str) -> SavedClass | None:
        """Returns the class that Unity connects with a script: the one named after it, or else its only candidate."""
        outermost = [found for found in self.in_script(path) if not found.parts[0].outline["is_nested"]]
        stem = path.rpartition("/")[2][: -len(".cs")]
        concrete = [found for found in outermost if not found.arity]
        candidates = [found for found in concrete if found.name == stem]
        candidates = candidates or [found for found in concrete if found.is_unity_object]
        candidates = candidates or [found for found in concrete if not found.is_complete]
        if len(candidates) > 1:
            candidates = [found for found in candidates if found.outside_base and not found.is_abstract]
        return candidates[0] if len(candidates) == 1 else None

    def of_saved_type(self, saved: SavedType) -> SavedClass | None:
        """Returns the class that Unity loads for a saved name, either directly or through `[MovedFrom]`."""
        name = (saved.assembly, str(saved))
        same = (found for found in self.named(saved.simple_name) if (found.assembly, found.full_name) == name)
        found = next((one for one in same if bool(one.arity) == ("`" in saved.name.rpartition("/")[2])), None)
        found = found or self._moved.get(name)
        if found is None or not saved.arguments:
            return found
        parameters = [name for outer in reversed(self._lookup.nesting(found)) for name in outer.type_parameters]
        return replace(found, arguments=dict(zip(parameters, map(self._saved_argument, saved.arguments), strict=False)))

    def _saved_argument(self, saved: SavedType) -> FieldType:
        if saved.name == "List`1" and saved.arguments:
            return ListOf(self._saved_argument(saved.arguments[0]))
        found = self.of_saved_type(saved) or OtherType(saved.simple_name)
        return ListOf(found) if saved.is_array else found

    @cached_property
    def _moved(self) -> dict[tuple[str, str], SavedClass]:
        """The classes that have `[MovedFrom]`, by the assembly and the full name that they had."""
        paths = (path for path in self.scripts.paths if self.scripts.files.fact(path, _has_moved_from))
        return {name: found for path in paths for found in self.in_script(path) for name in self._moved_from(found)}

    def _moved_from(self, moved: SavedClass) -> Iterator[tuple[str, str]]:
        outermost = self._lookup.nesting(moved)[-1]
        for attribute in (found for part in moved.parts for found in part.outline["attributes"]):
            if attribute["name"] == "MovedFrom":
                given = _moved_from_arguments(attribute["arguments"])
                namespace = given.get("sourceNamespace", outermost.namespace)
                name = given.get("sourceClassName") or moved.full_name.removeprefix(outermost.namespace).lstrip(".")
                yield given.get("sourceAssembly") or moved.assembly, str(SavedType("", namespace, name))

    def _types_named(self, name: str) -> list[SavedClass]:
        """Returns the types with this simple name, enums and interfaces included, each with all of its parts."""
        if name not in self._by_name:
            parts = defaultdict[tuple[str, str, int], list[Part]](list)
            for path, declared in self.scripts.outlines_named(name):
                identity = self.assemblies.of(path), declared["namespace"], len(declared["type_parameters"])
                parts[identity].append(Part(path, declared))
            self._by_name[name] = [
                SavedClass(assembly, namespace, name, arity, self._base_of, self._fields_of, tuple(of_one))
                for (assembly, namespace, arity), of_one in parts.items()
            ]
        return self._by_name[name]

    def _base_of(self, heir: SavedClass) -> SavedClass | OtherType:
        bases = [
            self._lookup.base_type(part.outline["base_with_arguments"], heir, self._usings(part))
            for part in heir.parts
            if part.outline["is_class"] and part.outline["base"]
        ]
        for base in bases:
            if isinstance(base, SavedClass):
                return self.library.get(self.scripts.files.project.guid_of(base.paths[0]), base) if base.parts else base
        names = (base.name if isinstance(base, OtherType) else "List" for base in bases)
        return next((OtherType(name) for name in names if not self._is_interface(name)), OtherType(""))

    def _is_interface(self, name: str) -> bool:
        declared = self._types_named(name)
        return not any(found.can_have_fields for found in declared) if declared else bool(_INTERFACE_NAME.match(name))

    def _fields_of(self, owner: SavedClass) -> list[SavedField]:
        """Returns the fields that the class itself declares. One that both branches of an `#if` have counts once."""
        declarations = defaultdict(list)
        for part in owner.parts:
            for member in part.outline["members"]:
                if member["saved_as"]:
                    declarations[member["saved_as"]].append((part, member))
        return [
            SavedField(
                key,
                owner,
                partial(self._field_type, owner, [(part, member["type"]) for part, member in same]),
                {name: Location(part.path, line) for part, one in same for name, line in former_names(one).items()},
                any(attribute["name"] == "SerializeReference" for _, one in same for attribute in one["attributes"]),
                same[0][1],
                same[0][0].path,
            )
            for key, same in declarations.items()
        ]

    def _field_type(self, owner: SavedClass, declarations: Sequence[tuple[Part, str]]) -> FieldType:
        first, *others = (self._lookup.field_type(code, owner, self._usings(part)) for part, code in declarations)
        return first if all(other == first for other in others) else OtherType(declarations[0][1])

    def _usings(self, part: Part) -> list[Using]:
        return [*part.outline["usings"], *self._global_usings.get(self.assemblies.of(part.path), ())]

    @cached_property
    def _global_usings(self) -> dict[str, list[Using]]:
        usings = defaultdict[str, list[Using]](list)
        for path in self.scripts.paths:
            if found := self.scripts.files.fact(path, global_usings):
                usings[self.assemblies.of(path)] += found
        return usings


def _moved_from_arguments(arguments: Sequence[str]) -> dict[str, str]:
    """Returns the texts that a `[MovedFrom]` is given, by the names of its parameters."""
    names = ["autoUpdateAPI", "sourceNamespace", "sourceAssembly", "sourceClassName"]
    if len(arguments) == 1:
        del names[0]
    matches = (re.fullmatch(r'(?:(\w+)\s*:\s*)?@?"(.*)"', argument) for argument in arguments)
    return {found[1] or name: found[2] for name, found in zip(names, matches, strict=False) if found}


def _has_former_names(source: bytes) -> bool:
    return b"FormerlySerializedAs" in source


def _has_moved_from(source: bytes) -> bool:
    return b"MovedFrom" in source
