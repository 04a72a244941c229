"""Gives the types and members that were only renamed their new names, as api_changes.toml lists them."""

from collections.abc import Iterator

from migrator.csharp.expressions import (
    access_of,
    arguments_of,
    as_operand,
    call_of,
    free_name,
    is_declared_here,
    is_own_member,
    is_written,
    parameters_of,
    receiver_of,
)
from migrator.csharp.syntax import Node
from migrator.mlagents.api import api_changes, renamed_agent_methods
from migrator.rules.csharp_api.rewrite import AGENT, Rewrite

_INVOKING = ("Invoke", "InvokeRepeating", "CancelInvoke", "IsInvoking")
_SENDING = ("SendMessage", "SendMessageUpwards", "BroadcastMessage")


def _renamed(rewrite: Rewrite) -> Iterator[tuple[Node, str, str]]:
    """Yields each old name with its new one, and with the type that has it."""
    changes = [change for change in api_changes() if change.becomes and change.breaks_in(rewrite.release)]
    for script in rewrite.scripts:
        words, found = rewrite.uses.words(script.path), {}
        for change in changes:
            for name in rewrite.uses.of(change, script, words):
                found[name] = name, change.new_name(name.name), next(iter(change.of), "")
        yield from found.values()


def _clashing_members(rewrite: Rewrite, override: Node, new: str) -> list[Node]:
    """Returns the class's own members that the override would clash with under its new name."""
    members = rewrite.uses.members(rewrite.uses.class_around(override), new)
    # A base class overrides the new name already if this script comes from an older branch.
    members = [member for member in members if member.parent == override.parent or "override" not in member.modifiers]
    count = len(parameters_of(override))
    return [member for member in members if member.kind != "method_declaration" or len(parameters_of(member)) == count]


def free_new_names(rewrite: Rewrite) -> None:
    """Renames a class's own method if it has the name that one of the class's overrides is about to get."""
    overrides = ((name.parent, new) for name, new, _ in _renamed(rewrite) if is_declared_here(name))
    for method in {member for override, new in overrides for member in _clashing_members(rewrite, override, new)}:
        calls = rewrite.calls
        if method.kind != "method_declaration" or calls.is_callback(method) or calls.may_be_called_unseen(method):
            continue
        names = {*calls.references(method), *(relative.part("name") for relative in calls.family(method))}
        if all(map(rewrite.may_write, names)) and not rewrite.is_called_by_name(method):
            new = free_name(method.parent, f"Own{method.name}")
            for name in names:
                if not rewrite.edit(name).touches(name):
                    rewrite.replace(name, new)
            if "public" in method.modifiers:
                rewrite.to_review(method, f"This was {method.name}. Update any UnityEvent that calls it by that name.")


def rename(rewrite: Rewrite) -> None:
    for name, new, owner in _renamed(rewrite):
        receiver = receiver_of(access_of(name))
        if is_declared_here(name):
            if not _clashing_members(rewrite, name.parent, new):
                rewrite.replace(name, new)
        elif not owner or not rewrite.uses.is_hidden(name, new):
            rewrite.replace(name, new)
        elif name.parent.parent.kind == "initializer_expression" and is_written(name):
            continue
        elif is_own_member(name) and rewrite.uses.type_of_base(name) == owner:
            rewrite.replace(access_of(name), f"base.{new}")
        else:
            rewrite.replace(access_of(name), f"(({owner}){as_operand(receiver) if receiver else 'this'}).{new}")


def rename_in_strings(rewrite: Rewrite) -> None:
    """Renames an agent's methods in the strings that `Invoke` and `SendMessage` take.

    A message may reach any component, so it is renamed only if no script declares a method of that name.
    """
    uses = rewrite.uses
    for name in rewrite.named(*_INVOKING, *_SENDING):
        call, owner = call_of(name), uses.owner_of(name)
        if call is None:
            continue
        for text in arguments_of(call)[:1]:
            old = text.text.strip('"') if text.kind == "string_literal" else ""
            if old not in renamed_agent_methods():
                continue
            new = renamed_agent_methods()[old]
            if name.name in _INVOKING:
                is_agent_method = uses.is_a(owner, AGENT) and not uses.members(owner, old)
            else:
                is_agent_method = not rewrite.calls.is_declared(old)
            if is_agent_method:
                rewrite.replace(text, f'"{new}"')
            elif name.name in _SENDING and rewrite.comes_from_before(name, "1.0"):
                rewrite.to_review(text, f"If this message is meant for an agent, its method is now called {new}.")
