"""Gives each script the `using` lines that it needs at the target, and no others."""

import re
from collections.abc import Iterator

from migrator.csharp.expressions import access_of
from migrator.csharp.syntax import Node, Script
from migrator.mlagents.api import (
    CLASHING_ENGINE_TYPES,
    ENGINE_NAMESPACES,
    ENGINE_TYPES,
    MODEL_TYPES,
    NAMESPACE,
    OLD_NAMESPACE,
    has_no_successor,
    moved_namespace,
    removed_types,
    type_namespaces,
)
from migrator.project.api_uses import dotted_names
from migrator.rules.csharp_api.rewrite import Rewrite

_OLD_NAME = re.compile(rb"(?<!Unity\.)\bMLAgents\b|Barracuda|Sentis|MLAgents\.Extensions")


def update_namespaces(rewrite: Rewrite) -> None:
    for script in rewrite.scripts:
        # Before 0.4, the SDK had no namespace.
        if (
            script.path in rewrite.contents
            or _OLD_NAME.search(script.source)
            or rewrite.comes_from_before(script.root, "0.4")
        ):
            _Usings(rewrite, script).update()


class _Usings:
    def __init__(self, rewrite: Rewrite, script: Script) -> None:
        self._rewrite, self._script, self._uses = rewrite, script, rewrite.uses
        self._engine = ENGINE_NAMESPACES[rewrite.release.engine]
        self._directives = list(script.root.descendants("using_directive", outside=["class_declaration"]))
        plain = (line for line in self._directives if len(line.children()) == 1 and not line.child("static"))
        self._lines = {line: line.children()[0].text for line in plain}

    def update(self) -> None:
        rewrite = self._rewrite
        moved = {}
        for name in dotted_names(self._script):
            text = name.text.removeprefix("global::")
            new = moved_namespace(text, rewrite.release)
            scripts, is_line = self._uses.scripts, name.parent in self._lines
            is_own = text.startswith(OLD_NAMESPACE) and scripts.declares_in(text)
            if (
                new
                and is_line
                and not (is_own and (scripts.may_need(self._script, text) or text in self._enclosing_namespaces()))
            ):
                moved[name.parent] = new
            elif new and not is_own and has_no_successor(text, rewrite.release):
                self._remove_unused_alias(name.parent)
            elif new and not is_own:
                self._qualify(name, new)
        present = {name for line, name in self._lines.items() if line not in moved}
        missing = sorted(self._needed_namespaces(set(moved.values())) - present - set(self._enclosing_namespaces()))
        aliases = []
        if self._engine in missing and rewrite.release.since("3.0"):
            aliases = list(self._needed_aliases(present))
        kept = [line for line in self._lines if line not in moved]
        for line, new in moved.items():
            if new in missing and not self._script.is_conditional(line.start):
                missing.remove(new)
                rewrite.replace(line.children()[0], new)
                kept.append(line)
            elif new in missing and self._can_stay_under_if(line, moved):
                rewrite.replace(line.children()[0], new)
            else:
                rewrite.edit(line, f"Removed `{line.text}`").remove(line)
        rewritten = {
            new
            for line, new in moved.items()
            if self._script.is_conditional(line.start) and self._can_stay_under_if(line, moved)
        }
        self._add([name for name in missing if name not in rewritten], aliases, kept, moved)

    def _remove_unused_alias(self, line: Node) -> None:
        alias = line.field("name") if line.kind == "using_directive" else None
        if alias and all(map(line.contains, self._script.identifiers(alias.name))):
            self._rewrite.edit(line, f"Removed `{line.text}`").remove(line)

    def _can_stay_under_if(self, line: Node, moved: dict[Node, str]) -> bool:
        """Tells whether a `using` may stay under its `#if`, as it may unless one outside names the same namespace."""
        same = (other for other, new in moved.items() if new == moved[line])
        return all(self._script.is_conditional(other.start) for other in same)

    def _qualify(self, name: Node, moved: str) -> None:
        """Rewrites a full name, such as `MLAgents.BehaviorParameters`, whose type may have moved further down."""
        parts = moved.split(".")
        position = next(
            (index for index, part in enumerate(parts) if part in type_namespaces() or part in MODEL_TYPES), 0
        )
        namespace = type_namespaces().get(parts[position], self._engine)
        self._rewrite.replace(name, ".".join([namespace, *parts[position:]]) if position else moved)

    def _needed_namespaces(self, moved: set[str]) -> set[str]:
        existing = type_namespaces().keys() - removed_types(self._rewrite.release)
        needed = {type_namespaces()[name] for name in self._sdk_types(*existing)}
        has_engine = self._engine in moved or any(name.startswith(f"{self._engine}.") for name in moved)
        if any(self._sdk_types(*(ENGINE_TYPES if has_engine else MODEL_TYPES))):
            needed.add(self._engine)
        if any(self._sdk_types("ONNXModelConverter")):
            needed |= {name for name in moved if name.startswith(self._engine)}
        # The check of scripts looks for a removed type only in a script that names ML-Agents.
        if NAMESPACE in moved and not needed and any(self._sdk_types(*removed_types(self._rewrite.release))):
            needed.add(NAMESPACE)
        from_extensions = (line for line in self._lines.values() if line.startswith(f"{NAMESPACE}.Extensions."))
        needed |= moved & {moved_namespace(line, self._rewrite.release) for line in from_extensions}
        return needed | self._rewrite.namespaces[self._script.path]

    def _sdk_types(self, *names: str) -> Iterator[str]:
        written = (name for name in self._script.identifiers(*names) if not name.enclosing("using_directive"))
        unqualified = (name for name in written if access_of(name) in (name, name.parent) and not _is_member(name))
        return (name.name for name in unqualified if self._uses.is_sdk_type(name))

    def _enclosing_namespaces(self) -> Iterator[str]:
        for declared in self._script.root.children("namespace_declaration", "file_scoped_namespace_declaration"):
            parts = declared.part("name").text.split(".")
            yield from (".".join(parts[: count + 1]) for count in range(len(parts)))

    def _needed_aliases(self, present: set[str]) -> Iterator[str]:
        """Yields an alias for each type name that the engine's namespace would make ambiguous."""
        aliased = {line.part("name").text for line in self._directives}
        names = {name.name: name for name in self._script.identifiers(*CLASHING_ENGINE_TYPES) if not _is_member(name)}
        for text, name in sorted(item for item in names.items() if item[0] not in aliased):
            if declared := self._uses.type_named(name).declared:
                if declared.namespace in present:
                    yield f"{text} = {declared.full_name}"
            elif text in ("Random", "DeviceType") and not self._uses.declarations(name):
                yield f"{text} = {'UnityEngine' if 'UnityEngine' in present else 'System'}.{text}"

    def _add(self, namespaces: list[str], aliases: list[str], kept: list[Node], moved: dict[Node, str]) -> None:
        """Adds the `using` lines, each in alphabetical order among those that begin like it. Aliases go last."""
        lines = {line: moved.get(line, self._lines[line]) for line in sorted(kept, key=lambda line: line.start)}
        lines = {line: name for line, name in lines.items() if not self._script.is_conditional(line.start)}
        for name in (*namespaces, *aliases):
            first, new = name.partition(".")[0], [f"using {name};"]
            alike = [line for line, other in lines.items() if other.partition(".")[0] == first]
            above = [line for line in alike if lines[line] < name] if alike or first == "System" else list(lines)
            edit = self._rewrite.edit(next(iter(above[-1:] or alike), self._script.root), f"Added `{new[0]}`")
            if above:
                edit.insert_after(above[-1], new)
            elif alike:
                edit.insert_before(alike[0], new, is_below_comments=True)
            else:
                edit.insert_at_top(new)


def _is_member(name: Node) -> bool:
    access = access_of(name)
    return access.kind in ("member_access_expression", "member_binding_expression", "qualified_name")
