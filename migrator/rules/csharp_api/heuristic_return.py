"""Lets a `Heuristic` from before 1.0, which returned an array, fill its parameter instead."""

from migrator.csharp.expressions import (
    arguments_of,
    body_of,
    called_name,
    free_name,
    is_base_call,
    is_written,
    items_of,
    member_around,
    parameters_of,
    value_of,
)
from migrator.csharp.flow import returned_by, returns_in
from migrator.csharp.numbers import whole_number
from migrator.csharp.syntax import Node
from migrator.mlagents.agent_shape import Actions
from migrator.rules.csharp_api.action_arrays import HEURISTIC, UNKNOWN_KIND, groups_of
from migrator.rules.csharp_api.rewrite import AGENT, Rewrite
from migrator.wording import counted

_WRITE_EITHER = (
    UNKNOWN_KIND,
    "static void WriteActions(float[] chosen, in ActionBuffers actionsOut)",
    "{",
    "\tvar continuous = actionsOut.ContinuousActions;",
    "\tfor (var i = 0; i < continuous.Length && i < chosen.Length; i++)",
    "\t\tcontinuous[i] = chosen[i];",
    "\tvar discrete = actionsOut.DiscreteActions;",
    "\tfor (var i = 0; i < discrete.Length && i < chosen.Length; i++)",
    "\t\tdiscrete[i] = (int)chosen[i];",
    "}",
)


def fill_the_parameter(rewrite: Rewrite) -> None:
    for method in rewrite.overrides(AGENT, HEURISTIC):
        if (body := body_of(method)) and not parameters_of(method):
            _HeuristicRewrite(rewrite, method, body).write()
    for name, call in rewrite.calls_of(AGENT, HEURISTIC):
        method = member_around(call)
        if not arguments_of(call) and not (is_base_call(name, method) and call in returned_by(method)):
            rewrite.to_fix(call, "Heuristic no longer returns the actions. It fills the ones that it is given.")


def mark_extra_actions(rewrite: Rewrite) -> None:
    """Marks an action past the Space Size. It could be read, because the agent got the heuristic's own array."""
    methods = (method for method in rewrite.overrides(AGENT, HEURISTIC) if not parameters_of(method))
    steered = {base for method in methods for base in rewrite.uses.ancestry(rewrite.uses.class_around(method))}
    if not steered:
        return
    for group in groups_of(rewrite, "AgentAction"):
        classes = (array.agent for array in group.callbacks if array.agent in steered)
        saved = (one for agent in classes for one in rewrite.saved.agents_of(agent))
        sizes = [_count(actions) for one in saved for actions in one.config.listed_actions[:1]]
        for item in (item for array in group.arrays for item in array.items):
            if sizes and (whole_number(arguments_of(item)[0]) or 0) >= max(sizes):
                text = (
                    f"The agent's Behavior Parameters have only {counted(max(sizes), 'action')}, so this now throws. "
                    "Heuristic could return more. Raise the number of actions there."
                )
                rewrite.to_review(item, text)
                break


def _count(actions: Actions) -> int:
    return actions.continuous + len(actions.branches)


class _HeuristicRewrite:
    def __init__(self, rewrite: Rewrite, method: Node, body: Node) -> None:
        self._rewrite, self._method, self._body = rewrite, method, body
        classes = rewrite.uses.ancestry(rewrite.uses.class_around(method))
        self._fills_either_kind = rewrite.release.since("2.0") and rewrite.saved.action_kind(*classes) is None
        self._sizes = set(map(_count, rewrite.saved.actions_of(*classes)))
        self._size = min(self._sizes, default=None)
        self._local = None if self._fills_either_kind else self._returned_local()
        self._name = self._local.name if self._local else free_name(method, "actionsOut")

    def write(self) -> None:
        method, body, local = self._method, self._body, self._local
        edit = self._rewrite.edit(method, f"Let {HEURISTIC} fill its parameter")
        edit.replace(method.part("returns"), "void")
        parameter = "in ActionBuffers" if self._fills_either_kind else "float[]"
        edit.replace(method.part("parameters"), f"({parameter} {self._name})")
        if local and (value := value_of(local)):
            edit.replace_statement(_statement_declaring(local), self._lines_for(value))
        if body.kind != "block":
            edit.replace_body(body, self._lines_for(body.children()[-1]))
        for return_statement in returns_in(body):
            lines = [] if local else self._lines_for(return_statement.children()[-1])
            edit.replace_statement(
                return_statement, lines if return_statement == body.children()[-1] else [*lines, "return;"]
            )

    def _returned_local(self) -> Node | None:
        """Returns the variable that is created as a new array of the right size, and that is always returned."""
        uses = self._rewrite.uses
        returned = set(map(uses.local, returned_by(self._method)))
        local = returned.pop() if len(returned) == 1 else None
        value = value_of(local) if local and local.kind == "variable_declarator" else None
        if not local or not value or _statement_declaring(local).parent != self._body:
            return None
        items = items_of(value)
        if len(local.parent.children("variable_declarator")) > 1 or (items is None and not _is_zeros(value)):
            return None
        length = len(items) if items is not None else whole_number(next(value.descendants("integer_literal"), value))
        is_too_long = length is not None and self._size is not None and length > self._size
        return None if is_too_long or any(map(is_written, uses.of_local(local))) else local

    def _lines_for(self, array: Node) -> list[str]:
        """Returns the statements that copy an array into the parameter.

        The array could have any length, so only as many values are copied as both have.
        """
        name, items = self._name, items_of(array)
        if array.kind == "invocation_expression" and is_base_call(called_name(array), self._method):
            return [f"base.{HEURISTIC}({name});"]
        if self._fills_either_kind and array.kind != "null_literal" and not _is_zeros(array):
            return [f"{self._rewrite.helper(self._method, 'WriteActions', _WRITE_EITHER)}({array.text}, {name});"]
        if items is not None and len({min(len(items), size) for size in self._sizes}) <= 1:
            return [f"{name}[{index}] = {item.text};" for index, item in enumerate(items[: self._size])]
        if array.kind == "null_literal" or _is_zeros(array):
            is_zeroed_anyway = self._rewrite.release.since("2.0")
            return [] if is_zeroed_anyway else [f"System.Array.Clear({name}, 0, {name}.Length);"]
        source, lines, index = array.text, [], free_name(self._method, "i", "index")
        if array.kind != "identifier":
            position = returned_by(self._method).index(array)
            source = free_name(self._method, f"chosen{position + 1}" if position else "chosen")
            lines.append(f"var {source} = {array.text};")
        loop = f"for (var {index} = 0; {index} < {name}.Length && {index} < {source}.Length; {index}++)"
        return [*lines, loop, f"\t{name}[{index}] = {source}[{index}];"]


def _is_zeros(array: Node) -> bool:
    return array.kind == "array_creation_expression" and not array.child("initializer_expression")


def _statement_declaring(local: Node) -> Node:
    return local.parent.parent
