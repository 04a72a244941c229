"""Makes decisions for many agents with one model, as ML-Agents does."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np
from numpy.typing import ArrayLike

from runtime import tensor_names as names
from runtime.action_sizes import action_sizes
from runtime.backends import create_worker
from runtime.errors import InputError, RunError, UnsupportedModelError
from runtime.graph import Array, TensorSpec
from runtime.model import Model
from runtime.operators.sampling import draw_indices
from runtime.policy import TensorRoles, with_lstm_memories, without_noise
from runtime.sample_inputs import sample_feed


@dataclass(frozen=True)
class ActionSpec:
    """Gives the number of an agent's continuous actions and the size of each of its discrete branches."""

    continuous: int = 0
    branches: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False)
class Actions:
    """Holds a row for each agent: its continuous actions, and the index that it chose in each branch."""

    continuous: Array
    discrete: Array


class ModelRunner:
    """Keeps each agent's memory and last action from one decision to the next, until its episode ends.

    Without an `action_spec`, the model's own is used. `deterministic` gives the likeliest actions. `scope` picks a
    brain in a TensorFlow graph that holds several. `watch` names tensors whose values are wanted in `watched`.
    """

    def __init__(
        self,
        model: Model,
        action_spec: ActionSpec | None = None,
        backend: str = "burst",
        seed: int = 0,
        *,
        deterministic: bool = False,
        scope: str | None = None,
        watch: Iterable[str] = (),
    ) -> None:
        roles = TensorRoles.of(model, scope)
        action_spec = _action_spec_of(roles) if action_spec is None else action_spec
        if roles.lstm_state_inputs and not {names.MEMORY_IN, names.MEMORY_OUT} <= roles.tensors.keys():
            roles = TensorRoles.of(model := with_lstm_memories(model), scope)
        self._watch = tuple(watch)
        self._deterministic = deterministic
        self._action_outputs = _action_outputs(roles, action_spec, deterministic)
        self._memories, self._memory_size = roles.memories, roles.number(names.MEMORY_SIZE) or 0
        self._gives_indices = roles.number(names.VERSION) not in (1, 2)
        # The first `.nn` converter left extra values behind the log-probabilities, which ML-Agents never reads.
        self._leading_width = roles.number(names.ACTION_SIZE) if model.format == "nn" else None
        self._takes_one_row = roles.takes_one_row
        if deterministic and not any("deterministic_" in name for name in self._action_outputs.values()):
            model = replace(model, graph=without_noise(model.graph))
        wanted = [*self._action_outputs.values(), *self._memories.values(), *self._watch]
        self._worker = create_worker(model, backend, wanted, seed)
        self._inputs = {key: spec for key, spec in roles.inputs.items() if spec.name in self._worker.graph.inputs}
        self._random = np.random.default_rng([seed % 2**63, 1])  # not the stream that the worker draws from
        self._carried: dict[Hashable, dict[str, Array]] = {}

        self.action_spec = action_spec
        self.watched: dict[str, Array] = {}
        """This holds each watched tensor as the last decision left it, with a row for each agent."""
        self.observations: Mapping[str, TensorSpec] = roles.observations
        """These are the inputs that `decide` must be given, by their ML-Agents names."""
        self.takes_masks = names.MASKS in roles.inputs
        """As in Unity, masking is the model's job: one without this input ignores masks."""

        filled = {
            spec.name for key, spec in roles.inputs.items() if key in (*names.GENERATED_INPUTS, *self.observations)
        }
        if unknown := sorted(self._worker.graph.inputs.keys() - filled - self._memories.keys()):
            raise UnsupportedModelError(f"{model.name} has inputs that ML-Agents does not fill: {', '.join(unknown)}")

    def decide(
        self,
        agents: Sequence[Hashable],
        observations: Mapping[str, ArrayLike] | Sequence[ArrayLike],
        masks: ArrayLike | None = None,
    ) -> Actions:
        """Makes one decision for each agent. Every array has a row for each agent.

        `observations` are by input name, or one array for each sensor in Unity's sorted order. Images are in the
        model's own layout. `masks` has the branches side by side, and is true where an action is allowed.
        A value given by name for `epsilon`, `prev_action` or a memory is used instead of the runner's own.
        """
        count = len(agents)
        if len(set(agents)) < count:
            raise InputError("an agent appears twice in one batch", "Give each agent an id of its own.")
        if not count:
            return Actions(np.zeros((0, self.action_spec.continuous), np.float32), self._no_choices(0))
        given = self._observed(observations) | {names.MASKS: self._masks(masks, count)}
        feed = {spec.name: self._filled(key, spec, agents, given) for key, spec in self._inputs.items()}
        outputs = self._run(feed, count)
        actions = Actions(self._continuous(outputs, count), self._discrete(outputs, count))
        self.watched = {name: _rows(outputs, name, count) for name in self._watch}
        carried = {name: _rows(outputs, output, count) for name, output in self._memories.items()}
        carried[names.PREVIOUS_ACTION] = actions.discrete
        for row, agent in enumerate(agents):
            self._carried[agent] = {name: values[row].copy() for name, values in carried.items()}
        return actions

    def end_episode(self, agent: Hashable) -> None:
        """Forgets the agent: its next decision starts from zeroed memory."""
        self._carried.pop(agent, None)

    def memory(self, agent: Hashable) -> Array:
        """Returns the memory that the agent's last decision left, as one vector. It is empty before the first."""
        carried = self._carried.get(agent, {})
        return np.concatenate([np.zeros(0, np.float32), *(carried[name] for name in self._memories if carried)])

    def _observed(self, observations: Mapping[str, ArrayLike] | Sequence[ArrayLike]) -> dict[str, Array]:
        if isinstance(observations, Mapping):
            named = {spec.name: key for key, spec in self.observations.items()}
            return {named.get(key, key): _numbers(key, value) for key, value in observations.items()}
        sensors = [_numbers(f"sensor {index}", sensor) for index, sensor in enumerate(observations)]
        if len({sensor.shape[:1] for sensor in sensors}) > 1:
            raise InputError("the sensors have different numbers of rows")
        given = {f"obs_{index}": sensor for index, sensor in enumerate(sensors)}
        for index, image in enumerate(sensor for sensor in sensors if sensor.ndim == 4):
            given[f"visual_observation_{index}"] = given[f"observation_{index}"] = image
        if vectors := [sensor for sensor in sensors if sensor.ndim == 2]:
            given["vector_observation"] = given["state"] = np.hstack(vectors)
        return given

    def _masks(self, masks: ArrayLike | None, count: int) -> Array:
        shape = (count, sum(self.action_spec.branches))
        allowed = np.ones(shape, bool) if masks is None else _numbers("masks", masks) != 0
        if allowed.shape != shape:
            raise InputError(f"the masks have shape {list(allowed.shape)}, not {list(shape)}")
        if not all(branch.any(axis=1).all() for branch in self._by_branch(allowed)):
            raise InputError("every action of a branch is masked", "Leave at least one action of each branch allowed.")
        return allowed

    def _filled(self, key: str, spec: TensorSpec, agents: Sequence[Hashable], given: Mapping[str, Array]) -> Array:
        count, row_shape = len(agents), (spec.shape or ())[1:]
        if key in given and key not in (names.SEQUENCE_LENGTH, names.BATCH_SIZE):
            if given[key].shape[:1] != (count,):
                raise InputError(f"{key} has shape {list(given[key].shape)}, but there are {count} agents")
            return _shaped(given[key], spec)
        if key in (names.SEQUENCE_LENGTH, names.BATCH_SIZE):
            return np.full(
                [1] * len(spec.shape or ()), count if key == names.BATCH_SIZE and not self._takes_one_row else 1
            )
        if key == names.EPSILON:
            shape = (count, self.action_spec.continuous)
            return _shaped(np.zeros(shape) if self._deterministic else self._random.standard_normal(shape), spec)
        if key == names.PREVIOUS_ACTION:
            return _shaped(self._recalled(agents, key, len(self.action_spec.branches)), spec)
        if spec.name in self._memories:
            size = math.prod(size or 1 for size in row_shape) if row_shape and row_shape[-1] else self._memory_size
            return _shaped(self._recalled(agents, spec.name, size), spec)
        if key == names.MEMORY_IN:
            return np.zeros((count, *(size or 1 for size in row_shape)))
        raise InputError(f"no observation was given for the input {key}")

    def _recalled(self, agents: Sequence[Hashable], name: str, size: int) -> Array:
        rows = [self._carried[agent][name] if agent in self._carried else np.zeros(size) for agent in agents]
        if wrong := [len(row) for row in rows if len(row) != size]:
            raise RunError(f"the model gives a memory of {wrong[0]} values, but {name} takes {size}")
        return np.stack(rows)

    def _run(self, feed: dict[str, Array], count: int) -> dict[str, Array]:
        if not self._takes_one_row:
            return self._worker.run(feed)
        per_agent = {name for name, value in feed.items() if value.shape[:1] == (count,)}
        rows = [self._worker.run(feed | {name: feed[name][k : k + 1] for name in per_agent}) for k in range(count)]
        return {name: np.stack([row[name] for row in rows]) for name in rows[0]}

    def _continuous(self, outputs: Mapping[str, Array], count: int) -> Array:
        if not self.action_spec.continuous:
            return np.zeros((count, 0), np.float32)
        return self._action_rows(outputs, "continuous", count, self.action_spec.continuous).astype(np.float32)

    def _discrete(self, outputs: Mapping[str, Array], count: int) -> Array:
        branches = self.action_spec.branches
        if not branches:
            return self._no_choices(count)
        values = self._action_rows(outputs, "discrete", count, len(branches) if self._gives_indices else sum(branches))
        parts = [values] if self._gives_indices else self._by_branch(values)
        if not all(np.isfinite(part.max(axis=1)).all() for part in parts):
            raise RunError(f"{self._action_outputs['discrete']} is not finite, so no action can be chosen")
        if self._gives_indices:
            return values.astype(np.int64)
        if self._deterministic:
            return np.stack([part.argmax(axis=1) for part in parts], axis=1)
        return np.hstack([draw_indices(part, 1, self._random) for part in parts])

    def _action_rows(self, outputs: Mapping[str, Array], kind: str, count: int, width: int) -> Array:
        rows = _rows(outputs, name := self._action_outputs[kind], count)
        if kind == "discrete" and width == self._leading_width:
            rows = rows[:, :width]
        if rows.shape[1] != width:
            raise InputError(f"{name} has {rows.shape[1]} values for each agent, but {self.action_spec} needs {width}")
        return rows

    def _no_choices(self, count: int) -> Array:
        return np.zeros((count, len(self.action_spec.branches)), np.int64)

    def _by_branch(self, values: Array) -> list[Array]:
        return np.split(values, list(accumulate(self.action_spec.branches)), axis=1)[:-1]


def _action_spec_of(roles: TensorRoles) -> ActionSpec:
    def sample(name: str) -> Array:
        worker = create_worker(roles.model, "cpu", [name])
        return worker.run(sample_feed(worker.graph, 1))[name]

    continuous, discrete, branches = action_sizes(roles, roles.constants, sample)
    if branches is None or not (continuous or discrete):
        what = f"how its {discrete} discrete actions are divided into branches" if discrete else "which actions it has"
        raise InputError(f"{roles.model.name} does not say {what}", "Give the agent's ActionSpec.")
    return ActionSpec(continuous, branches)


def _action_outputs(roles: TensorRoles, spec: ActionSpec, deterministic: bool) -> dict[str, str]:
    """Finds the output for each kind of action that the agent has."""
    name, tensors = roles.model.name, roles.tensors
    kinds = [kind for kind, used in (("continuous", spec.continuous), ("discrete", spec.branches)) if used]
    if not kinds or spec.continuous < 0 or any(size < 1 for size in spec.branches):
        raise InputError(f"{spec} describes no valid actions", "Give the agent's numbers of actions.")
    if names.CONTINUOUS in tensors or names.DISCRETE in tensors:
        keys = {kind: f"{kind}_actions" for kind in kinds}
        if deterministic and all(f"deterministic_{key}" in tensors for key in keys.values()):
            keys = {kind: f"deterministic_{key}" for kind, key in keys.items()}
    elif names.ACTION not in tensors:
        raise UnsupportedModelError(f"{name} has no action output")
    elif len(kinds) > 1 or roles.action_is_continuous != bool(spec.continuous):
        raise InputError(f"{name} does not give the kinds of action in {spec}")
    else:
        keys = {kinds[0]: names.ACTION}
    if missing := [key for key in keys.values() if key not in tensors]:
        raise InputError(f"{name} has no output {missing[0]}, which {spec} needs")
    return {kind: tensors[key] for kind, key in keys.items()}


def _numbers(name: str, value: ArrayLike) -> Array:
    try:
        return np.asarray(value, np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} is not an array of numbers: {error}") from error


def _shaped(value: Array, spec: TensorSpec) -> Array:
    """Gives a vector for each agent the rank that the model declares, such as (batch, 1, 1, n) in a .nn file."""
    if not spec.shape or value.ndim != 2:
        return value
    if len(spec.shape) == 1:
        return value.ravel()
    return value.reshape(len(value), *[1] * (len(spec.shape) - 2), value.shape[1])


def _rows(outputs: Mapping[str, Array], name: str, count: int) -> Array:
    value = outputs[name]
    if count > 1 and value.shape[:1] != (count,):
        raise RunError(f"{name} has shape {list(value.shape)}, not a row for each of {count} agents")
    return value.reshape(count, value.size // count)
