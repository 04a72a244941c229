"""Tells which releases of ML-Agents load which models."""

from collections.abc import Iterator
from typing import NamedTuple

from migrator.mlagents.model_facts import Generation, ModelFacts
from migrator.mlagents.releases import RELEASES, Release
from runtime import tensor_names as names

TRAINERS = {
    Generation.TENSORFLOW_0_5: "TensorFlow trainer of 0.5 or earlier",
    Generation.TENSORFLOW_0_6: "TensorFlow trainer of 0.6",
    Generation.TENSORFLOW_0_7: "TensorFlow trainer of 0.7 or later, not converted for Barracuda",
    Generation.BARRACUDA_NN: "TensorFlow trainer of 0.7 or later",
    Generation.TF2ONNX: "TensorFlow trainer, through tf2onnx",
    Generation.TORCH_1_4: "PyTorch trainer of 1.4 to 1.6",
    Generation.TORCH_1_7: "PyTorch trainer of 1.7 to 1.9",
    Generation.TORCH_2_0: "PyTorch trainer of 2.0 or later",
}
_NEWEST_MODEL_VERSION = 3


class Refusal(NamedTuple):
    """The reason why a release does not load a model. It follows the words "ML-Agents X cannot load this model:"."""

    is_too_old: bool
    reason: str


def refusal(facts: ModelFacts, release: Release) -> Refusal | None:
    if reason := next(_reasons_too_old(facts, release), None):
        return Refusal(True, reason)
    if reason := next(_reasons_too_new(facts, release), None):
        return Refusal(False, reason)
    return None


def loads_in(facts: ModelFacts, release: Release) -> bool:
    """Tells whether the release takes this format and generation. Its engine may still refuse an operator."""
    return refusal(facts, release) is None


def releases_that_load(facts: ModelFacts) -> list[Release]:
    """Lists the releases that load the model, oldest first."""
    return [release for release in sorted(RELEASES) if loads_in(facts, release)]


def mistyped_constants(facts: ModelFacts) -> list[str]:
    """Lists the constants that 3.0 and later cast to another type than they have."""
    wants_integer = {names.VERSION: False, names.MEMORY_SIZE: False}
    if facts.names_action_kinds:
        wants_integer |= {names.CONTINUOUS_SIZE: False, names.DISCRETE_SIZE: False}
    else:
        wants_integer |= {names.IS_CONTINUOUS: True, names.ACTION_SIZE: True}
    return [
        name
        for name, integer in wants_integer.items()
        if name in facts.constants and (name in facts.integer_constants) != integer
    ]


def _reasons_too_old(facts: ModelFacts, release: Release) -> Iterator[str]:
    version = facts.version
    if facts.format == "tensorflow":
        if release.since("0.10" if version == 2 else "0.7"):
            yield "it is a TensorFlow graph, and Barracuda replaced TensorFlow in 0.7"
        if version is None and release.since("0.6"):
            yield "it has no version_number, which 0.6 requires"
    if facts.format == "nn" and release.since("3.0"):
        yield "it is a Barracuda .nn file, and from 3.0 nothing imports those"
    if version is not None and version < 2 and release.since("0.7"):
        yield f"its version_number is {version}, and from 0.7 the lowest is 2"
    if version == 2 and (facts.memory_size or 0) > 0 and release.since("2.0"):
        yield "it is a recurrent model of version 2, and from 2.0 those throw when the agent is enabled"
    if version == 2 and release.since("3.0") and (mistyped := mistyped_constants(facts)):
        yield f"from 3.0, reading its {mistyped[0]} throws an InvalidCastException"


def _newest_model_version(release: Release) -> int:
    if release.since("2.0"):
        return _NEWEST_MODEL_VERSION
    if release.since("0.7"):
        return 2
    return 1 if release.since("0.6") else 0


def _reasons_too_new(facts: ModelFacts, release: Release) -> Iterator[str]:
    if facts.format == "onnx" and not release.since("0.12"):
        yield "it is an ONNX file, and nothing imports those before 0.12"
    if facts.format == "nn" and not release.since("0.7"):
        yield "it is a Barracuda .nn file, and nothing imports those before 0.7"
    if facts.version is None:
        return
    newest = _newest_model_version(release)
    if facts.version > newest:
        limit = f", and this release reads up to {newest}" if newest else ""
        yield f"its version_number is {facts.version}{limit}"
    if facts.names_action_kinds and not facts.output(names.ACTION) and not release.since("1.7"):
        yield "it has no output named action, the only one that is read before 1.7"
    if any(name.startswith("obs_") for name in facts.observations) and not release.since("1.8"):
        yield "it takes a buffer sensor, which came in 1.8"
