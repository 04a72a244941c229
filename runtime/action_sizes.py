"""Works out how many actions a model gives, from its constants and, where those do not tell, from its graph."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from runtime import tensor_names as names
from runtime.graph import Array, Graph
from runtime.policy import TensorRoles

_DISTRIBUTIONS = ("Softmax", "LogSoftmax", "Multinomial")
MAX_BRANCHES = 4096

Sample = Callable[[str], Array | None]
"""Returns the value that a tensor has in some run of the model, or None if it cannot be computed."""


class ActionSizes(NamedTuple):
    continuous: int = 0
    discrete: int = 0
    """This is the sum of the branch sizes."""
    branches: tuple[int, ...] | None = ()
    """This is None where the model gives only their sum."""


def action_sizes(roles: TensorRoles, constants: Mapping[str, Array], sample: Sample) -> ActionSizes:
    """Reads the sizes of a model's actions. `constants` holds ML-Agents' constants by role."""

    def sizes(role: str) -> tuple[int, ...]:
        return tuple(max(int(size), 0) for size in constants[role].flat[:MAX_BRANCHES]) if role in constants else (0,)

    graph = roles.model.graph
    outputs = {role: name for role, name in roles.tensors.items() if name in graph.outputs}
    if names.CONTINUOUS in outputs or names.DISCRETE in outputs:
        output = names.DISCRETE
        continuous = sizes(names.CONTINUOUS_SIZE)[0] if names.CONTINUOUS in outputs else 0
        discrete = sizes(names.DISCRETE_SIZE) if names.DISCRETE in outputs else ()
    elif names.IS_CONTINUOUS in constants:
        output, size = names.ACTION, sizes(names.ACTION_SIZE)[:1]
        continuous, discrete = (size[0], ()) if sizes(names.IS_CONTINUOUS)[0] else (0, size)
    else:
        return _without_constants(graph, roles.tensors.get(names.ACTION, ""), sample)
    if not sum(discrete):
        return ActionSizes(continuous)
    if sizes(names.VERSION)[0] >= 3:
        return ActionSizes(continuous, sum(discrete), discrete)
    shown = _branches_shown(graph, roles.tensors.get(output, ""), sample)
    return ActionSizes(continuous, sum(discrete), shown if sum(shown) == sum(discrete) else None)


def branch_logits(graph: Graph, output: str) -> Iterator[str]:
    """Finds, from left to right, the tensors that are normalised or sampled to give a discrete output's branches."""
    producers = {name: node for node in graph.nodes for name in node.outputs if name}
    seen, stack = set(), [output]
    while stack:
        name = stack.pop()
        node = producers.get(name)
        if node is None or name in seen:
            continue
        seen.add(name)
        if node.op in _DISTRIBUTIONS:
            yield from node.inputs[:1]
        else:
            stack.extend(reversed(node.inputs))


def _without_constants(graph: Graph, output: str, sample: Sample) -> ActionSizes:
    """Until 0.6, discrete actions were sampled indices and continuous actions were floats."""
    action = sample(output) if output else None
    if action is None or not action.ndim:
        return ActionSizes()
    if action.dtype.kind == "f":
        return ActionSizes(action.shape[-1])
    branches = _branches_shown(graph, output, sample)
    return ActionSizes(0, sum(branches), branches)


def _branches_shown(graph: Graph, output: str, sample: Sample) -> tuple[int, ...]:
    values = map(sample, branch_logits(graph, output))
    return tuple(value.shape[-1] for value in values if value is not None and value.ndim)
