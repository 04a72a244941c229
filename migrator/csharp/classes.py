"""Finds the project's classes by name or by their script's GUID, and follows them to their ancestors."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from migrator.csharp.outline import ClassOutline, Member, class_bases, outline
from migrator.csharp.syntax import Node, Script, as_bytes, as_text, words_in
from migrator.unity.files.planned_files import PlannedFiles
from migrator.unity.suffixes import has_suffix
from migrator.unity.text.asset import AssetError

_ENGINE_BASES = ("", "MonoBehaviour", "ScriptableObject")
# These two searches find too much on purpose. They only pick the scripts that are worth parsing.
_COMMENT = rb"//[^\n]*+|/\*.*?(?:\*/|\Z)"
_AFTER_KEYWORD = re.compile(
    rb"(?:class|struct|interface|enum)\b(?=(?:\s|#[^\n]*+|%s){1,200}+@?([\w\x80-\xff]+))" % _COMMENT, re.DOTALL
)
_NAMESPACE = re.compile(rb"(?m)^(?:\xef\xbb\xbf)?[ \t]*namespace\s+([\w.]+)")
_CLASS_HEADER = re.compile(rb"class\b(?:%s|[^{])*+" % _COMMENT, re.DOTALL)


@dataclass(frozen=True)
class ScriptClass:
    """One class, struct, interface or enum, with all its `partial` parts."""

    path: str
    name: str
    namespace: str
    base: str = field(compare=False)
    usings: tuple[str, ...] = field(compare=False)
    members: tuple[Member, ...] = field(compare=False)
    methods: tuple[str, ...] = field(compare=False)
    parts: tuple[tuple[str, int, int], ...] = field(compare=False)
    """For each part, its script's path and the offsets at which its name starts and ends."""

    @property
    def full_name(self) -> str:
        return f"{self.namespace}.{self.name}".lstrip(".")


class Lineage(NamedTuple):
    """A script's class, followed by its ancestors as far as the project holds them."""

    classes: tuple[ScriptClass, ...] = ()
    beyond: str | None = None
    """The first base class that the project does not hold. It is None if the script cannot be read."""

    @property
    def is_complete(self) -> bool:
        """Whether the project holds every ancestor up to Unity's own base class."""
        return self.beyond in _ENGINE_BASES


class WordIndex:
    """Tells which scripts may have a word, so that a search for a name need not look into all of them."""

    def __init__(self, files: PlannedFiles, paths: Sequence[str]) -> None:
        self._files, self._unread = files, set(paths)
        self._paths = defaultdict[str, set[str]](set)

    def update(self, files: PlannedFiles, changed: Iterable[str]) -> None:
        self._files = files
        self._unread.update(changed)

    def paths_with(self, *words: str) -> list[str]:
        while self._unread:
            path = self._unread.pop()
            with contextlib.suppress(AssetError):  # The check of scripts reports it.
                for word in words_in(self._files.read(path)):
                    self._paths[word].add(path)
        # A name in an older encoding may hold bytes that end a word, so one of its words is looked up.
        firsts = (min(words_in(as_bytes(word)), default="") for word in words)
        return sorted({path for word in firsts for path in self._paths.get(word, ())})


class Scripts:
    """The project's scripts as planned so far, or only those in `paths`.

    `library` names the classes that come from a package, so that a class of the same name in an unrelated namespace is
    not taken for one of them.
    """

    def __init__(self, files: PlannedFiles, library: Collection[str] = (), paths: Sequence[str] | None = None) -> None:
        self.files, self._library, self._paths = files, library, paths
        self._lineages: dict[str, Lineage] = {}
        self._scripts: dict[str, Script] = {}

    @cached_property
    def paths(self) -> Sequence[str]:
        return self.files.with_suffix(".cs") if self._paths is None else self._paths

    @cached_property
    def word_index(self) -> WordIndex:
        """An index of these scripts. A caller that changes them in several rounds may put its own in its place."""
        return WordIndex(self.files, self.paths)

    def script(self, path: str) -> Script:
        """Returns the script at this path. One that cannot be opened is empty, and the check of scripts reports it."""
        if path not in self._scripts:
            try:
                self._scripts[path] = Script(path, self.files.read(path))
            except AssetError:
                self._scripts[path] = Script(path, b"")
        return self._scripts[path]

    def identifiers(self, *names: str) -> list[Node]:
        """Returns each place where any of the scripts has one of these names."""
        return [node for path in self.word_index.paths_with(*names) for node in self.script(path).identifiers(*names)]

    def declarations(self, script_class: ScriptClass) -> list[Node]:
        """Returns the syntax of each part of the class."""
        return [self.script(path).node_at(start, end).parent for path, start, end in script_class.parts]

    def path_of(self, guid: str) -> str | None:
        path = self.files.path_of(guid)
        return path if path and self.files.exists(path) and has_suffix(path, ".cs") else None

    def is_plain(self, guid: str) -> bool:
        """Tells whether the script's classes derive directly from MonoBehaviour, ScriptableObject or nothing."""
        path = self.path_of(guid)
        if not path:
            return False
        bases = self._bases_in(path)
        return bool(bases) and all(base in _ENGINE_BASES for base in bases)

    def lineage(self, guid: str) -> Lineage:
        if guid not in self._lineages:
            self._lineages[guid] = self._find_lineage(guid)
        return self._lineages[guid]

    def heirs(self, paths: Collection[str]) -> set[str]:
        """Returns these scripts, and those with a `partial` part or a subclass of their classes, directly or not."""
        found, new = set[str](), set(paths)
        while new:
            found |= new
            names = {declared["name"] for path in new for declared in self.outlines(path)}
            likely = [
                path
                for path in self.paths
                if path not in found and not names.isdisjoint(self.files.fact(path, _header_words).split())
            ]
            new = {path for path in likely if not names.isdisjoint(self._bases_in(path))}
            new |= {path for name in names for path, _ in self.outlines_named(name)} - found
        return found

    @property
    def type_names(self) -> Collection[str]:
        """The names to suggest for a mistyped one. A few may be words of a comment, and no types."""
        return self._paths_that_may_declare.keys()

    def declares(self, name: str) -> bool:
        return bool(self.outlines_named(name))

    def declares_in(self, dotted: str) -> bool:
        """Tells whether the project has a namespace of this name, or a type with which this name starts."""
        parts = dotted.split(".")
        for count in range(1, len(parts)):
            if any(
                declared["namespace"] == ".".join(parts[:count]) for _, declared in self.outlines_named(parts[count])
            ):
                return True
        return any(f"{namespace}.".startswith(f"{dotted}.") for namespace in self._paths_by_namespace)

    def may_need(self, script: Script, namespace: str) -> bool:
        """Tells whether the script may use a type or an extension method that the project has in this namespace."""
        names = {name.name for name in script.root.descendants("identifier")}
        return any(
            declared["name"] in names
            or (b"(this " in self.script(path).source and not names.isdisjoint(declared["methods"]))
            for path in self._paths_by_namespace.get(namespace, ())
            for declared in self.outlines(path)
            if declared["namespace"] == namespace and path != script.path
        )

    @cached_property
    def _paths_by_namespace(self) -> dict[str, list[str]]:
        return self._paths_by_word(_namespaces_in)

    def find(self, written: str, namespace: str, usings: Collection[str], is_base: bool = False) -> ScriptClass | None:
        """Returns the project's type that a name means in this namespace.

        With `is_base`, the name stands in the base list of the class that `namespace` names, so it is never that class.
        """
        qualifier, _, name = written.rpartition(".")
        candidates = [
            (path, declared)
            for path, declared in self.outlines_named(name)
            if not is_base or f"{declared['namespace']}.{name}".lstrip(".") != namespace
        ]
        if not candidates:
            return None
        ranks = [_visibility(declared["namespace"], namespace, usings, qualifier) for _, declared in candidates]
        if max(ranks) or name not in self._library:
            return self._with_all_parts(*candidates[ranks.index(max(ranks))])
        return None

    def class_at(self, declaration: Node) -> ScriptClass | None:
        """Returns the type of which this declaration is a part."""
        path, name = declaration.script.path, declaration.field("name")
        parts = (part for part in self.outlines(path) if name and part["span"][0] == name.start)
        return next((self._with_all_parts(path, part) for part in parts), None)

    def _find_lineage(self, guid: str) -> Lineage:
        path = self.path_of(guid)
        if path is None:
            return Lineage()
        outlines = [declared for declared in self.outlines(path) if declared["is_class"] and not declared["is_nested"]]
        stem = path.rpartition("/")[2][: -len(".cs")]
        # Recent editors accept a class that is not named after its file, if it is the only candidate there.
        named = [declared for declared in outlines if declared["name"] == stem]
        named = named or [declared for declared in outlines if declared["base"]]
        if not named:
            return Lineage()
        classes = [self._with_all_parts(path, named[0])]
        while (base := self._base_of(classes[-1])) and base not in classes:
            classes.append(base)
        return Lineage(tuple(classes), classes[-1].base.rpartition(".")[2])

    def _base_of(self, heir: ScriptClass) -> ScriptClass | None:
        if heir.base.rpartition(".")[2] in _ENGINE_BASES:
            return None
        return self.find(heir.base, heir.full_name, heir.usings, is_base=True)

    def _with_all_parts(self, path: str, first: ClassOutline) -> ScriptClass:
        parts = [(path, first)]
        parts += [
            (other_path, other)
            for other_path, other in self.outlines_named(first["name"])
            if other["namespace"] == first["namespace"] and other is not first
        ]
        return ScriptClass(
            path,
            first["name"],
            first["namespace"],
            next((part["base"] for _, part in parts if part["base"]), ""),
            tuple(using["target"] for _, part in parts for using in part["usings"]),
            tuple(member for _, part in parts for member in part["members"]),
            tuple(method for _, part in parts for method in part["methods"]),
            tuple((part_path, part["span"][0], part["span"][1]) for part_path, part in parts),
        )

    def outlines_named(self, name: str) -> list[tuple[str, ClassOutline]]:
        """Returns each declaration of a type with this name, with the path of its script."""
        paths = self._paths_that_may_declare.get(name, ())
        return [(path, declared) for path in paths for declared in self.outlines(path) if declared["name"] == name]

    def outlines(self, path: str) -> list[ClassOutline]:
        return self.files.fact(path, outline)

    def _bases_in(self, path: str) -> list[str]:
        return self.files.fact(path, _base_names).split()

    @cached_property
    def _paths_that_may_declare(self) -> dict[str, list[str]]:
        return self._paths_by_word(_words_after_keywords)

    def _paths_by_word(self, words_of: Callable[[bytes], str]) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in self.paths:
            for word in self.files.fact(path, words_of).split():
                paths[word].append(path)
        return dict(paths)


def _visibility(declared_in: str, used_in: str, usings: Collection[str], qualifier: str) -> int:
    """Ranks a type by how directly its name reaches it, with 0 for one that is out of reach.

    C# prefers a type from the innermost enclosing namespace, then one from a `using`.
    """
    if qualifier:
        return int(f".{declared_in}".endswith(f".{qualifier}"))
    if not declared_in or f"{used_in}.".startswith(f"{declared_in}."):
        return 2 + len(declared_in)
    return int(declared_in in usings)


def _words_after_keywords(source: bytes) -> str:
    return as_text(b" ".join(sorted(set(_AFTER_KEYWORD.findall(source)))))


def _namespaces_in(source: bytes) -> str:
    return b" ".join(_NAMESPACE.findall(source)).decode()


def _header_words(source: bytes) -> str:
    return " ".join(sorted(words_in(b" ".join(_CLASS_HEADER.findall(source)))))


def _base_names(source: bytes) -> str:
    return " ".join(sorted({base.rpartition(".")[2] for base in class_bases(source)}))
