"""Rewrites what scripts ask of the Academy, which is now the singleton `Academy.Instance`."""

from migrator.csharp.expressions import (
    access_of,
    arguments_of,
    call_of,
    indexing_of,
    is_written,
    receiver_of,
    string_literal,
    value_of,
    variable_given,
    with_brackets,
)
from migrator.csharp.syntax import Node
from migrator.csharp.uses import Type
from migrator.rules.csharp_api.academy_settings import resets_itself
from migrator.rules.csharp_api.agent_code import loads_scenes
from migrator.rules.csharp_api.own_methods import INSTANCE, method_lines
from migrator.rules.csharp_api.parameter_tests import mark_remaining_test, saved_test
from migrator.rules.csharp_api.rewrite import ACADEMY, Rewrite
from migrator.rules.csharp_api.step_counts import keep_step_count
from migrator.wording import listed

_PARAMETERS = f"{INSTANCE}.EnvironmentParameters"
_ACADEMY_ITSELF = Type("Academy")
_PROPERTIES = {
    "GetStepCount": "StepCount",
    "GetEpisodeCount": "EpisodeCount",
    "GetTotalStepCount": "TotalStepCount",
    "IsCommunicatorOn": "IsCommunicatorOn",
    "EnableAutomaticStepping": "AutomaticSteppingEnabled = true",
    "DisableAutomaticStepping": "AutomaticSteppingEnabled = false",
}
_FIND_METHODS = ("FindObjectOfType", "GetComponent", "GetComponentInParent", "GetComponentInChildren")


def read_parameters(rewrite: Rewrite) -> None:
    """Rewrites each read of a reset parameter to `GetWithDefault`, with the value that the Academy had saved."""
    uses = rewrite.uses
    names = rewrite.members(ACADEMY, "resetParameters")
    for name in names:
        indexing = indexing_of(access_of(name))
        if test := saved_test(rewrite, name):
            mark_remaining_test(rewrite, test)
        elif not indexing or not is_written(indexing):
            rewrite.replace_member(name, _PARAMETERS)
    if not names and not rewrite.named("ResetParameters"):
        return
    for script in rewrite.scripts:
        for indexing in script.indexings():
            parameters = receiver_of(indexing)
            if parameters and uses.is_a(uses.type_of(parameters), ["ResetParameters"]) and not is_written(indexing):
                academy = uses.type_of(receiver_of(parameters)) or uses.class_around(indexing)
                _read_with_default(rewrite, indexing, parameters, academy)
    for name in rewrite.named("TryGetValue"):
        parameters, call = receiver_of(access_of(name)), call_of(name)
        if (
            parameters
            and call
            and uses.is_a(uses.type_of(parameters), ["ResetParameters"])
            and _is_read_or_default(call)
        ):
            _try_with_default(rewrite, name, call, uses.type_of(receiver_of(parameters)) or uses.class_around(call))


def _is_read_or_default(call: Node) -> bool:
    """Tells whether the call stands in `x = parameters.TryGetValue(key, out x) ? x : fallback`."""
    choice, arguments = call.parent, arguments_of(call)
    if choice.kind != "conditional_expression" or choice.part("condition") != call or len(arguments) != 2:
        return False
    variable = variable_given(choice)
    return variable is not None and variable.text == arguments[1].text == choice.part("consequence").text


def _try_with_default(rewrite: Rewrite, name: Node, call: Node, academy: Type | None) -> None:
    """Rewrites a `TryGetValue` with a fallback. That stays the default only if no Academy had saved the parameter."""
    key, choice = arguments_of(call)[0], call.parent
    values = _saved_values(rewrite, key, academy)
    edit = rewrite.edit(call, f"Read the reset parameter {key.text} with GetWithDefault")
    edit.replace(name, "GetWithDefault")
    if values:
        edit.splice(key.end, choice.end, f", {values[0]}f)")
    else:
        edit.splice(key.end, choice.part("alternative").start, ", ")
        edit.splice(choice.end, choice.end, ")")
    if values is None:
        rewrite.to_review(call, f"If your Academy had saved a value for {key.text}, give that as the default.")
    _mark_if_several_values(rewrite, call, key, values)


def _saved_values(rewrite: Rewrite, key: Node, academy: Type | None) -> list[str] | None:
    """Returns the values that Academies saved for a reset parameter, or None if the key is not a constant."""
    constants = (value_of(found) for found in rewrite.uses.declarations(key.part("name")))
    literal = key if key.kind == "string_literal" else next(constants, None)
    return rewrite.saved.parameter(academy, literal.text.strip('"')) if literal else None


def _mark_if_several_values(rewrite: Rewrite, read: Node, key: Node, values: list[str] | None) -> None:
    if values and len(values) > 1:
        rewrite.to_review(read, f"The scenes gave {key.text} the values {listed(values)}. Now there is one default.")


def _read_with_default(rewrite: Rewrite, indexing: Node, parameters: Node, academy: Type | None) -> None:
    key = arguments_of(indexing)[0]
    values = _saved_values(rewrite, key, academy)
    edit = rewrite.edit(indexing, f"Read the reset parameter {key.text} with GetWithDefault")
    edit.splice(parameters.end, key.start, ".GetWithDefault(")
    if values is None and key.kind == "identifier" and (table := rewrite.saved.parameters(academy)):
        edit.splice(key.end, indexing.end, f", {_saved_value_method(rewrite, key, table)}({key.text}))")
        if uneven := [string_literal(name) for name, values in table.items() if len(values) > 1]:
            rewrite.to_review(indexing, f"The scenes gave {listed(uneven)} different values. Now there is one default.")
        return
    edit.splice(key.end, indexing.end, f", {values[0] if values else 0}f)")
    if not values:
        cause = f"{key.text} is computed" if values is None else f"No saved value of {key.text} was found"
        rewrite.to_review(indexing, f"{cause}. Give its default in place of 0.")
    _mark_if_several_values(rewrite, indexing, key, values)


def _saved_value_method(rewrite: Rewrite, key: Node, table: dict[str, list[str]]) -> str:
    """Adds a method that gives the default for a key which is only known while the game runs. Returns its name."""
    cases = [f"case {string_literal(name)}: return {values[0]}f;" for name, values in table.items()]
    method = method_lines(
        "static float SavedParameter(string key)", method_lines("switch (key)", [*cases, "default: return 0f;"])
    )
    return rewrite.helper(key, "SavedParameter", ["// The reset parameters that the Academy had saved.", *method])


def use_properties(rewrite: Rewrite) -> None:
    for name, call in rewrite.calls_of(ACADEMY, *_PROPERTIES):
        rewrite.replace(call, f"{INSTANCE}.{_PROPERTIES[name.name]}")
        if name.name.endswith("StepCount"):
            keep_step_count(rewrite, call, _PROPERTIES[name.name])
        if name.name.endswith("Count") and rewrite.comes_from_before(call, "0.14") and loads_scenes(rewrite, call):
            text = "This count started anew with each scene, and now goes on. Subtract the value that it had in Awake."
            rewrite.to_review(call, text)
        if name.name in ("GetStepCount", "GetEpisodeCount") and resets_itself(rewrite, call):
            text = (
                "This count followed the resets by the Academy's Max Steps and Done, and no longer does. Keep a count"
            )
            rewrite.mark_change("0.14", call, f"{text} in your Academy class, which now makes those resets.")
    for _, call in rewrite.calls_of(ACADEMY, "GetIsInference"):
        around = with_brackets(call).parent
        if around.kind == "prefix_unary_expression":
            rewrite.replace(around, f"{INSTANCE}.IsCommunicatorOn")
        else:
            negated = f"!{INSTANCE}.IsCommunicatorOn"
            rewrite.replace(call, f"({negated})" if call.parent.kind == "member_access_expression" else negated)
    for name in rewrite.members(ACADEMY, "IsCommunicatorOn"):
        if not call_of(name) and not access_of(name).text.endswith(f"{INSTANCE}.{name.name}"):
            rewrite.replace_member(name, f"{INSTANCE}.{name.name}")
    for name in rewrite.members(ACADEMY, "IsAutomaticSteppingEnabled"):
        rewrite.replace(name, "AutomaticSteppingEnabled")
    for name in rewrite.members(ACADEMY, "FloatProperties"):
        rewrite.replace_member(name, _PARAMETERS)
        written = _declared_type_of_target(rewrite, access_of(name))
        if written and written.text.endswith("FloatPropertiesChannel"):
            _retype(rewrite, written, "EnvironmentParameters")
    manager = "SideChannelManager" if rewrite.release.since("1.2") else "SideChannelsManager"
    for name in rewrite.members(ACADEMY, "RegisterSideChannel", "UnregisterSideChannel"):
        rewrite.replace_member(name, f"{manager}.{name.name}")


def retype_variables(rewrite: Rewrite) -> None:
    """Replaces searches for the Academy with `Academy.Instance`, and corrects the types of variables.

    A class that derived from Academy no longer fits a variable of that type.
    """
    uses = rewrite.uses
    for name in rewrite.named(*_FIND_METHODS):
        if not (call := call_of(name)):
            continue
        around, sought = with_brackets(call).parent, uses.type_of(access_of(name))
        cast = uses.type_of(around) if around.kind in ("cast_expression", "as_expression") else None
        if cast == _ACADEMY_ITSELF and _type_in_typeof(rewrite, call) == _ACADEMY_ITSELF:
            rewrite.replace(around, INSTANCE)
        elif not sought or not uses.is_a(sought, ACADEMY):
            continue
        elif sought.declared:
            written = _declared_type_of_target(rewrite, call)
            if written and uses.type_named(written) == _ACADEMY_ITSELF:
                _retype(rewrite, written, sought.name)
        elif cast and cast.declared:
            rewrite.replace(name.parent, f"{name.name}<{cast.name}>")
        else:
            rewrite.replace(call, INSTANCE)


def _type_in_typeof(rewrite: Rewrite, call: Node) -> Type | None:
    """Returns the `Academy` of `FindObjectOfType(typeof(Academy))`."""
    match arguments_of(call):
        case [argument] if argument.kind == "typeof_expression":
            return rewrite.uses.type_named(argument.part("type"))
    return None


def _declared_type_of_target(rewrite: Rewrite, value: Node) -> Node | None:
    """Returns the written type of the variable that gets this value."""
    variable = variable_given(value)
    if variable is None:
        return None
    declared = next(iter(rewrite.uses.declarations(variable)), None)
    if variable.parent.kind == "variable_declarator":
        declared = variable.parent
    if declared is None:
        return None
    return (declared.parent if declared.kind == "variable_declarator" else declared).field("type")


def _retype(rewrite: Rewrite, written: Node, name: str) -> None:
    """Replaces a variable's type, but only once, although the variable may get its value in several places."""
    if not rewrite.edit(written).touches(written):
        rewrite.replace(written, name)
