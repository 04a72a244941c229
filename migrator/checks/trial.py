"""Checks models that no asset refers to: on their own, or as if an agent had them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from migrator.agents.assembly import DEFAULT, AssembledAgent, Assembler
from migrator.agents.judgement import Judgement, UsedModel, backend_of
from migrator.explain import suggest
from migrator.findings import MigrateError
from migrator.mlagents.agent_shape import Actions
from migrator.mlagents.releases import Release
from migrator.models import ModelFile, examine, resolve_backends
from migrator.models.advice import advise_converting_alone
from migrator.project.context import Context
from migrator.results import AgentResult, ModelResult, Plan
from migrator.unity.files.listing import INSTANCE_HOLDERS
from migrator.unity.prefabs.hierarchy import LoadedPrefab
from migrator.unity.text.asset import AssetError
from migrator.wording import listed


def model_files(files: Iterable[Path], root: Path) -> list[ModelFile]:
    """Returns each file once, named by its path from the root if it lies below that."""
    located = {file.parent.resolve() / file.name: file for file in files}
    return [
        ModelFile((path.relative_to(root) if path.is_relative_to(root) else path).as_posix(), file)
        for path, file in located.items()
    ]


def examine_alone(
    model: ModelFile, release: Release, backends: Sequence[str], use_cache: bool, actions: Actions | None = None
) -> ModelResult:
    result = examine(model, release, backends, actions, use_cache, is_policy=True)
    return replace(result, findings=tuple(advise_converting_alone(result.findings, result.facts, release)))


def try_on_agent(context: Context, plan: Plan, path: str, behavior: str | None, models: list[ModelFile]) -> None:
    """Puts into the plan one result for each model on each different agent of the file."""
    release, agents = context.target.judged_against, _distinct_agents(context, path, behavior)
    devices = dict.fromkeys(backend_of(agent.config.device, release) for agent in agents)
    backends = resolve_backends(context.options.backends or context.settings.backends, devices)
    actions = next((agent.config.shape.actions for agent in agents if agent.config.shape), None)
    for model in models:
        result = examine_alone(model, release, backends, context.options.use_cache, actions)
        plan.models.append(result)
        plan.agents += (_judged(context, agent, result) for agent in agents)
    plan.findings += (finding for agent in plan.agents for finding in agent.findings)


def _distinct_agents(context: Context, path: str, behavior: str | None) -> list[AssembledAgent]:
    if not path.lower().endswith(INSTANCE_HOLDERS):
        raise MigrateError(f"{path} is neither a prefab nor a scene. Give --agent one that holds the agent.")
    try:
        agents = list(Assembler(context).agents(LoadedPrefab(context.files, context.files.asset(path))))
    except AssetError as failure:
        raise MigrateError(f"{path}: {failure.finding.message} {failure.finding.help}") from failure
    names = sorted({agent.config.behavior for agent in agents})
    if not agents:
        raise MigrateError(f"{path} has no Behavior Parameters. Name the agent's prefab, or a scene that holds it.")
    if behavior is None and len(names) > 1:
        raise MigrateError(f"{path} has the behaviors {listed(names)}. Choose one with --behavior.")
    if behavior is not None and behavior not in names:
        raise MigrateError(f"{path} has no behavior named {behavior!r}. {suggest(behavior, names)}")
    chosen = (agent for agent in reversed(agents) if behavior in (None, agent.config.behavior))
    return list({agent.config.shape: agent for agent in chosen}.values())


def _judged(context: Context, agent: AssembledAgent, model: ModelResult) -> AgentResult:
    config, where = replace(agent.config, behavior_type=DEFAULT), agent.where
    used = UsedModel(model.path, model.facts, model.findings, is_present=True)
    judged = Judgement(context, config, where, agent.set_at).result(used, ())
    source_id = None if agent.source_id is None else str(agent.source_id)
    return replace(judged, file_id=str(agent.file_id), source_id=source_id, name=agent.name, team=agent.team)
