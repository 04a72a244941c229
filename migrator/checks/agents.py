"""Checks assets as the plan would leave them: assembles their agents, runs each model once, and judges each agent."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple, get_args

from migrator.agents.assembly import HEURISTIC_ONLY, AgentConfig, AssembledAgent, Assembler
from migrator.agents.from_code import is_set_by_a_script
from migrator.agents.judgement import Judgement, UsedModel, backend_of, softened
from migrator.agents.model_references import References, Use
from migrator.agents.namesakes import namesake_findings
from migrator.agents.observation_count import ObservationCounter
from migrator.agents.parts import ComponentId, id_of
from migrator.agents.retraining import RETRAIN, retraining_finding
from migrator.agents.surroundings import Callers, Runners, count_active
from migrator.explain import has_tag
from migrator.findings import Finding, Location, error, warning
from migrator.mlagents.agent_shape import Actions, AgentShape
from migrator.mlagents.model_facts import ModelFacts
from migrator.mlagents.model_meta import fixed_batch
from migrator.mlagents.releases import Release, recommended_release
from migrator.models import ModelFile, examine, read_facts, resolve_backends
from migrator.models.advice import (
    ANY_UPGRADE,
    how_to_convert,
    how_to_convert_alone,
    how_to_replace_text_asset,
    in_place_of_upgrade,
    naming_project,
    upgrade_command,
)
from migrator.project.context import Context
from migrator.results import AgentResult, ModelResult, Plan
from migrator.unity.prefabs.hierarchy import LoadedPrefab
from migrator.unity.text.asset import AssetError, bad_values_at
from migrator.unity.text.values import Reference
from migrator.wording import counted

_LEFTOVER_HELP = "No agent is assigned this model, so this fails nothing."
_NOT_CONVERTED = (
    f"This upgrade could not replace it. Follow the finding on the file that uses it, then run `{ANY_UPGRADE}` again."
)


def check_agents(context: Context, plan: Plan) -> list[Finding]:
    """Puts the agents and models into the plan. An asset that cannot be read is reported elsewhere."""
    if not context.options.validate:
        return []
    check, assets = _AgentCheck(context), sorted(context.selection.checked)
    files = []
    for done, path in enumerate(assets):
        context.progress("Assembling agents", done, len(assets))
        files.append(check.read(path))
    check.run_models()
    plan.agents = [agent for entries in files for agent in check.judge(entries)]
    plan.models = list(check.models.values())
    if context.selection.names_project and not (plan.agents or context.is_upgrade or _may_hide_agents(context, plan)):
        message = f"No agent was found in the project's {counted(len(assets), 'asset')}, so none was checked."
        help = (
            "An agent is a Behavior Parameters component in a prefab or scene. Check that this is the right project. "
            'If scripts create all its agents, add { code = "no-agents" } to `ignore` in migrate.toml.'
        )
        check.findings.append(warning("no-agents", Location("Assets"), message, help))
    return check.findings


def _may_hide_agents(context: Context, plan: Plan) -> bool:
    """Tells whether an error reports a file in which no agent can be seen until it is repaired or upgraded."""
    errors = (found for found in plan.findings if found.severity == "error" and not context.settings.ignores(found))
    return any(found.code == "needs-upgrade" or has_tag(found, "keeps-old-values") for found in errors)


@dataclass(eq=False)
class _EqualAgents:
    """A file's identical agents, which are judged once. The component and its places are those of the first."""

    config: AgentConfig
    behavior: ComponentId
    where: Location
    set_at: dict[str, Location]
    active: int = 0


class _AgentEntry(NamedTuple):
    """One agent: its group of equal agents, and what sets it apart from them."""

    group: _EqualAgents
    line: int
    file_id: str
    source_id: str | None
    name: str
    team: int | None

    @property
    def subject(self) -> str:
        """The IDs that name the agent in a finding. Unity keeps them whatever else changes in the file."""
        return self.file_id if self.source_id is None else f"{self.file_id}/{self.source_id}"


@dataclass
class _ModelUsage:
    """What the assets ask of one model."""

    use: Use = "leftover"
    actions: Actions | None = None
    backends: dict[str, None] = field(default_factory=dict)
    shapes: set[AgentShape] = field(default_factory=set)


class _AgentCheck:
    def __init__(self, context: Context) -> None:
        self._context, self._release = context, context.target.judged_against
        self._assembler, self._references, self._callers = Assembler(context), References(context), Callers(context)
        self._counter = ObservationCounter(context)
        self._backends = context.options.backends or context.settings.backends
        resolve_backends(self._backends)
        self._usages: dict[str, _ModelUsage] = {}
        models = context.files.with_suffix(".onnx", ".nn")
        self._named_models = {
            path for path in models if context.selection.names(path) and not context.is_left_out(path)
        }
        self.models: dict[str, ModelResult] = {}
        self.findings: list[Finding] = []

    def read(self, path: str) -> list[_AgentEntry]:
        """Returns the file's agents. What it asks of models is noted for `run_models`."""
        try:
            prefab = LoadedPrefab(self._context.files, self._context.files.asset(path))
        except AssetError:
            return []
        try:
            with bad_values_at(lambda: Location(path)):
                return self._read(prefab)
        except AssetError as failure:
            self.findings.append(failure.finding)
            return []

    def _read(self, prefab: LoadedPrefab) -> list[_AgentEntry]:
        is_excluded = self._context.settings.excludes
        self.findings += (found for found in self._assembler.broken_instances(prefab) if not is_excluded(found.path))
        groups, entries = dict[AgentConfig, _EqualAgents](), []
        for agent in (agents := list(self._assembler.agents(prefab))):
            group = groups.get(agent.config) or groups.setdefault(agent.config, self._new_group(agent))
            source_id = None if agent.source_id is None else str(agent.source_id)
            entries.append(_AgentEntry(group, agent.where.line, str(agent.file_id), source_id, agent.name, agent.team))
        for config, count in count_active(agents, self._release).items():
            groups[config].active = count
        for site, use in self._references.uses_in(prefab):
            self._record_use(site.reference, use)
            if use == "script":
                self.findings += self._references.findings(site.reference, site.where)
        return entries

    def _new_group(self, agent: AssembledAgent) -> _EqualAgents:
        config = agent.config
        usage = self._record_use(config.model, "unloaded" if config.behavior_type == HEURISTIC_ONLY else "policy")
        if usage and config.shape:
            usage.actions = usage.actions or config.shape.actions
            usage.shapes.add(config.shape)
            usage.backends[backend_of(config.device, self._release)] = None
        return _EqualAgents(config, id_of(agent.component), agent.where, agent.set_at)

    def _record_use(self, reference: Reference, use: Use) -> _ModelUsage | None:
        path = self._references.model_path(reference)
        if path is None or not self._context.files.exists(path):
            return None
        usage = self._usages.setdefault(path, _ModelUsage())
        usage.use = max(usage.use, use, key=get_args(Use).index)
        return usage

    def run_models(self) -> None:
        for path in self._named_models:
            self._usages.setdefault(path, _ModelUsage())
        for done, (path, usage) in enumerate(sorted(self._usages.items())):
            self._context.progress("Running models", done, len(self._usages))
            backends, use_cache = resolve_backends(self._backends, usage.backends), self._context.options.use_cache
            result = examine(self._model_file(path), self._release, backends, usage.actions, use_cache)
            if usage.actions is not None:
                result = with_import_settings(result, self._context.files.read(f"{path}.meta"), self._release)
            findings = naming_project(
                self._findings_for_use(result, usage), self._context.files.project.root, self._release
            )
            self.models[path] = replace(result, findings=findings)
            self.findings += self.models[path].findings

    def _findings_for_use(self, model: ModelResult, usage: _ModelUsage) -> list[Finding]:
        """Returns the model's findings, adjusted to how it is used. A model that nothing loads cannot fail a run."""
        findings, use = list(model.findings), usage.use
        if use == "leftover":
            is_named = model.path in self._named_models
            return [_as_leftover(found, is_named) for found in findings if not has_tag(found, "tensorflow-plugin")]
        if self._context.target.is_guess:
            findings = self._allowing_for_unknown_release(findings)
        if model.facts and model.facts.generation and (help := self._beyond_upgrade(model.path, model.facts, usage)):
            findings = in_place_of_upgrade(findings, help)
        return softened(findings) if use in ("text", "unloaded") else findings

    def _beyond_upgrade(self, path: str, facts: ModelFacts, usage: _ModelUsage) -> str | None:
        """Returns what to do about an old model, unless an upgrade to the release it is judged by is all it takes."""
        context = self._context
        # A preview is judged by a release that nobody chose, and that is no reason to move to it.
        release = recommended_release() if context.target.is_preview else self._release
        if usage.use == "text":
            return how_to_replace_text_asset(facts, release)
        retraining = [retraining_finding(facts, shape, context.target, Location(path)) for shape in usage.shapes]
        if retraining and all(retraining):
            return f"Converting it would not help, since its agents' sensors have changed. {RETRAIN}"
        if context.skips("convert-models"):
            return how_to_convert_alone(context.files.project.root / path, facts, release)
        if context.is_upgrade:
            return _NOT_CONVERTED
        return how_to_convert(facts, release) if context.target.is_preview and self._release.since("1.0") else None

    def _allowing_for_unknown_release(self, findings: list[Finding]) -> list[Finding]:
        """Lowers the findings that depend on the release to warnings, and says that it was only assumed.

        The assets show only the earliest release that is possible, and a later one may load the model.
        """
        context = self._context
        certain_code = "" if context.target.is_preview else "model-too-old"
        doubtful = [found for found in findings if has_tag(found, "release-cannot-load") and found.code != certain_code]
        if not doubtful:
            return findings
        message = f"The release is not known ({context.installed.evidence}), so {self._release} was only assumed."
        help = 'Name the release in migrate.toml, as in `to = "2.0.1"`.'
        doubt = warning("release-unknown", Location(doubtful[0].path), message, help)
        return [*(found for found in findings if found not in doubtful), *softened(doubtful), doubt]

    def _model_file(self, path: str, scope: str = "") -> ModelFile:
        files = self._context.files
        return ModelFile(path, files.read(path) if path in files.planned else files.project.root / path, scope)

    def judge(self, entries: list[_AgentEntry]) -> Iterator[AgentResult]:
        groups = dict.fromkeys(entry.group for entry in entries)
        runners = Runners(self._context, {group.config: group.active for group in groups if group.active})
        results = {group: self._judge(group, runners) for group in groups}
        # An agent that does not fit its model has an error for the same sizes.
        fitting = {group.config: group for group in groups if group.active and not results[group].mismatched}
        for config, finding in namesake_findings({config: group.where for config, group in fitting.items()}):
            if not is_set_by_a_script(self._context, "BehaviorName"):
                result = results[fitting[config]]
                results[fitting[config]] = replace(result, findings=(*result.findings, finding))
        for entry in entries:
            group, line, file_id, source_id, name, team = entry
            result = results[group]
            findings = self._findings_of(entry, result) if result.findings else ()
            yield replace(
                result, line=line, file_id=file_id, source_id=source_id, name=name, team=team, findings=findings
            )

    def _findings_of(self, entry: _AgentEntry, result: AgentResult) -> tuple[Finding, ...]:
        """Gives an agent its own copy of what was found in its file. What is wrong with a model is listed once."""
        findings = []
        for finding in result.findings:
            if finding.path == result.path:
                line = finding.line if entry.line == result.line else entry.line
                finding = replace(finding, line=line, subject=entry.subject)
            if finding.path != result.model:
                self.findings.append(finding)
            findings.append(finding)
        return tuple(findings)

    def _judge(self, group: _EqualAgents, runners: Runners) -> AgentResult:
        config, where, model = group.config, group.where, self._used_model(group)
        others = [*self._callers.findings(config, where)] if model.is_present else []
        others += self._callers.camera_findings(config, where)
        if model.facts and group.active:
            others += runners.findings(config, model.facts, where)
        others += self._counter.findings(config, where, group.behavior)
        return Judgement(self._context, config, where, group.set_at).result(model, others)

    def _used_model(self, group: _EqualAgents) -> UsedModel:
        reference, set_at = group.config.model, group.set_at["m_Model"]
        if not reference:
            return UsedModel()
        where = set_at if set_at.path == group.where.path else group.where
        findings = self._references.findings(reference, where, group.config)
        path = self._references.model_path(reference)
        if path is None or path not in self.models:
            return UsedModel(path, findings=tuple(findings))
        facts = self.models[path].facts
        if facts and len(facts.scopes) > 1:
            whole, brains, facts = facts, facts.scopes, None
            if group.config.behavior in brains:
                scoped = read_facts(self._model_file(path, group.config.behavior), self._context.options.use_cache)
                facts = None if isinstance(scoped, Finding) else scoped
            if facts is None:
                message = f"{path} holds the brains {', '.join(brains)}, and the behavior is named after none of them."
                root, upgrade = self._context.files.project.root, upgrade_command(whole, self._release)
                help = (
                    "Unless its old Brain has a Graph Scope, set the Behavior Name to one of them. Then upgrade with "
                    f"{upgrade}, which gives each brain a model of its own."
                )
                findings += naming_project(
                    [warning("agent-unverified", group.where, message, help)], root, self._release
                )
        backend = backend_of(group.config.device, self._release)
        own_run = self.models[path].backends.get(backend)
        if facts and own_run and own_run.status == "not-run" and "agent" in self._backends:
            message = f"{path} was not run on {backend}, which stands in for this agent's device."
            findings.append(warning("agent-unverified", group.where, message, "Run again where that backend works."))
        return UsedModel(path, facts, (*findings, *self.models[path].findings), is_present=True)


def with_import_settings(model: ModelResult, meta: bytes, release: Release) -> ModelResult:
    """Returns the model as it is imported, which differs if its `.meta` fixes the batch."""
    size = fixed_batch(meta) if release.since("4.0") else None
    if size is None or model.facts is None:
        return model
    inputs = tuple(replace(tensor, shape=(size, *tensor.shape[1:])) for tensor in model.facts.inputs)
    message = f"The model's import settings fix the batch at {size}, so no other number of agents can decide together."
    where, help = Location(model.path), "Select the model in Unity, and set the dynamic dimension batch back to -1."
    finding = error("model-fixed-batch", where, message, help)
    findings = softened([finding]) if size == 1 else [finding]
    return replace(model, facts=replace(model.facts, inputs=inputs), findings=(*model.findings, *findings))


def _as_leftover(finding: Finding, is_named: bool) -> Finding:
    if has_tag(finding, "model-not-read"):
        return finding if is_named else replace(finding, severity="warning")
    return replace(finding, severity="note", help=_LEFTOVER_HELP)
