"""Lists the C# names that a project loses with its copy of ML-Agents, and that no table of API changes knows."""

from collections.abc import Iterable, Iterator

from migrator.csharp.classes import Scripts
from migrator.csharp.outline import members_of
from migrator.csharp.syntax import TYPE_DECLARATIONS, Node
from migrator.mlagents.api import api_changes, package_members, type_namespaces
from migrator.mlagents.sdk_files import known_sdk_files
from migrator.unity.suffixes import has_suffix

_INHERITED = {"name", "tag", "enabled", "transform", "gameObject", "ToString", "Equals", "GetHashCode"}
"""The members that a class of the package has from Unity, and that a copy may have declared anew."""


def names_only_in_copy(scripts: Scripts, paths: Iterable[str]) -> list[str]:
    """Returns the members, as `Type.member`, and the types that the copy offers to scripts and the package does not.

    Most are the team's own additions. Of Unity's types, only those without a namespace are among them, since a script
    can use these without naming ML-Agents at all.
    """
    unitys_types = known_sdk_files().types
    names = set[str]()
    for path in (path for path in paths if has_suffix(path, ".cs")):
        for declared in (declared for declared in scripts.outlines(path) if not declared["is_nested"]):
            name = declared["name"]
            if name in package_members():
                declaration = scripts.script(path).node_at(*declared["span"]).parent
                names.update(f"{name}.{member}" for member in _lost_members(declaration))
            elif name not in type_namespaces() and (name not in unitys_types or not declared["namespace"]):
                names.add(name)
    return sorted(names)


def _lost_members(declaration: Node) -> Iterator[str]:
    owner = declaration.name
    changed = (change for change in api_changes() if owner in (*change.of, *change.inside))
    known = package_members()[owner].union(_INHERITED, [owner], *(change.words for change in changed))
    constants = declaration.descendants("enum_member_declaration", outside=TYPE_DECLARATIONS)
    for member in (*members_of(declaration), *constants):
        modifiers = (member.parent.parent if member.kind == "variable_declarator" else member).modifiers
        is_offered = declaration.kind != "class_declaration" or modifiers & {"public", "protected", "internal"}
        if is_offered and "override" not in modifiers and member.name and member.name not in known:
            yield member.name
