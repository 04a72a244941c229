"""An old model made to meet today's contract, and proved to be the same policy.

Importing this package loads no numerical library; `convert` does.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from migrator.convert.errors import ConversionError
from migrator.mlagents.agent_shape import AgentShape
from migrator.mlagents.model_meta import meta_file
from migrator.mlagents.releases import Release

__all__ = ["ConversionError", "Converted", "convert", "meta_file"]


@dataclass(frozen=True)
class Converted:
    content: bytes
    """An .onnx file. The same model, agent and target always give the same bytes."""
    version: int
    largest_difference: float
    """From the original over the whole rollout, as |new - old| / (1 + |old|)."""
    steps: int
    assumption: str = ""
    """What had to be assumed for want of an agent, if anything."""


def convert(
    source: Path,
    target: Release,
    shape: AgentShape | None = None,
    scope: str | None = None,
    renamed: Sequence[tuple[str, str]] = (),
) -> Converted:
    """The model as the target takes it from an agent of this shape. Raises ConversionError; writes nothing.

    `scope` names one brain of a TensorFlow graph that holds several. `renamed` pairs such a graph's own names
    for its nodes with the standard ones.
    """
    import runtime
    from migrator.convert import export, policy, proof
    from migrator.convert.inputs import inputs_for

    try:
        old = policy.policy_of(runtime.load(source), scope, renamed)
        inputs = inputs_for(old.observation_shapes, shape, target, is_recurrent=old.is_recurrent)
        new = export.rewrite(old, inputs, shape.actions.branches if shape else (), target)
        difference = proof.largest_difference(old, new)
    except runtime.ModelError as fault:
        raise ConversionError(fault.reason, fault.help, source.name) from fault
    except (ArithmeticError, LookupError, TypeError, ValueError) as fault:  # NumPy's, on shapes that do not agree
        reason = f"its graph contradicts itself ({fault})"
        raise ConversionError(reason, runtime.ModelError.help, source.name) from fault
    except ConversionError as fault:
        raise ConversionError(fault.reason, fault.help, source.name) from fault
    return Converted(new.content, inputs.version, difference, proof.STEPS, inputs.assumption)
