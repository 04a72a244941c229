"""A few decisions as agents would make them, with memory fed back and actions masked."""

from collections.abc import Iterator
from itertools import accumulate

import numpy as np

import runtime
from migrator.checks.models.model_file import UNPLACED
from migrator.checks.models.specimen import Specimen, seeded_input
from migrator.findings import Finding, error, warning
from migrator.mlagents.agent_shape import Actions
from migrator.mlagents.model_facts import ModelFacts
from runtime.graph import Array

_BATCHES = (1, 1, 4, 4, 4)


def roll_out(specimen: Specimen, facts: ModelFacts, actions: Actions, backend: str) -> list[Finding]:
    """The findings of the first step that has an error, else the warnings. Raises ModelError."""
    spec = runtime.ActionSpec(actions.continuous, actions.branches)
    runner = runtime.ModelRunner(specimen.model, spec, backend, scope=specimen.scope)
    random = np.random.default_rng(0)
    findings: dict[Finding, None] = {}
    fixed_batch = specimen.batch if any(tensor.shape[:1] == (specimen.batch,) for tensor in facts.inputs) else 1
    for batch in _BATCHES if fixed_batch == 1 else (fixed_batch,) * len(_BATCHES):
        observations = {name: seeded_input(spec, batch, random) for name, spec in runner.observations.items()}
        masks = _masks(actions.branches, batch, random) if runner.takes_masks else None
        decided = runner.decide(range(batch), observations, masks)
        memory = np.stack([runner.memory(agent) for agent in range(batch)])
        findings |= dict.fromkeys(_faults(decided.continuous, decided.discrete, memory, masks, actions, backend))
        if facts.version == 3 and specimen.producer == "pytorch" and (np.abs(decided.continuous) > 1).any():
            findings[_unclipped()] = None
        if any(finding.severity == "error" for finding in findings):
            break
    return list(findings)


def _masks(branches: tuple[int, ...], batch: int, random: np.random.Generator) -> Array:
    """About half of each branch is masked, and never all of it."""
    allowed = random.random((batch, sum(branches))) < 0.5
    for start, size in zip(accumulate(branches, initial=0), branches, strict=False):
        allowed[np.arange(batch), start + random.integers(size, size=batch)] = True
    return allowed


def _faults(
    continuous: Array, discrete: Array, memory: Array, masks: Array | None, actions: Actions, backend: str
) -> Iterator[Finding]:
    help = "Export an earlier checkpoint. In an export of your own, check how actions are masked and sampled."
    if not (np.isfinite(continuous).all() and np.isfinite(memory).all()):
        yield error("model-not-finite", UNPLACED, f"In a rollout on {backend}, actions or memory are not finite.", help)
    starts = accumulate(actions.branches, initial=0)
    for branch, (start, size, chosen) in enumerate(zip(starts, actions.branches, discrete.T, strict=False)):
        if outside := [index for index in chosen if not 0 <= index < size]:
            message = f"In a rollout on {backend}, branch {branch} of {size} actions gives the action {outside[0]}."
            yield error("model-action-invalid", UNPLACED, message, help)
        elif masks is not None and not masks[np.arange(len(chosen)), start + chosen].all():
            message = f"In a rollout on {backend}, branch {branch} chooses a masked action."
            yield error("model-action-invalid", UNPLACED, message, help)


def _unclipped() -> Finding:
    """Older trainers, and so the models converted from theirs, leave clipping to the agent's code."""
    return warning(
        "model-action-invalid",
        UNPLACED,
        "Continuous actions leave the range from -1 to 1, to which this generation's trainer clips them.",
        "Clip them in the export, or in the agent's OnActionReceived.",
    )
