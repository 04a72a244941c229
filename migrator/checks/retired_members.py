"""Reports the uses of types and members that went away with the project's own copy of ML-Agents."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from migrator.csharp.expressions import call_of, is_declared_here, member_around
from migrator.csharp.syntax import Node, words_in
from migrator.findings import Finding, Location, error, note
from migrator.mlagents.api import type_namespaces
from migrator.project.api_uses import ApiUses
from migrator.project.context import Context
from migrator.project.record import planned_record
from migrator.unity.files.listing import RETIRED
from migrator.unity.suffixes import has_suffix

_HELP = f"Its code is in {RETIRED}/. Move what you need of it into a class of your own."


def retired_member_findings(
    context: Context, own: Sequence[str], paths: Sequence[str], reported: Sequence[Finding]
) -> list[Finding]:
    """Checks the scripts in `paths`, except for the uses that are `reported` already."""
    record, owners = planned_record(context.files, context.record), defaultdict[str, set[str]](set)
    for full_name in (name for upgrade in record.upgrades for name in upgrade.retired_names):
        owner, _, name = full_name.rpartition(".")
        owners[name].add(owner)
    if not owners:
        return []
    uses = ApiUses(context.files, [path for path in own if has_suffix(path, ".cs")], record.academies)
    known = {(finding.path, finding.line, finding.subject) for finding in reported}
    found = (
        _finding(uses, name, owner)
        for path in paths
        if has_suffix(path, ".cs")
        for name, owner in _uses_in(uses, path, owners)
        if (path, name.line, name.name) not in known
    )
    return list(dict.fromkeys(found))


def _uses_in(uses: ApiUses, path: str, owners: dict[str, set[str]]) -> Iterator[tuple[Node, str]]:
    """Yields each use with the type whose member it is. That is empty for the use of a type."""
    script = uses.scripts.script(path)
    for name in script.identifiers(*words_in(script.source) & owners.keys()):
        for owner in sorted(owners[name.name]):
            if _is_lost_member(uses, name, owner) if owner else _is_lost_type(uses, name):
                yield name, owner


def _is_lost_member(uses: ApiUses, name: Node, owner: str) -> bool:
    """Tells whether the name means that member. A private one of that name in a subclass is no substitute."""
    if uses.is_member_of(name, [owner]):
        return True
    if is_declared_here(name) or not uses.is_a(uses.owner_of(name), [owner]):
        return False
    return all(_is_out_of_reach(uses, declaration, name) for declaration in uses.declarations(name))


def _is_out_of_reach(uses: ApiUses, declaration: Node, name: Node) -> bool:
    around = [uses.class_around(node) for node in (name, *name.ancestors())]
    is_private = member_around(declaration).modifiers.isdisjoint({"public", "protected", "internal"})
    return is_private and uses.class_around(declaration) not in around


def _is_lost_type(uses: ApiUses, name: Node) -> bool:
    is_elsewhere = name.name in type_namespaces() or name.enclosing("using_directive")
    return not is_elsewhere and not call_of(name) and uses.is_sdk_type(name)


def _finding(uses: ApiUses, name: Node, owner: str) -> Finding:
    written = f"{owner}.{name.name}".lstrip(".")
    message = f"`{written}` was in the project's own copy of ML-Agents. The package does not offer it to scripts."
    where = Location(name.script.path, name.line)
    if uses.options.may_be_switched_off(name):
        return note("api-removed", where, f"{message} It stands under an #if that may be off.", _HELP, name.name)
    return error("api-removed", where, message, _HELP, name.name)
