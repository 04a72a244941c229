"""Describes a model in words, for `migrate-model inspect`."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby

from migrator.mlagents.engines import engine_of
from migrator.mlagents.generations import TRAINERS
from migrator.mlagents.model_facts import ModelFacts, TensorFacts
from migrator.mlagents.releases import RELEASES, Release
from migrator.models.engine_rules import check_engine
from migrator.models.loaded import LoadedModel
from migrator.models.requirements import check_contract
from migrator.wording import dimensions
from runtime import tensor_names as names


def describe(loaded: LoadedModel, facts: ModelFacts) -> Iterator[tuple[str, str]]:
    """Yields a label and a text for each line."""
    yield "Format", _format_text(loaded)
    if facts.generation:
        version = "no version number" if facts.version is None else f"version {facts.version}"
        yield "Generation", f"{version}, from the {TRAINERS[facts.generation]}"
    else:
        yield "Generation", "none: no ML-Agents trainer wrote this"
    if facts.scopes:
        yield "Brains", f"{', '.join(facts.scopes)} (showing {loaded.scope or 'the unnamed one'}; see --scope)"
    for label, lines in interface_of(facts).items():
        if facts.generation or label not in ("Actions", "Memory"):
            for number, line in enumerate(lines):
                yield (label if number == 0 else ""), line
    yield "Size", f"{facts.parameters:,} parameters, {len(loaded.graph.nodes):,} nodes, {facts.file_size:,} bytes"
    yield "Loads in", _releases_text(loaded, facts)
    if loaded.failure:
        yield "Not run", loaded.failure.reason


def interface_of(facts: ModelFacts) -> dict[str, list[str]]:
    """Describes what a model takes and gives, in lines under their labels."""
    outputs = (tensor for tensor in facts.outputs if tensor.name not in names.CONSTANTS)
    return {
        "Observations": [f"{name}: {_observation_text(shape)}" for name, shape in facts.observations.items()],
        "Actions": [_actions_text(facts)],
        "Memory": [f"{facts.memory_size} values for each agent" if facts.memory_size else "none"],
        "Inputs": [", ".join(map(_tensor_text, facts.inputs)) or "none"],
        "Outputs": [", ".join(map(_tensor_text, outputs))],
    }


def as_json(loaded: LoadedModel, facts: ModelFacts) -> dict[str, object]:
    return {
        "format": facts.format,
        "version": facts.version,
        "trainer": TRAINERS[facts.generation] if facts.generation else None,
        "observations": list(facts.observations.values()),
        "observation_names": list(facts.observations),
        "continuous_actions": facts.continuous_size,
        "discrete_branches": facts.branches if facts.discrete_size else [],
        "discrete_size": facts.discrete_size,
        "memory_size": facts.memory_size or 0,
        "inputs": {tensor.name: tensor.shape for tensor in facts.inputs},
        "outputs": {tensor.name: tensor.shape for tensor in facts.outputs},
        "scopes": facts.scopes,
        "parameters": facts.parameters,
        "file_size": facts.file_size,
        "loads_in": [release.name for release in sorted(RELEASES) if _loads_in(loaded, facts, release)],
        "not_run": loaded.failure.reason if loaded.failure else None,
    }


def _format_text(loaded: LoadedModel) -> str:
    if loaded.model.format == "onnx":
        text = f"ONNX, opset {loaded.graph.opset}"
        return f"{text}, written by {loaded.producer}" if loaded.producer else text
    return "Barracuda .nn" if loaded.model.format == "nn" else "frozen TensorFlow graph"


def _observation_text(shape: tuple[int, ...]) -> str:
    meaning = {1: " values", 2: " (rows x values)", 3: " (height x width x channels)"}
    return dimensions(shape) + meaning.get(len(shape), "")


def _actions_text(facts: ModelFacts) -> str:
    kinds = [f"{facts.continuous_size} continuous"] if facts.continuous_size else []
    if facts.branches:
        kinds.append(f"discrete branches of {', '.join(map(str, facts.branches))}")
    elif facts.discrete_size:
        kinds.append(f"discrete branches of {facts.discrete_size} in all")
    if facts.output(names.DETERMINISTIC_CONTINUOUS) or facts.output(names.DETERMINISTIC_DISCRETE):
        kinds.append("with deterministic outputs")
    return "; ".join(kinds) or "none"


def _tensor_text(tensor: TensorFacts) -> str:
    sizes = ["any" if size is None else str(size) for size in tensor.shape]
    if tensor.shape and tensor.shape[0] is None:
        sizes[0] = "batch"
    return f"{tensor.name} [{', '.join(sizes)}]"


def _loads_in(loaded: LoadedModel, facts: ModelFacts, release: Release) -> bool:
    if any(finding.severity == "error" for finding in check_contract(facts, release, is_policy=False)):
        return False
    engine = engine_of(release)
    return not engine or all(finding.severity != "error" for finding in check_engine(loaded, engine))


def _releases_text(loaded: LoadedModel, facts: ModelFacts) -> str:
    """Names the ranges of releases in which neither the package nor its engine finds a fault."""
    runs = [list(run) for loads, run in groupby(sorted(RELEASES), partial(_loads_in, loaded, facts)) if loads]
    spans = ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return f"ML-Agents {spans}" if spans else "no release; `migrate-model check` says why"
