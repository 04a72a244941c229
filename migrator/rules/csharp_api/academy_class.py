"""Turns a class that derives from Academy into a MonoBehaviour, which keeps its file, its GUID and its fields."""

from migrator.csharp.edits import Lines
from migrator.csharp.expressions import access_of, body_of, call_of, is_base_call
from migrator.csharp.flow import statement_of
from migrator.csharp.syntax import Node
from migrator.rules.csharp_api.academy_members import INSTANCE
from migrator.rules.csharp_api.rewrite import ACADEMY, Rewrite

_UNITY_MESSAGES = {"InitializeAcademy": "Awake", "AcademyStep": "FixedUpdate"}
_RESET = "AcademyReset"
_EVENT = f"{INSTANCE}.OnEnvironmentReset"


def replace_callbacks(rewrite: Rewrite) -> None:
    uses = rewrite.uses
    for method in rewrite.overrides(ACADEMY, *_UNITY_MESSAGES, _RESET):
        inherited = uses.members(uses.class_around(method), method.name)
        if all(other.parent == method.parent for other in inherited):
            _replace_callback(rewrite, method)


def _replace_callback(rewrite: Rewrite, method: Node) -> None:
    """Connects one of the Academy's callbacks to Unity's messages. No base class in the project declares it."""
    is_overridden = len(rewrite.calls.family(method)) > 1
    base_calls = [name for name in method.descendants("identifier") if is_base_call(name, method)]
    is_alone = not is_overridden and set(rewrite.calls.references(method)) <= set(base_calls)
    message, edit = _UNITY_MESSAGES.get(method.name), rewrite.edit(method)
    if is_alone and does_nothing(method):
        rewrite.edit(method, f"Removed the empty {method.name}").remove(method)
        return
    for statement in filter(None, map(statement_of, filter(None, map(call_of, base_calls)))):
        edit.remove(statement)
    is_renamed = is_alone and message and not rewrite.uses.members(rewrite.uses.class_around(method), message)
    for modifier in method.children("modifier"):
        if modifier.text == "override" and is_overridden:
            edit.replace(modifier, "virtual")
        elif modifier.text in ("override", "sealed") or is_renamed:
            edit.remove(modifier)
    if message and is_renamed:
        rewrite.replace(method.part("name"), message)
    elif message:
        _call_from_message(rewrite, method, message, [f"{method.name}();"])
    else:
        _call_from_message(rewrite, method, "OnEnable", [f"{_EVENT} += {_RESET};"])
        _call_from_message(rewrite, method, "OnDisable", ["if (Academy.IsInitialized)", f"\t{_EVENT} -= {_RESET};"])


def does_nothing(method: Node) -> bool:
    """Tells whether the method holds no comment, and at most a call of the one that it overrides."""
    body = body_of(method)
    if body is None or body.kind != "block" or any(method.descendants("comment")):
        return False
    return all("".join(statement.text.split()) == f"base.{method.name}();" for statement in body.children())


def _call_from_message(rewrite: Rewrite, method: Node, message: str, lines: Lines) -> None:
    """Puts the lines into the class's method for one of Unity's messages, which is added if need be."""
    edit = rewrite.edit(method, f"Connected {method.name} in {message}")
    existing = rewrite.uses.members(rewrite.uses.class_around(method), message)
    if existing and (body := body_of(existing[0])) and existing[0].parent == method.parent:
        edit.insert_first(body, lines)
    else:
        edit.add_member(method, [f"void {message}()", "{", *(f"\t{line}" for line in lines), "}"])


def derive_from_mono_behaviour(rewrite: Rewrite) -> None:
    for name in rewrite.named(*ACADEMY):
        if access_of(name).parent.kind == "base_list" and rewrite.uses.is_sdk_type(name):
            rewrite.replace(access_of(name), "MonoBehaviour")
            rewrite.needs(name, "UnityEngine")
            if (academy := rewrite.uses.class_around(name)) and academy.declared:
                rewrite.record_entry.academies.append(academy.declared.full_name)
