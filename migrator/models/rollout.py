"""Makes a few decisions as agents would, with memory fed back and actions masked."""

from collections.abc import Iterable, Iterator
from itertools import accumulate

import numpy as np

import runtime
from migrator.findings import Finding, error, warning
from migrator.mlagents.agent_shape import Actions
from migrator.mlagents.model_facts import ModelFacts
from migrator.models.advice import UNPLACED
from migrator.models.loaded import LoadedModel
from runtime.graph import Array
from runtime.limits import check_shape
from runtime.sample_inputs import sample_input

_BATCHES = (1, 1, 4, 4, 4)
_EXTRA_BATCHES = (4,) * 24
_IGNORED_MASKS_SHARE = 0.6
"""A model ignores its masks if it makes more than this share of the masked choices that chance would make."""
_IGNORE = "list this finding under `ignore` in migrate.toml"
_HELP = "Export an earlier checkpoint. In an export of your own, check how actions are masked and sampled."


def roll_out(loaded: LoadedModel, facts: ModelFacts, actions: Actions, backend: str) -> Iterator[Finding]:
    """Reports actions that are not finite, out of range or masked. Raises ModelError."""
    rollout = _Rollout(loaded, actions, backend)
    where = f"In a trial on {backend}"
    rollout.decide(_BATCHES)
    if not rollout.is_finite:
        yield error("model-not-finite", UNPLACED, f"{where}, the actions or the memory are not finite.", _HELP)
        return
    for branch, index in rollout.outside.items():
        message = f"{where}, branch {branch} of {actions.branches[branch]} actions gives the action {index}."
        yield error("model-action-invalid", UNPLACED, message, _HELP)
    if rollout.masked_choices.any():
        rollout.decide(_EXTRA_BATCHES)
        branch, count = int(rollout.masked_choices.argmax()), rollout.masked_choices.max()
        message = f"{where}, branch {branch} chooses a masked action in {count} of {rollout.decisions} decisions."
        if count > _IGNORED_MASKS_SHARE * rollout.masked_shares[branch]:
            yield error("model-action-invalid", UNPLACED, message, _HELP)
        else:
            help = (
                "Early trainers' masks give way when the policy rules out every allowed action. Train again, or let "
                f"OnActionReceived pass over a masked action and {_IGNORE}."
            )
            yield warning("model-action-invalid", UNPLACED, message, help)
    # Older trainers, and so the models converted from theirs, leave clipping to the agent's code.
    if rollout.largest > 1 and facts.version == 3 and loaded.producer == "pytorch":
        message = "Continuous actions leave the range from -1 to 1, to which the trainers from 2.0 clip them."
        help = f"Clip them in the export. Or clamp them in OnActionReceived, and {_IGNORE}."
        yield warning("model-action-invalid", UNPLACED, message, help)


class _Rollout:
    """A series of decisions, with a count of what is wrong with them."""

    def __init__(self, loaded: LoadedModel, actions: Actions, backend: str) -> None:
        spec = runtime.ActionSpec(actions.continuous, actions.branches)
        self._runner = runtime.ModelRunner(loaded.model, spec, backend, scope=loaded.scope)
        self._random = np.random.default_rng(0)
        self._branches = list(zip(accumulate(actions.branches, initial=0), actions.branches, strict=False))
        self._only_batch = loaded.fixed_batch if loaded.fixed_batch != 1 else None
        self.is_finite, self.largest, self.decisions = True, 0.0, 0
        self.outside: dict[int, int] = {}
        self.masked_choices = np.zeros(len(actions.branches), int)
        self.masked_shares = np.zeros(len(actions.branches))

    def decide(self, batches: Iterable[int]) -> None:
        for batch in batches:
            self._step(self._only_batch or batch)

    def _step(self, batch: int) -> None:
        runner, agents = self._runner, range(batch)
        observations = {name: sample_input(spec, batch, self._random) for name, spec in runner.observations.items()}
        allowed = self._random_masks(batch) if runner.takes_masks else None
        decided = runner.decide(agents, observations, allowed)
        self.decisions += batch
        self.is_finite &= all(np.isfinite(values).all() for values in (decided.continuous, *map(runner.memory, agents)))
        self.largest = max(self.largest, float(np.abs(decided.continuous).max(initial=0)))
        for branch, ((start, size), chosen) in enumerate(zip(self._branches, decided.discrete.T, strict=True)):
            if outside := [int(index) for index in chosen if not 0 <= index < size]:
                self.outside.setdefault(branch, outside[0])
            elif allowed is not None:
                self.masked_choices[branch] += np.count_nonzero(~allowed[agents, start + chosen])
                self.masked_shares[branch] += np.count_nonzero(~allowed[:, start : start + size]) / size

    def _random_masks(self, batch: int) -> Array:
        """Returns which actions are allowed. About half of each branch is masked, and never all of it."""
        check_shape(shape := (batch, sum(size for _, size in self._branches)))
        allowed = self._random.random(shape) < 0.5
        for start, size in self._branches:
            allowed[range(batch), start + self._random.integers(size, size=batch)] = True
        return allowed
