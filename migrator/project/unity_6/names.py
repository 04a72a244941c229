"""Finds the uses of Unity's removed namespaces, types and members in one script."""

from collections.abc import Collection, Iterator
from functools import cached_property, partial

from migrator.csharp.edits import ScriptEdit
from migrator.csharp.expressions import access_of, call_of, is_declared_here, receiver_of
from migrator.csharp.syntax import Node, Script
from migrator.csharp.uses import Uses
from migrator.mlagents.editor_api import RemovedName, advice_for, gone_namespaces, removed_names
from migrator.mlagents.editors import UNITY_6
from migrator.project.compiler_options import CompilerOptions
from migrator.project.unity_6.problem import Problem

_KNOWN_NAMESPACES = ("System.", "UnityEngine.", "UnityEditor.", "TMPro.", "Unity.MLAgents.", "JetBrains.")
"""The namespaces that have no namesake of a removed type."""
_OTHER_RANDOMS = ("System", "Unity.Mathematics")
_NOT_FIELDS = ("property", "method", "class", "struct", "enum", "event")


class UnityNames:
    def __init__(self, uses: Uses, options: CompilerOptions, script: Script) -> None:
        self._uses, self._options, self._script = uses, options, script

    def gone_namespaces(self) -> Iterator[Problem]:
        """Yields each `using` of a namespace that is gone, and each full name that starts with one.

        A type that only moved is left to the API Updater, which also mends the `using` line then.
        """
        for namespace, gone in gone_namespaces().items():
            for last in self._script.identifiers(namespace.rpartition(".")[2]):
                name = access_of(last)
                if _dotted(name) != namespace or not self._names_foreign_namespace(name):
                    continue
                line = self._whole(name).parent
                if _dotted(self._whole(name)) in gone_namespaces() and name != self._whole(name):
                    continue  # It is an inner namespace, which has its own turn.
                if line in self._plain_usings and not self._uses_any(gone.types):
                    help = "Delete this line. The script uses nothing from it."
                    yield Problem(line, line.text, help, mend=partial(_remove_line, line))
                elif not gone.is_followed:
                    yield Problem(name, namespace, advice_for(namespace))

    def removed(self, words: Collection[str]) -> Iterator[Problem]:
        """Yields each use of a removed type or member that is written as one of these words."""
        for name in self._script.identifiers(*words):
            for removed in removed_names()[name.name]:
                is_member = bool(removed.owner)
                if self._is_member(name, removed) if is_member else self._is_type(name, removed):
                    is_certain = is_member or access_of(name) != name or not self._has_unknown_usings
                    yield Problem(name, removed.written, advice_for(removed.name), removed.since, is_certain=is_certain)

    def new_randoms(self) -> Iterator[Problem]:
        for name in self._script.identifiers("Random"):
            written = access_of(name)
            if written.parent.kind != "object_creation_expression" or written.parent.field("type") != written:
                continue
            meant = self._aliases.get(written.text, _dotted(written))
            is_only_one = self._is_free_type(name) and self._namespaces.isdisjoint(_OTHER_RANDOMS)
            if meant == "UnityEngine.Random" or (is_only_one and "UnityEngine" in self._namespaces):
                help = "Delete it if its value is not used. Otherwise use System.Random."
                is_certain = not is_only_one or not self._has_unknown_usings
                yield Problem(name, "new Random()", help, reason="The class is static now.", is_certain=is_certain)

    def obsolete_searches(self) -> Iterator[Problem]:
        for name in self._calls_of("FindObjectOfType", "FindObjectsOfType"):
            yield Problem(name, name.name, "Use FindFirstObjectByType or FindObjectsByType.", since="")

    def instance_ids(self) -> Iterator[Problem]:
        for name in self._calls_of("GetInstanceID"):
            yield Problem(name, name.name, "Use GetEntityId, which Unity 6000.0 does not have yet.", "6000.5")

    def misplaced_attributes(self) -> Iterator[Problem]:
        for name in self._script.identifiers("SerializeField"):
            listed = access_of(name).parent.parent
            kind = listed.parent.kind.removesuffix("_declaration")
            if (
                listed.kind == "attribute_list"
                and kind in _NOT_FIELDS
                and not listed.child("attribute_target_specifier")
            ):
                subject = f"[SerializeField] on {'an' if kind.startswith('e') else 'a'} {kind}"
                yield Problem(name, subject, "Delete the attribute, which has no effect there.", "6000.3")

    def _calls_of(self, *methods: str) -> Iterator[Node]:
        return (name for name in self._script.identifiers(*methods) if call_of(name) and not self._is_own(name))

    def _is_own(self, name: Node) -> bool:
        return is_declared_here(name) or bool(self._uses.declarations(name))

    def _is_type(self, name: Node, removed: RemovedName) -> bool:
        if name.name != removed.name and access_of(name).parent.kind != "attribute":
            return False
        if qualifier := receiver_of(access_of(name)):
            return _dotted(qualifier) == removed.namespace
        is_declared = self._uses.scripts.declares(removed.name) and name.name != removed.name
        return removed.namespace in self._namespaces and self._is_free_type(name) and not is_declared

    def _is_member(self, name: Node, removed: RemovedName) -> bool:
        if self._is_own(name):
            return False
        receiver = receiver_of(access_of(name))
        if receiver and _dotted(receiver) == f"{removed.namespace}.{removed.owner}":
            return True
        if receiver and receiver.kind == "member_access_expression" and receiver.name == removed.owner:
            # The owner is a nested type, as in `PlayerSettings.WSA.packageLogo`.
            return removed.namespace.endswith(f".{_dotted(receiver.part('expression'))}")
        if receiver and receiver.name == "gameObject" and removed.owner == "GameObject":
            return True
        owner = self._uses.owner_of(name)
        is_type_known = removed.namespace in self._namespaces or removed.namespace.encode() in self._script.source
        return is_type_known and removed.owner not in self._aliases and self._uses.is_a(owner, [removed.owner])

    def _uses_any(self, types: Collection[str]) -> bool:
        """Tells whether code that Unity 6 may compile names one of these types without its namespace."""
        short = (name.removesuffix("Attribute") for name in types)
        return any(
            self._is_free_type(name) and self._options.is_compiled(name, UNITY_6) is not False
            for name in self._script.identifiers(*types, *short)
        )

    def _is_free_type(self, name: Node) -> bool:
        """Tells whether a name stands for a type, and one that only a `using` line can have brought in."""
        parent = name.parent
        if receiver_of(access_of(name)) or call_of(name) or is_declared_here(name) or name.name in self._aliases:
            return False
        is_label = parent.kind in ("argument", "attribute_argument") and parent.field("name") == name
        is_assigned = parent.kind == "assignment_expression" and parent.field("left") == name
        if is_label or is_assigned or name.enclosing("using_directive") or self._names_a_namespace(name):
            return False
        if self._uses.scripts.declares(name.name) and self._is_declared_in_reach(name):
            return False
        written = parent if parent.kind == "generic_name" else name
        around = written.parent
        if written in (around.field("type"), around.field("returns")):
            return True
        return not self._uses.declarations(name)

    def _is_declared_in_reach(self, name: Node) -> bool:
        """Tells whether the project has a type of this name that the script can name without a namespace."""
        return any(
            declared["is_nested"] or declared["namespace"] in ("", *self._namespaces)
            for _, declared in self._uses.scripts.outlines_named(name.name)
        )

    def _names_a_namespace(self, name: Node) -> bool:
        """Tells whether the name is that of a namespace of the project's own, such as `Network`."""
        scopes = ("", *(f"{namespace}." for namespace in self._enclosing))
        is_qualifier = name.parent.kind in ("qualified_name", "member_access_expression")
        return is_qualifier and any(self._uses.scripts.declares_in(scope + name.name) for scope in scopes)

    def _names_foreign_namespace(self, name: Node) -> bool:
        return not is_declared_here(self._whole(name)) and not self._uses.scripts.declares_in(_dotted(name))

    @staticmethod
    def _whole(name: Node) -> Node:
        while name.parent.kind == "qualified_name":
            name = name.parent
        return name

    @cached_property
    def _directives(self) -> list[Node]:
        found = self._script.root.descendants("using_directive", outside=["class_declaration"])
        return [line for line in found if line.children()]

    @cached_property
    def _plain_usings(self) -> dict[Node, str]:
        plain = (line for line in self._directives if len(line.children()) == 1 and not line.child("static"))
        return {line: _dotted(line.children()[0]) for line in plain}

    @cached_property
    def _aliases(self) -> dict[str, str]:
        parts = (line.children() for line in self._directives)
        return {both[0].text: _dotted(both[1]) for both in parts if len(both) == 2}

    @cached_property
    def _enclosing(self) -> set[str]:
        """The namespaces that the script declares, and those around them."""
        kinds = ("namespace_declaration", "file_scoped_namespace_declaration")
        declared = self._script.root.descendants(*kinds, outside=["class_declaration"])
        names = (node.part("name").text.split(".") for node in declared)
        return {".".join(parts[: count + 1]) for parts in names for count in range(len(parts))}

    @cached_property
    def _namespaces(self) -> set[str]:
        """The namespaces whose types the script can name."""
        return {*self._plain_usings.values(), *self._enclosing}

    @cached_property
    def _has_unknown_usings(self) -> bool:
        return any(
            not f"{namespace}.".startswith(_KNOWN_NAMESPACES) and not self._uses.scripts.declares_in(namespace)
            for namespace in self._plain_usings.values()
        )


def _dotted(name: Node) -> str:
    return "".join(name.text.split()).removeprefix("global::")


def _remove_line(line: Node, edit: ScriptEdit) -> None:
    edit.describe(line, f"Removed `{line.text}`, since Unity 6 no longer has that namespace")
    edit.remove(line)
