"""Checks what a release demands of any model, whichever agent uses it. The model's facts are enough for that."""

import math
from collections.abc import Iterator
from pathlib import PurePosixPath

from migrator.findings import Finding, error, note, warning
from migrator.mlagents.generations import Refusal, mistyped_constants, refusal, releases_that_load
from migrator.mlagents.model_facts import Generation, ModelFacts, TensorFacts
from migrator.mlagents.releases import Release, recommended_release
from migrator.models.advice import ANY_PROJECT, UNPLACED, how_to_convert
from runtime import tensor_names as names

_EXPORT_AGAIN = "Export the model again with the trainer that matches the package."
_SUFFIX_AND_TITLE = {
    "onnx": (".onnx", "an ONNX model"),
    "nn": (".nn", "a Barracuda model"),
    "tensorflow": (".bytes", "a TensorFlow graph"),
}


def check_contract(facts: ModelFacts, release: Release, is_policy: bool) -> Iterator[Finding]:
    if refused := refusal(facts, release):
        yield _refusal_finding(facts, release, refused)
    elif not (is_policy or facts.generation):
        yield note(
            "model-not-a-policy",
            UNPLACED,
            "No agent uses this model and no ML-Agents trainer wrote it, so it need not fit an agent.",
            "Nothing to do if your own code runs it.",
        )
    elif facts.generation != Generation.TENSORFLOW_0_5:  # Until 0.6, each brain's settings named the tensors.
        missing = list(_missing_tensors(facts, release))
        yield from missing
        if not any(finding.severity == "error" for finding in missing):
            yield from _unknown_inputs(facts)
            yield from _wrong_input_shapes(facts, release)
            yield from _wrong_output_shapes(facts, release)
            yield from _wrong_types(facts, release)
            yield from _fixed_batch(facts, release)


def _refusal_finding(facts: ModelFacts, release: Release, refused: Refusal) -> Finding:
    message = f"ML-Agents {release} cannot load this model: {refused.reason}."
    if refused.is_too_old:
        help = how_to_convert(facts, release) if facts.generation else "Export it again as ONNX."
        return error("model-too-old", UNPLACED, message, help)
    later = [other for other in releases_that_load(facts) if release < other]
    if not later:
        return error("model-too-new", UNPLACED, f"{message} No known release loads it.", _EXPORT_AGAIN)
    target = _nearest_finished(later) if later[0].since("1.0") else recommended_release()
    help = f"Upgrade with `{ANY_PROJECT} --to {target}`, or export the model with the trainer of {release}."
    return error("model-too-new", UNPLACED, f"{message} The lowest release that loads it is {later[0]}.", help)


def _nearest_finished(releases: list[Release]) -> Release:
    """Returns the last patch of the first version that is neither a preview nor faulty, or else the first release."""
    finished = [known for known in releases if "-" not in known.name and not known.fault] or releases[:1]
    return max(known for known in finished if known.name.split(".")[:2] == finished[0].name.split(".")[:2])


def check_suffix(facts: ModelFacts, path: str, is_policy: bool) -> Iterator[Finding]:
    """Reports a file whose suffix does not match its format, since Unity chooses the importer by the suffix.

    A `.bytes` file that no agent uses is fine, because a script may load any format from a TextAsset.
    """
    suffix, (right, title) = PurePosixPath(path).suffix.lower(), _SUFFIX_AND_TITLE[facts.format]
    if suffix != right and (suffix in (".onnx", ".nn") or (suffix == ".bytes" and is_policy)):
        message = f"The file holds {title}, but Unity imports it by its suffix, {suffix}, and gets no model."
        yield error("model-misnamed", UNPLACED, message, f"Give it the suffix {right}, and assign it again.")


def _reads_action_kinds(facts: ModelFacts, release: Release) -> bool:
    return facts.names_action_kinds and release.since("1.7")


def _missing_tensors(facts: ModelFacts, release: Release) -> Iterator[Finding]:
    if not facts.names_action_kinds and not facts.output(names.ACTION):
        message = "The model has no output named continuous_actions, discrete_actions or action, so no agent can act."
        yield error("model-tensor-missing", UNPLACED, message, "Assign a model that an ML-Agents trainer exported.")
        return
    missing = list(_missing_constants(facts, release))
    yield from missing
    yield from _misleading_outputs(facts, release)
    if not (missing or facts.continuous_size or facts.discrete_size):
        message = "The model's constants give it no actions, so no agent can act."
        yield error("model-tensor-missing", UNPLACED, message, _EXPORT_AGAIN)
    if facts.discrete_size and not facts.input(names.MASKS):
        message = "The model has discrete actions but no action_masks input, so it may choose a masked action."
        yield warning("model-tensor-missing", UNPLACED, message, _EXPORT_AGAIN)
    if (facts.memory_size or 0) > 0:
        yield from _missing_memory(facts)
    elif facts.memory_size == 0 and facts.output(names.MEMORY_OUT) and _memory_width(facts):
        message = "The model has recurrent_in and recurrent_out but a memory_size of 0, so it never remembers."
        yield error("model-shape-mismatch", UNPLACED, message, _EXPORT_AGAIN)


def _misleading_outputs(facts: ModelFacts, release: Release) -> Iterator[Finding]:
    """Reports an action output that is missing, although a constant or a similar name promises it.

    From 3.0.0, ML-Agents takes an output to exist if its name is part of any output's name.
    """
    for output, size in ((names.CONTINUOUS, names.CONTINUOUS_SIZE), (names.DISCRETE, names.DISCRETE_SIZE)):
        if facts.output(output):
            continue
        is_promised = facts.names_action_kinds and any(facts.constants.get(size, ()))
        alike = next((tensor.name for tensor in facts.outputs if output in tensor.name), None)
        if alike and release.since("3.0.0-exp.2") and (is_promised or not facts.names_action_kinds):
            message = f"ML-Agents {release} takes the output {alike} for {output}, and then does not find that."
            yield error("model-tensor-missing", UNPLACED, message, "Rename that output, or take it out of the graph.")
        elif is_promised:
            message = f"The model's {size} promises actions, but it has no output {output} to give them."
            yield warning("model-tensor-missing", UNPLACED, message, _EXPORT_AGAIN)


def _memory_width(facts: ModelFacts) -> int:
    memory = facts.input(names.MEMORY_IN)
    return _width(memory) if memory and memory.shape else 0


def _missing_constants(facts: ModelFacts, release: Release) -> Iterator[Finding]:
    needed = [names.VERSION, names.MEMORY_SIZE]
    if _reads_action_kinds(facts, release):
        sizes = {names.CONTINUOUS: names.CONTINUOUS_SIZE, names.DISCRETE: names.DISCRETE_SIZE}
        needed += [constant for output, constant in sizes.items() if facts.output(output)]
    else:
        needed += [names.IS_CONTINUOUS, names.ACTION_SIZE]
    help = f"{_EXPORT_AGAIN} In an export of your own, make each constant an initializer and an output."
    for name in needed:
        if name in facts.constants and (facts.output(name) or not release.since("3.0")):
            continue
        message = f"ML-Agents {release} finds no constant {name} in the model"
        if name == names.MEMORY_SIZE and release.since("3.0.0-exp.2") and not facts.input(names.MEMORY_IN):
            yield warning("model-tensor-missing", UNPLACED, f"{message}, and takes it to be 0.", help)
        else:
            yield error("model-tensor-missing", UNPLACED, f"{message}, so an agent cannot use it.", help)
    if facts.memory_size == -1:
        message = "The model's memory_size is -1, which the Inspector reports as missing."
        yield warning("model-tensor-missing", UNPLACED, message, _EXPORT_AGAIN)


def _missing_memory(facts: ModelFacts) -> Iterator[Finding]:
    lacks = f"The model has a memory_size of {facts.memory_size} but no"
    if facts.format == "nn":
        if not {"_c", "_h"} <= {name[-2:] for name in facts.memories}:
            yield warning("model-tensor-missing", UNPLACED, f"{lacks} memories that end in _c and _h.", _EXPORT_AGAIN)
        return
    if not (facts.input(names.MEMORY_IN) or facts.memories):
        yield warning("model-tensor-missing", UNPLACED, f"{lacks} recurrent_in to remember with.", _EXPORT_AGAIN)
    if facts.version == 3 and not facts.output(names.MEMORY_OUT):
        yield error("model-tensor-missing", UNPLACED, f"{lacks} recurrent_out, so each decision throws.", _EXPORT_AGAIN)


def _unknown_inputs(facts: ModelFacts) -> Iterator[Finding]:
    prefixes = ("obs_",) if facts.version == 3 else ("vector_observation", "visual_observation_")
    filled = {*names.GENERATED_INPUTS, *facts.memories}
    for name, shape in facts.observations.items():
        is_buffer = name.startswith("obs_") and len(shape) == 2
        if is_buffer or name.startswith(prefixes):
            filled.add(name)
    if unknown := [tensor.name for tensor in facts.inputs if tensor.name not in filled]:
        spellings = " or ".join(f"{prefix}N" if prefix.endswith("_") else prefix for prefix in prefixes)
        yield error(
            "model-input-unknown",
            UNPLACED,
            f"Nothing fills the input {', '.join(unknown)} of a version-{facts.version} model: each decision throws.",
            f"Name the observations {spellings}, and take any other input out of the graph.",
        )


def _wrong_input_shapes(facts: ModelFacts, release: Release) -> Iterator[Finding]:
    widths = {names.MASKS: facts.discrete_size, names.EPSILON: facts.continuous_size}
    if facts.version == 3:
        widths[names.MEMORY_IN] = facts.memory_size or 0
    yield from _wrong_widths("input", facts.inputs, widths)
    for name, shape in facts.observations.items():
        if -1 in shape and facts.format == "onnx":
            message = f"The input {name} has a dynamic axis besides the batch, and ML-Agents {release} needs its size."
            yield error("model-shape-mismatch", UNPLACED, message, "Export it with only the batch as a dynamic axis.")


def _wrong_output_shapes(facts: ModelFacts, release: Release) -> Iterator[Finding]:
    discrete = len(facts.branches or ()) if facts.version == 3 else facts.discrete_size
    if _reads_action_kinds(facts, release):
        widths = dict.fromkeys((names.CONTINUOUS, names.DETERMINISTIC_CONTINUOUS), facts.continuous_size)
        widths |= dict.fromkeys((names.DISCRETE, names.DETERMINISTIC_DISCRETE), discrete)
    else:
        widths = {names.ACTION: int(facts.constants[names.ACTION_SIZE][0])}
    if facts.version == 3:
        widths[names.MEMORY_OUT] = facts.memory_size or 0
    # The first converter left extra values behind the log-probabilities, which ML-Agents never reads.
    action = facts.output(names.ACTION)
    if facts.format == "nn" and action and 0 < facts.discrete_size < _width(action):
        widths.pop(names.ACTION, None)
    yield from _wrong_widths("output", facts.outputs, widths)
    if facts.version == 3 and (facts.memory_size or 0) > 1:
        for tensor in filter(None, (facts.input(names.MEMORY_IN), facts.output(names.MEMORY_OUT))):
            if tensor.shape and (len(tensor.shape) != 3 or tensor.shape[1] not in (None, 1)):
                message = f"{tensor.name} is not shaped [batch, 1, memory_size], so the memory is not carried over."
                yield error("model-shape-mismatch", UNPLACED, message, "Reshape it to three axes in the export.")


def _width(tensor: TensorFacts) -> int:
    """Returns how many values the tensor has for one agent, or 0 if that is dynamic."""
    return math.prod(size or 0 for size in tensor.shape[1:])


def _wrong_widths(kind: str, tensors: tuple[TensorFacts, ...], promised: dict[str, int]) -> Iterator[Finding]:
    for tensor in tensors:
        width, wanted = _width(tensor), promised.get(tensor.name)
        if wanted and tensor.shape and width not in (0, wanted):
            message = f"The {kind} {tensor.name} has {width} values, but the model's constants promise {wanted}."
            yield error("model-shape-mismatch", UNPLACED, message, _EXPORT_AGAIN)


def _wrong_types(facts: ModelFacts, release: Release) -> Iterator[Finding]:
    """Reports tensors that are int where ML-Agents casts to float, or the reverse. Barracuda has only floats."""
    if not release.since("3.0"):
        return
    faults = [
        f"the constant {name} must be {'float' if name in facts.integer_constants else 'of an integer type'}"
        for name in mistyped_constants(facts)
    ]
    for tensor in facts.inputs:
        if tensor.name in names.INTEGER_INPUTS:
            faults.append(f"the input {tensor.name} is allocated as float and filled as int")
        elif tensor.is_integer:
            faults.append(f"the input {tensor.name} must be float")
    applied = names.ACTION_OUTPUTS[1:] if facts.names_action_kinds else (names.ACTION,)
    for tensor in filter(None, map(facts.output, (*applied, names.MEMORY_OUT))):
        is_indices = facts.version == 3 and tensor.name in (names.DISCRETE, names.DETERMINISTIC_DISCRETE)
        if tensor.is_integer != is_indices:
            faults.append(f"the output {tensor.name} must be {'of an integer type' if is_indices else 'float'}")
    if faults:
        message = f"ML-Agents {release} throws an InvalidCastException on this model: {'; '.join(faults)}."
        yield error("model-type-mismatch", UNPLACED, message, _EXPORT_AGAIN)


def _fixed_batch(facts: ModelFacts, release: Release) -> Iterator[Finding]:
    fixed = next((tensor for tensor in facts.inputs if tensor.shape and tensor.shape[0] is not None), None)
    if fixed and release.since("3.0.0-exp.2"):
        size = fixed.shape[0]
        message = (
            f"The input {fixed.name} fixes the batch at {size}, so ML-Agents {release} fails an assertion "
            f"whenever another number of agents decide together."
        )
        help = "Export the model with the first axis of every input dynamic."
        if size == 1:
            yield warning("model-fixed-batch", UNPLACED, message, help)
        else:
            yield error("model-fixed-batch", UNPLACED, message, help)
