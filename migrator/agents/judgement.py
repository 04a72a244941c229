"""Judges one agent: its Behavior Type, its settings, and how its model fits it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from migrator.agents.assembly import DEFAULT, HEURISTIC_ONLY, INFERENCE_ONLY, AgentConfig
from migrator.agents.declaration import how_to_declare
from migrator.agents.fit import Mismatch, Need, compare, in_model_order, label_of
from migrator.agents.model_references import assign_command
from migrator.agents.retraining import retraining_finding
from migrator.explain import has_tag
from migrator.findings import Finding, Location, Severity, error, note, warning
from migrator.mlagents.agent_shape import Actuator, AgentShape, Sensor
from migrator.mlagents.model_facts import ModelFacts
from migrator.mlagents.releases import LAST_CONFIRMED, Release, release, throws_on_gpu
from migrator.mlagents.sensor_order import ties
from migrator.project.context import Context
from migrator.results import AgentResult, AgentStatus
from migrator.wording import command_for, origins
from runtime import tensor_names as names

_COMPUTE_SHADER, _CPU_OR_PIXEL_SHADER = 1, 3
_MOST_CURES = 3


class UsedModel(NamedTuple):
    """The model that an agent's reference leads to."""

    path: str | None = None
    facts: ModelFacts | None = None
    findings: tuple[Finding, ...] = ()
    is_present: bool = False


def backend_of(device: int, version: Release) -> str:
    """Returns the backend that stands in for an inference device."""
    if device == _COMPUTE_SHADER or (device == _CPU_OR_PIXEL_SHADER and version.since("3.0")):
        return "gpu"
    cpu_device = _CPU_OR_PIXEL_SHADER if version.since("2.0") else 0
    return "cpu" if device == cpu_device or not version.since("1.8") else "burst"


def softened(findings: Iterable[Finding], severity: Severity = "warning") -> list[Finding]:
    """Returns the findings with a lower severity, for a model that nothing loads. Notes stay notes."""
    return [replace(finding, severity=severity) if finding.severity != "note" else finding for finding in findings]


class Judgement:
    """The verdict on one agent.

    Its findings point into the agent's own file: at the field that is at fault if it is set there, and otherwise at
    `where`.
    """

    def __init__(self, context: Context, config: AgentConfig, where: Location, set_at: Mapping[str, Location]) -> None:
        self._context, self._release = context, context.target.judged_against
        self._config, self._where, self._set_at = config, where, set_at
        self._shape = config.shape
        self._mismatched: list[str] = []
        self._model_inputs: tuple[str | None, ...] = ()

    def result(self, model: UsedModel, others: Iterable[Finding]) -> AgentResult:
        """Returns the agent's result, to which the caller adds its name and IDs.

        `others` are the findings on its scripts, and on agents that share its model.
        """
        config = self._config
        of_model = [*model.findings, *others, *self._model_findings(model)]
        if config.behavior_type == HEURISTIC_ONLY:
            of_model = softened(of_model)
        findings = [*config.findings, *of_model]
        if config.behavior_type != DEFAULT:
            findings = [finding for finding in findings if not has_tag(finding, "only-in-training")]
        if self._shape:
            findings += self._behavior_findings(model)
        return AgentResult(
            path=self._where.path,
            line=self._where.line,
            file_id="",
            source_id=None,
            name="",
            behavior=config.behavior,
            model=model.path,
            status=self._status(model, findings),
            findings=tuple(dict.fromkeys(findings)),
            shape=self._shape,
            mismatched=tuple(self._mismatched),
            model_inputs=self._model_inputs,
            behavior_type=config.behavior_type,
            backend=backend_of(config.device, self._release) if config.shape else None,
        )

    def _status(self, model: UsedModel, findings: list[Finding]) -> AgentStatus:
        """Returns the status without regard to errors. Triage later fails the agent for those that are not ignored."""
        if self._shape and not model.is_present:
            return "no-model"
        has_unchecked_part = any(
            finding.severity != "error" and has_tag(finding, "leaves-agent-unverified") for finding in findings
        )
        return "unverified" if has_unchecked_part or not (self._shape and model.facts) else "ok"

    def _location_among(self, places: Iterable[Location]) -> Location:
        """Returns the one of these locations in the agent's own file, preferring an override, or else the agent's."""
        own = [place for place in places if place.path == self._where.path]
        return min(own, key=lambda place: place not in self._config.overridden, default=self._where)

    def _location_of_field(self, name: str) -> Location:
        return self._location_among([self._set_at[name]])

    def _behavior_findings(self, model: UsedModel) -> Iterator[Finding]:
        config = self._config
        if config.agent_script is None:
            message = "There is no Agent beside these Behavior Parameters, so nothing uses them."
            yield note("agent-absent", self._where, message, "Add the Agent script here, or in a variant or scene.")
        if config.behavior_type == INFERENCE_ONLY and not (model.is_present or config.model):
            message = f"The behavior {config.behavior} is Inference Only and has no model, so the agent cannot start."
            help = f"Assign a model with {assign_command(self._context)}, or set Behavior Type to Default."
            finding = error("model-required", self._location_of_field("m_BehaviorType"), message, help)
            if config.agent_script:
                yield finding
            else:
                yield from softened([finding])

    def _model_findings(self, model: UsedModel) -> Iterator[Finding]:
        if not (self._shape and model.is_present):
            return
        if self._config.behavior_type != HEURISTIC_ONLY:
            yield from self._device_findings()
        if model.facts is None or not (model.facts.generation or model.facts.observations):
            return
        retrain = retraining_finding(model.facts, self._shape, self._context.target, self._location_of_field("m_Model"))
        errors = {found.code for found in model.findings if found.severity == "error"}
        for finding in self._fit_findings(self._shape, model.facts, model.path or "", errors):
            # The old sensor cannot be restored, so training again is the only cure.
            yield replace(finding, help=retrain.help) if retrain and finding.code == "observation-mismatch" else finding
        yield from self._deterministic_findings(model.facts, model.path or "")
        yield from self._inspector_notes(model.facts)
        if retrain:
            yield retrain

    def _device_findings(self) -> Iterator[Finding]:
        if throws_on_gpu(self._release) and backend_of(self._config.device, self._release) == "gpu":
            device = "Compute Shader" if self._config.device == _COMPUTE_SHADER else "Pixel Shader"
            where, help = (
                self._location_of_field("m_InferenceDevice"),
                "Set Inference Device to Burst (m_InferenceDevice: 2).",
            )
            cause = f"reads a model's outputs while they are still on the GPU, so {device} throws at each decision"
            if release(LAST_CONFIRMED) < self._release:
                message = f"ML-Agents {LAST_CONFIRMED} {cause}. Whether {self._release} still does is not known."
                yield warning("device-throws", where, message, help)
            else:
                yield error("device-throws", where, f"ML-Agents {self._release} {cause}.", help)

    def _fit_findings(self, shape: AgentShape, facts: ModelFacts, path: str, errors: set[str]) -> Iterator[Finding]:
        """`errors` are the codes of the model's own errors, for which the agent is not blamed a second time."""
        yield from self._order_findings(shape)
        mismatches, needs, self._model_inputs = compare(shape, facts)
        reordered = in_model_order(shape, facts) if mismatches else shape
        reasons = [] if _is_complete(shape) else [unknown.why for unknown in self._config.unknowns]
        if reordered != shape and len(fewer := compare(reordered, facts).mismatches) < len(mismatches):
            mismatches = fewer
            reasons.append("the model fits only if sensors with like names come in one of their possible orders")
        # A model that lacks a constant seems to give fewer actions, and one with a misnamed input to take other values.
        if "model-tensor-missing" in errors:
            mismatches = [mismatch for mismatch in mismatches if not mismatch.is_of_actions]
        if "model-input-unknown" in errors:
            mismatches = [mismatch for mismatch in mismatches if mismatch.is_of_actions]
        yield from (self._mismatch_finding(mismatch, path) for mismatch in mismatches)
        if reasons:
            yield self._unverified_finding(reasons, needs, facts, path, is_wrong=bool(mismatches))

    def _mismatch_finding(self, mismatch: Mismatch, path: str) -> Finding:
        self._mismatched += (*(part.name for part in mismatch.parts), *mismatch.inputs)
        where = self._location_among(
            [*(place for part in mismatch.parts for place in part.set_at), self._set_at["m_Model"]]
        )
        places = origins(((label_of(part), part.set_at) for part in mismatch.parts), self._config.overridden)
        message = f"The model {path} {mismatch.text} {places}".rstrip()
        kind = "actions" if mismatch.is_of_actions else "sensors"
        help = f"Restore the {kind} that the model was trained with, assign the right model, or train again."
        if mismatch.cures:
            help = f"The sizes would fit if you set {' or '.join(mismatch.cures[:_MOST_CURES])}. {help}"
        if not mismatch.is_of_actions:
            return error("observation-mismatch", where, message, help)
        if self._config.has_underived_actions:
            message += f" ML-Agents {self._release} does not read action sizes that were saved before 1.7."
            command = command_for(self._context.files.project.root)
            help = f"Run `{command}`, which saves them anew. The prefab that holds the component must not be excluded."
        return error("action-mismatch", where, message, help)

    def _unverified_finding(
        self, reasons: list[str], needs: list[Need], facts: ModelFacts, path: str, is_wrong: bool
    ) -> Finding:
        message = f"This agent could be checked only in part, because {', and '.join(reasons)}."
        if needs:
            message += f" From that part, {path} needs {'; '.join(need.text for need in needs)}."
        elif not is_wrong and self._config.unknowns:
            message += f" What is known already fits {path}, so the unknown part must add nothing."
        return warning("agent-unverified", self._where, message, how_to_declare(self._config, facts))

    def _order_findings(self, shape: AgentShape) -> Iterator[Finding]:
        runs: list[Sequence[Sensor | Actuator]] = [
            *ties([sensor for sensor in shape.sensors if sensor.name_is_known]),
            *ties([actuator for actuator in shape.actuators if actuator.actions]),
        ]
        for run in (run for run in runs if len(run) > 1):
            yield warning(
                "order-uncertain",
                self._location_among(place for part in run for place in part.set_at),
                f"Nothing fixes the order of {' and '.join(repr(part.name) for part in run)}, "
                "which are sorted by name, so the model may get their values swapped.",
                "Give them names that differ in a plain letter or digit, in the order that the model was trained with.",
            )

    def _deterministic_findings(self, facts: ModelFacts, path: str) -> Iterator[Finding]:
        wanted = {
            names.DETERMINISTIC_CONTINUOUS: facts.continuous_size,
            names.DETERMINISTIC_DISCRETE: facts.discrete_size,
        }
        absent = [name for name, size in wanted.items() if size and not facts.output(name)]
        if self._config.is_deterministic and facts.names_action_kinds and absent:
            message = f"Deterministic Inference is on, but {path} has no {' or '.join(absent)}: the agent never acts."
            help = "Switch it off, or export the model with a trainer of 2.2 or later."
            yield error("deterministic-unsupported", self._location_of_field("m_DeterministicInference"), message, help)

    def _inspector_notes(self, facts: ModelFacts) -> Iterator[Finding]:
        """Explains the Inspector's false warnings, which come from its counting otherwise than a running agent."""
        if self._mismatched or not self._shape or not _is_complete(self._shape):
            return
        listed, previous = self._config.listed_actions, facts.input(names.PREVIOUS_ACTION)
        sizes = {names.CONTINUOUS: facts.continuous_size, names.DISCRETE: facts.discrete_size}
        causes = [f"its output {name} is empty" for name, size in sizes.items() if facts.output(name) and not size]
        if (
            facts.version == 3
            and tuple(size for actions in listed for size in actions.branches) != self._shape.actions.branches
        ):
            causes.append("it joins the actuators' branches without sorting them by name")
        if previous and len(listed[0].branches) != len(self._shape.actions.branches):
            causes.append("it compares prev_action with the agent's own branches, without its actuators'")
        for cause in causes:
            message = f"The Inspector warns about this model, because {cause}. The agent runs correctly."
            yield note("inspector-warning", self._where, message, "Nothing to do.")


def _is_complete(shape: AgentShape) -> bool:
    return all(part.shape is not None for part in shape.sensors) and all(part.actions for part in shape.actuators)
