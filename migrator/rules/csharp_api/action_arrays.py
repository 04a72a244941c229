"""Follows a callback's array of actions through its helper methods, and tells what can take the array's place."""

from collections.abc import Iterator
from functools import cached_property

from migrator.csharp.calls import parameter_for
from migrator.csharp.expressions import (
    LAMBDAS,
    METHODS,
    arguments_of,
    call_of,
    call_taking,
    called_name,
    indexing_of,
    is_base_call,
    is_written,
    member_around,
    member_taken,
    operator_of,
    parameters_of,
    value_of,
)
from migrator.csharp.flow import function_around
from migrator.csharp.syntax import Node
from migrator.csharp.uses import ARRAY
from migrator.rules.csharp_api.rewrite import AGENT, Rewrite
from migrator.rules.csharp_api.saved_values import ActionKind

HEURISTIC = "Heuristic"
UNKNOWN_KIND = "// The project's prefabs and scenes do not settle whether these actions are continuous or discrete."
SEGMENTS: dict[ActionKind | None, str] = {"Continuous": "ActionSegment<float>", "Discrete": "ActionSegment<int>"}


class ActionArray:
    """A `float[]` parameter that holds an agent's actions, in a callback or in one of its helpers."""

    def __init__(self, rewrite: Rewrite, parameter: Node) -> None:
        self._rewrite, self.parameter, self.method = rewrite, parameter, parameter.parent.parent
        self.name = parameter.part("name").text
        self.agent = rewrite.uses.class_around(self.method)
        uses = rewrite.uses.of_local(parameter)
        is_callback = rewrite.calls.is_callback(self.method)
        self.passed_to_base = [use for use in uses if is_callback and _is_passed_to_base(use, self.method)]
        self.uses = [use for use in uses if use not in self.passed_to_base]
        self.items = list(filter(None, map(indexing_of, self.uses)))
        self.passed = {use: helpers for use in self.uses if (helpers := self._parameters_given(use))}
        """The uses that hand the array to a method of the team's, each with the parameters that can get it."""
        self.whole = [
            use for use in self.uses if not (indexing_of(use) or use in self.passed or member_taken(use) == "Length")
        ]
        """The other uses of the array as a whole."""

    @cached_property
    def kind(self) -> ActionKind | None:
        return self._rewrite.saved.action_kind(*self._rewrite.uses.ancestry(self.agent))

    @property
    def is_changed(self) -> bool:
        return any(map(is_written, (*self.items, *self.whole)))

    def has_item_that_needs_an_array(self, kind: ActionKind | None) -> bool:
        """Tells whether an item is passed by reference, or is a discrete action that is scaled in place."""
        return any(
            item.parent.kind == "argument" or (kind == "Discrete" and operator_of(item.parent) in ("*=", "/="))
            for item in self.items
            if is_written(item)
        )

    def _parameters_given(self, use: Node) -> list[Node]:
        call = call_taking(use)
        methods = self._rewrite.uses.declarations(called_name(call)) if call and not is_written(use) else []
        family = (relative for one in methods if one.kind in METHODS for relative in self._rewrite.calls.family(one))
        return list(dict.fromkeys(filter(None, (parameter_for(method, use) for method in family))))


class Group:
    """The arrays that are passed to one another, and so have to keep the same type."""

    def __init__(self, rewrite: Rewrite, first: Node, callbacks: set[Node]) -> None:
        self._rewrite = rewrite
        self.callbacks: list[ActionArray] = []
        self.helpers: list[ActionArray] = []
        self.kinds: set[ActionKind | None] = set()
        self._is_closed = True
        parameters, seen = [first], {first}
        for parameter in parameters:
            array = ActionArray(rewrite, parameter)
            linked = [other for others in array.passed.values() for other in others if self._is_to_change(other)]
            if parameter in callbacks:
                self.callbacks.append(array)
                self.kinds.add(array.kind)
            else:
                self.helpers.append(array)
                linked += self._sources(array, callbacks)
            parameters += (other for other in dict.fromkeys(linked) if other not in seen)
            seen.update(linked)

    @property
    def arrays(self) -> list[ActionArray]:
        return [*self.callbacks, *self.helpers]

    @property
    def kind(self) -> ActionKind | None:
        return next(iter(self.kinds)) if len(self.kinds) == 1 else None

    @property
    def can_change_type(self) -> bool:
        """Whether the helpers get nothing but actions, and no item is used in a way that only an array allows."""
        return self._is_closed and not any(array.has_item_that_needs_an_array(self.kind) for array in self.arrays)

    def retype_helpers(self, type_name: str) -> None:
        for helper in self.helpers:
            self._rewrite.replace(helper.parameter.part("type"), type_name)

    def _is_to_change(self, parameter: Node) -> bool:
        """Tells whether a helper's parameter is an array. One that an earlier run has changed is fine as it is."""
        written = parameter.part("type").text
        self._is_closed &= written in SEGMENTS.values() or _can_be_retyped(self._rewrite, parameter)
        return is_array(self._rewrite, parameter)

    def _sources(self, helper: ActionArray, callbacks: set[Node]) -> Iterator[Node]:
        """Yields the parameters that are passed to a helper, and notes whether it gets anything else."""
        rewrite = self._rewrite
        for argument in _arguments_for(rewrite, helper.parameter):
            source = rewrite.uses.local(argument) if argument and argument.kind == "identifier" else None
            if source and (kind := _kind_of_segment(source)):
                self.kinds.add(kind)
            elif source and source.kind == "parameter" and (source in callbacks or _can_be_retyped(rewrite, source)):
                yield source
            else:
                self._is_closed = False


def groups_of(rewrite: Rewrite, callback: str) -> list[Group]:
    """Returns the arrays of each override of a callback that still takes one, with those of its helpers."""
    methods = (method for method in rewrite.overrides(AGENT, callback) if len(parameters_of(method)) == 1)
    firsts = [parameters_of(method)[0] for method in methods if is_array(rewrite, parameters_of(method)[0])]
    groups, seen, callbacks = [], set[Node](), set(firsts)
    for parameter in (*firsts, *_late_helpers(rewrite, callback)):
        if parameter not in seen:
            groups.append(Group(rewrite, parameter, callbacks))
            seen.update(array.parameter for array in groups[-1].arrays)
    return groups


def _late_helpers(rewrite: Rewrite, callback: str) -> Iterator[Node]:
    """Yields the array parameters, in scripts from an older branch, to which upgraded code passes a segment."""
    if not rewrite.follows_an_upgrade:
        return
    for script in rewrite.scripts:
        if rewrite.comes_from_before(script.root, "2.0"):
            for parameter in script.root.descendants("parameter"):
                arguments = _arguments_for(rewrite, parameter) if _can_be_retyped(rewrite, parameter) else ()
                sources = (rewrite.uses.local(one) for one in arguments if one and one.kind == "identifier")
                segments = (source for source in sources if source and _kind_of_segment(source))
                if any(
                    caller.name == callback for one in segments for caller in rewrite.calls.callers(one.part("type"))
                ):
                    yield parameter


def _can_be_retyped(rewrite: Rewrite, parameter: Node) -> bool:
    method, calls = parameter.parent.parent, rewrite.calls
    is_plain = "".join(parameter.text.split()) == f"float[]{parameter.part('name').text}"
    if not is_plain or method.kind != "method_declaration" or method.parent.parent.kind == "interface_declaration":
        return False
    owner = rewrite.uses.class_around(method)
    may_implement = any(
        member.parent.parent.kind == "interface_declaration" for member in rewrite.uses.members(owner, method.name)
    )
    return (
        rewrite.may_write(method)
        and not (may_implement or calls.is_callback(method) or calls.may_be_called_unseen(method))
        and len(rewrite.uses.members(owner, method.name)) <= len(calls.family(method))
    )


def _arguments_for(rewrite: Rewrite, parameter: Node) -> Iterator[Node | None]:
    """Yields what each use of a method passes for this parameter, or None for a use that is not a call."""
    method = parameter.parent.parent
    for name in rewrite.calls.references(method):
        call = call_of(name)
        yield (
            next((one for one in arguments_of(call) if parameter_for(method, one) == parameter), None) if call else None
        )


def _kind_of_segment(local: Node) -> ActionKind | None:
    """Returns the kind of the actions that a variable or a parameter holds as an ActionSegment."""
    value = value_of(local)
    return next(
        (
            kind
            for kind, segment in SEGMENTS.items()
            if local.part("type").text == segment or (value and value.name == f"{kind}Actions")
        ),
        None,
    )


def is_array(rewrite: Rewrite, node: Node) -> bool:
    found = rewrite.uses.type_of(node)
    return found is not None and found.name == ARRAY


def _is_passed_to_base(use: Node, method: Node) -> bool:
    call = call_taking(use)
    return call is not None and is_base_call(called_name(call), method)


def is_kept_for_later(rewrite: Rewrite, array: ActionArray, use: Node) -> bool:
    """Tells whether this use stores the array, or may run after the method has returned."""
    function = function_around(use)
    if function and function.kind in LAMBDAS and rewrite.calls.handover(function).starts != [call_taking(function)]:
        return True
    if any(member_around(use).descendants("yield_statement", "await_expression")):
        return True
    if use not in array.whole:
        return False
    if call := call_taking(use):
        return called_name(call).name in ("Add", "Enqueue", "Push", "Insert", "Invoke", "StartCoroutine") or bool(
            rewrite.uses.declarations(called_name(call))
        )
    is_read = member_taken(use) or is_written(use) or use.parent.kind in ("foreach_statement", "binary_expression")
    return not is_read


def wrap_in_buffers(rewrite: Rewrite, actions: Node, kind: ActionKind | None) -> None:
    edit = rewrite.edit(actions, "Passed the actions as ActionBuffers")
    if kind == "Discrete":
        edit.wrap(actions, "ActionBuffers.FromDiscreteActions(", ")")
    else:
        edit.wrap(actions, "new ActionBuffers(", ", new int[0])")
