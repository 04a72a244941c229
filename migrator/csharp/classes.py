"""From a script's GUID to its class and that class's ancestors."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from migrator.csharp.syntax import ClassOutline, Member, outline
from migrator.unity.project import Project

_CLASS = re.compile(rb"\bclass\s+([\w\x80-\xff]+)")
_ENGINE_BASES = ("", "MonoBehaviour", "ScriptableObject")


@dataclass(frozen=True)
class ScriptClass:
    """One class, with all its `partial` parts."""

    path: str
    name: str
    namespace: str
    base: str
    usings: tuple[str, ...]
    members: tuple[Member, ...]
    methods: tuple[str, ...]

    @cached_property
    def former_names(self) -> dict[str, str]:
        """From each name in a `[FormerlySerializedAs]` to the field's key today."""
        return {
            quoted[1]: member["saved_as"]
            for member in self.members
            if member["saved_as"]
            for attribute in member["attributes"]
            if attribute["name"] == "FormerlySerializedAs" and attribute["arguments"]
            if (quoted := re.fullmatch(r'(?:\w+\s*:\s*)?@?"([\w<>]+)"', attribute["arguments"][0]))
        }


@dataclass(frozen=True)
class Lineage:
    """A script's class, then its ancestors as far as the project holds them."""

    classes: tuple[ScriptClass, ...] = ()
    beyond: str | None = None
    """The first base class that the project does not hold; None where even the script cannot be read."""

    @property
    def is_complete(self) -> bool:
        return self.beyond in _ENGINE_BASES


class Scripts:
    """`library` names classes that come from a package, so that a namesake in an unrelated namespace is passed over."""

    def __init__(self, project: Project, library: Collection[str] = ()) -> None:
        self._project, self._library = project, library
        self._lineages: dict[str, Lineage] = {}

    def path_of(self, guid: str) -> str | None:
        path = self._project.path_of(guid)
        return path if path in self._project.files and path.lower().endswith(".cs") else None

    def is_plain(self, guid: str) -> bool:
        """Whether a byte search shows that the script's classes derive straight from the engine's."""
        path = self.path_of(guid)
        return path is not None and self._project.fact(path, "plain", _is_plain)

    def lineage(self, guid: str) -> Lineage:
        if guid not in self._lineages:
            self._lineages[guid] = self._trace(guid)
        return self._lineages[guid]

    @cached_property
    def former_names(self) -> set[str]:
        """Every name in a `[FormerlySerializedAs]` of the project, by byte search."""
        scripts = self._project.with_suffix(".cs")
        return {name for path in scripts for name in self._project.fact(path, "former", _former_names).split()}

    def heirs(self, paths: Collection[str]) -> set[str]:
        """These scripts, and those that name one of their classes as a base, directly or not."""
        found, names = set(paths), {name for path in paths for name in self._declared_in(path)}
        while names:
            scripts = [path for path in self._project.with_suffix(".cs") if path not in found]
            new = [path for path in scripts if names.intersection(self._project.fact(path, "bases", _bases).split())]
            new += [path for name in names for path in self._declaring[name] if path not in found]
            found.update(new)
            names = {name for path in new for name in self._declared_in(path)}
        return found

    def _trace(self, guid: str) -> Lineage:
        path = self.path_of(guid)
        if path is None:
            return Lineage()
        outlines = self._outlines(path)
        stem = path.rpartition("/")[2][: -len(".cs")]
        # Recent editors accept a class that is not named after its file, if it is the only candidate there.
        named = [one for one in outlines if one["name"] == stem] or [one for one in outlines if one["base"]][:1]
        if not named:
            return Lineage()
        classes = [self._whole(path, named[0])]
        while (base := self._base_of(classes[-1])) and base not in classes:
            classes.append(base)
        return Lineage(tuple(classes), classes[-1].base.rpartition(".")[2])

    def _base_of(self, heir: ScriptClass) -> ScriptClass | None:
        qualifier, _, name = heir.base.rpartition(".")
        if name in _ENGINE_BASES:
            return None
        candidates = [
            (path, one) for path, one in self._named(name) if (name, one["namespace"]) != (heir.name, heir.namespace)
        ]
        ranked = [(rank, *pair) for pair in candidates if (rank := _visibility(pair[1]["namespace"], heir, qualifier))]
        if ranked:
            return self._whole(*max(ranked, key=lambda entry: entry[0])[1:])
        return self._whole(*candidates[0]) if candidates and name not in self._library else None

    def _whole(self, path: str, first: ClassOutline) -> ScriptClass:
        others = [
            one for _, one in self._named(first["name"]) if one["namespace"] == first["namespace"] and one is not first
        ]
        parts = [first, *others]
        return ScriptClass(
            path,
            first["name"],
            first["namespace"],
            next((part["base"] for part in parts if part["base"]), ""),
            tuple(using for part in parts for using in part["usings"]),
            tuple(member for part in parts for member in part["members"]),
            tuple(method for part in parts for method in part["methods"]),
        )

    def _named(self, name: str) -> list[tuple[str, ClassOutline]]:
        return [(path, one) for path in self._declaring[name] for one in self._outlines(path) if one["name"] == name]

    def _outlines(self, path: str) -> list[ClassOutline]:
        return self._project.fact(path, "outline", outline)

    def _declared_in(self, path: str) -> list[str]:
        return self._project.fact(path, "classes", _class_names).split()

    @cached_property
    def _declaring(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in self._project.with_suffix(".cs"):
            for name in self._declared_in(path):
                paths[name].append(path)
        return paths


def _visibility(namespace: str, heir: ScriptClass, qualifier: str) -> int:
    """How strongly C# prefers a base class from this namespace: the innermost enclosing one, then a `using`; else 0."""
    if qualifier:
        return int(f".{namespace}".endswith(f".{qualifier}"))
    if not namespace or f"{heir.namespace}.".startswith(f"{namespace}."):
        return 2 + len(namespace)
    return int(namespace in heir.usings)


def _class_names(source: bytes) -> str:
    return b" ".join(sorted(set(_CLASS.findall(source)))).decode(errors="replace")


def _former_names(source: bytes) -> str:
    names = re.findall(rb'FormerlySerializedAs\w*\s*\([^")]{0,40}"([^"]{1,200})"', source)
    return b" ".join(sorted(set(names))).decode(errors="replace")


def _bases(source: bytes) -> str:
    bases = re.findall(rb"\bclass\s+[^\s:<{]+(?:<[^>{]{0,200}>)?\s*:\s*(?:[\w:]+\.)*([\w\x80-\xff]+)", source)
    return b" ".join(sorted(set(bases))).decode(errors="replace")


def _is_plain(source: bytes) -> bool:
    bases = _bases(source).split()
    return bool(bases) and all(base in _ENGINE_BASES for base in bases)
