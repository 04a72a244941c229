"""Plays the old policy on the reference backend and the new file on onnxruntime, side by side.

Both get the same observations, masks and noise, and each carries its own memory. A sampled output cannot be
compared draw by draw, so normal noise becomes an input of both, and a discrete branch is judged by what feeds
its sampler.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np

import runtime
from migrator.convert.export import Rewritten
from migrator.convert.inputs import ConversionError
from migrator.convert.policy import Policy, worker_for
from migrator.models.difference import TOLERANCE, relative_difference
from runtime import tensor_names as names
from runtime.graph import Array, Graph, Node, TensorSpec

STEPS = 50
_SCALES = np.array([1.0, 0.1, 0.5], np.float32)
"""The scale of each agent's observations, to keep some actions off their limits. The first agent is never masked."""
_AGENTS = len(_SCALES)

Feed = dict[str, Array]


def largest_difference(old: Policy, new: Rewritten) -> float:
    """Returns how far the two policies differ. Raises ConversionError if that is above the tolerance."""
    rollout, largest = _Rollout(old, new), 0.0
    for step in range(STEPS):
        for what, difference in rollout.step(is_noisy=step % 2 == 0):
            largest = max(largest, require_agreement(step, what, difference))
    return largest


def require_agreement(step: int, what: str, difference: float) -> float:
    """Returns the difference, or raises ConversionError if it is above the tolerance."""
    if not difference <= TOLERANCE:
        raise ConversionError(
            f"at step {step + 1} of a trial, the new model's {what} differed from the original's by "
            f"{difference:.2g}, more than {TOLERANCE:g}"
        )
    return difference


class _Rollout:
    def __init__(self, old: Policy, new: Rewritten) -> None:
        self._old, self._new = old, new
        self._random = np.random.default_rng(0)
        graph = runtime.load_bytes(new.content, "the converted model").graph
        self._samplers = [node.inputs[0] for node in graph.nodes if node.op == "Multinomial"]
        graph = _with_noise_as_inputs(graph, [node for node in graph.nodes if node.op == "RandomNormalLike"])
        self._new_worker = worker_for(replace(graph, outputs=(*graph.outputs, *self._samplers)), "onnxruntime")
        self._old_worker = worker_for(_with_noise_as_inputs(old.graph, old.noise_nodes))
        self._shapes = {name: [size or _AGENTS for size in spec.shape or ()] for name, spec in graph.inputs.items()}
        self._new_state = {name: np.zeros(shape) for name, shape in self._shapes.items() if name == names.MEMORY_IN}
        self._centres_and_spreads = {name: _centre_and_spread(old, name) for name in old.observations}
        self._old_states = [{name: np.zeros(old.inputs[name]) for name in old.carried} for _ in range(_AGENTS)]

    def step(self, is_noisy: bool) -> Iterator[tuple[str, float]]:
        """Runs both policies for one step, and yields each compared value's name and difference.

        Without noise, the original is compared with the new model's deterministic output.
        """
        feed = self._random_observations() | self._random_masks() | self._random_draws() | self._new_state
        got = self._new_worker.run(feed)
        if self._new_state:
            self._new_state = {names.MEMORY_IN: got[names.MEMORY_OUT]}
        results = [self._old_step(agent, feed, got, is_noisy) for agent in range(_AGENTS)]
        wanted = {name: np.array([result[name].ravel() for result in results]) for name in results[0]}
        if any(np.isnan(rows[0]).any() for rows in wanted.values()):
            raise ConversionError("the original computes values that are not numbers", "Retrain the policy.")
        if self._old.continuous:
            output = names.CONTINUOUS if is_noisy else names.DETERMINISTIC_CONTINUOUS
            yield output, relative_difference(got[output], wanted[self._old.continuous])
        if self._new.branches:
            yield from self._discrete_differences(feed[names.MASKS], got, wanted)

    def _old_step(self, agent: int, feed: Feed, got: Feed, is_noisy: bool) -> Feed:
        """Runs the original for one agent, since many old graphs take no more than one at a time."""
        state, given = self._old_states[agent], {name: rows[agent] for name, rows in feed.items()}
        wanted = self._old_worker.run(self._old_feed(given, is_noisy) | state)
        state |= {name: wanted[out].reshape(state[name].shape) for name, out in self._old.memories.items()}
        if previous := self._old.roles.get(names.PREVIOUS_ACTION):
            state[previous] = got[names.DISCRETE][agent].reshape(state[previous].shape)
        return wanted

    def _discrete_differences(self, mask: Array, got: Feed, wanted: Feed) -> Iterator[tuple[str, float]]:
        """Yields the differences in each discrete branch. Every array here has one row for each agent."""
        logits = np.hstack([wanted[name] for name in self._old.log_probabilities])[:, : mask.shape[1]]
        if names.MASKS not in self._old.roles:
            logits = np.where(mask > 0, logits, -np.inf)
        likeliest = got[names.DETERMINISTIC_DISCRETE]
        if self._samplers:
            sampled = [got[name] for name in self._samplers]
        else:
            sampled = self._by_branch(got[names.DISCRETE])
            likeliest = np.transpose([branch.argmax(axis=1) for branch in self._by_branch(likeliest)])
        for old, new, choices in zip(self._by_branch(logits), sampled, likeliest.T, strict=True):
            possible = old != -np.inf
            yield "log-probabilities", relative_difference(new[possible], old[possible])
            yield "probabilities", relative_difference(_probabilities(new), _probabilities(old))
            yield names.DETERMINISTIC_DISCRETE, relative_difference(old[np.arange(_AGENTS), choices], old.max(axis=1))

    def _by_branch(self, rows: Array) -> list[Array]:
        return [rows[:, start:end] for start, end in pairwise([0, *accumulate(self._new.branches[:-1]), None])]

    def _random_observations(self) -> Feed:
        feed, start = {}, 0
        for observation in self._new.layout.observations:
            values = self._random.random(self._shapes[observation.name], np.float32)
            if values.ndim == 4:
                feed[observation.name] = values * _SCALES[:, None, None, None]
            elif self._old.graph.inputs[observation.source].dtype.kind == "i":  # a numbered state, up to 0.4
                feed[observation.name] = np.floor(values * 10)
            else:
                centre, spread = self._centres_and_spreads[observation.source][:, start : start + values.shape[1]]
                feed[observation.name] = centre + spread * (2 * values - 1) * _SCALES[:, None]
                start += values.shape[1]
        return feed

    def _random_masks(self) -> Feed:
        parts = []
        for size in self._new.branches:
            allowed = self._random.random((_AGENTS, size)) < 0.7
            allowed[0] = allowed[np.arange(_AGENTS), self._random.integers(size, size=_AGENTS)] = True
            parts.append(allowed)
        return {names.MASKS: np.hstack(parts).astype(np.float32)} if parts else {}

    def _random_draws(self) -> Feed:
        shapes = {f"{new}#draws": (_AGENTS, math.prod(shape)) for new, shape in self._new.noise.values()}
        if names.EPSILON in self._shapes:
            shapes[names.EPSILON] = (_AGENTS, self._shapes[names.EPSILON][1])
        return {name: self._random.standard_normal(shape, np.float32) for name, shape in shapes.items()}

    def _old_feed(self, given: Feed, is_noisy: bool) -> Feed:
        """Lays out one agent's inputs as the old ML-Agents would have."""
        old, parts = self._old, dict[str, list[Array]]()
        for observation in self._new.layout.observations:
            values = given[observation.name]
            needs_channels_last = values.ndim == 3 and old.channels_last
            parts.setdefault(observation.source, []).append(
                values.transpose(1, 2, 0) if needs_channels_last else values
            )
        if masks := old.roles.get(names.MASKS):
            parts[masks] = [given[names.MASKS]]
        noise_scale = 1 if is_noisy else 0
        if epsilon := old.roles.get(names.EPSILON):
            parts[epsilon] = [given[names.EPSILON] * noise_scale]
        feed = {name: np.concatenate(values).reshape(old.inputs[name]) for name, values in parts.items()}
        for name, (new, shape) in self._new.noise.items():
            feed[f"{name}#draws"] = given[f"{new}#draws"].reshape(shape) * noise_scale
        return feed


def _centre_and_spread(old: Policy, observation: str) -> Array:
    """Reads each value's centre and spread from the policy's normalisation, if it has one.

    Far from them every input is clipped, which hides faults and makes the sums so large that rounding decides.
    """
    size = math.prod(old.inputs[observation])
    centre, spread, current = np.zeros(size), np.ones(size), observation
    for node in old.graph.nodes:
        if node.inputs[:1] == (current,) and node.op in ("Sub", "Div", "Mul"):
            constant = old.graph.constants.get(node.inputs[1], np.empty(0)).ravel()
            if constant.size == size and node.op == "Sub":
                centre, current = centre + spread * constant, node.outputs[0]
            elif constant.size == size and np.isfinite(constant).all() and constant.all():
                spread = spread * constant if node.op == "Div" else spread / constant
                current = node.outputs[0]
    return np.array([centre, spread], np.float32)


def _with_noise_as_inputs(graph: Graph, noise_nodes: Iterable[Node]) -> Graph:
    """Returns the graph with each noise node reading standard normal draws from an input NAME#draws.

    The node's mean and scale are applied to those.
    """
    inputs, constants, nodes = dict(graph.inputs), dict(graph.constants), list(graph.nodes)
    for node in noise_nodes:
        name = node.outputs[0]
        draws, scale, mean, scaled = (f"{name}#{part}" for part in ("draws", "scale", "mean", "scaled"))
        inputs[draws] = TensorSpec(draws, None, np.dtype(np.float32))
        constants[scale] = np.array(node.attributes.get("scale", 1), np.float32)
        constants[mean] = np.array(node.attributes.get("mean", 0), np.float32)
        at = next(index for index, other in enumerate(nodes) if other is node)
        nodes[at : at + 1] = [
            Node(scaled, "Mul", (draws, scale), (scaled,), {}),
            Node(name, "Add", (scaled, mean), (name,), {}),
        ]
    return replace(graph, nodes=tuple(nodes), inputs=inputs, constants=constants)


@np.errstate(invalid="ignore")
def _probabilities(logits: Array) -> Array:
    weights = np.exp(logits.astype(np.float64) - logits.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
