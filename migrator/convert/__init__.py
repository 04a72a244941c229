"""Converts an old model into one that today's ML-Agents loads, and proves that it is the same policy.

Importing this package loads no numerical library; `convert` does.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import runtime
from migrator.cache import Cache, digest
from migrator.convert.inputs import ConversionError, inputs_for
from migrator.mlagents.agent_shape import AgentShape
from migrator.mlagents.releases import Release
from runtime import tensor_names as names

__all__ = ["ConversionError", "Converted", "convert"]


@dataclass(frozen=True)
class Converted:
    content: bytes
    """The .onnx file. The same model, agent and target always give the same bytes."""
    version: int
    largest_difference: float
    """The largest difference from the original in the whole rollout, as |new - old| / (1 + |old|)."""
    steps: int
    assumption: str = ""
    """What had to be assumed because no agent was given, if anything."""


def convert(
    source: Path,
    target: Release,
    shape: AgentShape | None = None,
    scope: str | None = None,
    renamed: Sequence[tuple[str, str]] = (),
    use_cache: bool = False,
) -> Converted:
    """Converts the model for the target and an agent of this shape. Raises ConversionError, and writes nothing.

    `scope` names one brain of a TensorFlow graph that holds several. `renamed` pairs such a graph's own names
    for its nodes with the standard ones. With `use_cache`, a proof that has been made for the very same two files is
    not made again.
    """
    from migrator.convert import export, policy, proof, repair

    try:
        if source.suffix.lower() == ".onnx" and (loaded := repair.needs_only_repair(source, target)):
            content, difference = repair.repair(source, loaded)
            return Converted(content, loaded.roles.number(names.VERSION) or 0, difference, proof.STEPS)
        old = policy.policy_of(runtime.load(source), scope, renamed)
        inputs = inputs_for(old.observation_shapes, shape, target, is_recurrent=old.is_recurrent)
        new = export.rewrite(old, inputs, shape.actions.branches if shape else (), target)
        proofs = Cache("proofs", enabled=use_cache)
        key = f"{digest(source.read_bytes())} {digest(new.content)} {(scope, renamed, inputs)}"
        if (difference := proofs.get(key)) is None:
            difference = proof.largest_difference(old, new)
            proofs.put(key, difference)
    except (runtime.ModelError, ConversionError) as fault:
        raise ConversionError(fault.reason, fault.help, source.name) from fault
    except (ArithmeticError, LookupError, TypeError, ValueError) as fault:  # NumPy's, on shapes that do not agree
        reason = f"its graph contradicts itself ({fault})"
        raise ConversionError(reason, runtime.ModelError.help, source.name) from fault
    return Converted(new.content, inputs.version, difference, proof.STEPS, inputs.assumption)
