"""Checks models that no asset refers to: on their own, or as if an agent had them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from migrator.agents.assembly import DEFAULT, AgentConfig, AssembledAgent
from migrator.agents.judgement import Judgement, UsedModel, backend_of
from migrator.agents.surroundings import Runners, count_active
from migrator.checks.agents import with_import_settings
from migrator.mlagents.agent_shape import Actions
from migrator.mlagents.releases import Release
from migrator.models import ModelFile, examine, resolve_backends
from migrator.models.advice import how_to_convert_alone, in_place_of_upgrade, naming_project
from migrator.project.context import Context
from migrator.results import AgentResult, ModelResult, Plan
from migrator.unity.text.values import Reference
from migrator.writing.disk import content_of

_TRIED_MODEL = Reference(1)
"""Stands for the model in the agents' settings, as it may have no GUID yet."""


def model_files(files: Iterable[Path], root: Path) -> list[ModelFile]:
    """Returns each file once, named by its path from the root if it lies below that."""
    located = {file.parent.resolve() / file.name: file for file in files}
    return [
        ModelFile((path.relative_to(root) if path.is_relative_to(root) else path).as_posix(), file)
        for path, file in located.items()
    ]


def examine_alone(
    model: ModelFile,
    release: Release,
    backends: Sequence[str],
    use_cache: bool,
    actions: Actions | None = None,
    root: Path = Path(),
) -> ModelResult:
    """Checks a model that no upgrade will convert. The path of one that is given as bytes counts from `root`."""
    result = examine(model, release, backends, actions, use_cache, is_policy=True)
    if not (result.facts and result.facts.generation):
        return result
    file = model.source if isinstance(model.source, Path) else root / model.path
    help = how_to_convert_alone(file, result.facts, release)
    return replace(result, findings=tuple(in_place_of_upgrade(result.findings, help)))


def try_on_agents(context: Context, plan: Plan, agents: Sequence[AssembledAgent], models: list[ModelFile]) -> None:
    """Puts into the plan a result for each model on each of these agents."""
    release, root = context.target.judged_against, context.files.project.root
    devices = dict.fromkeys(backend_of(agent.config.device, release) for agent in agents)
    backends = resolve_backends(context.options.backends or context.settings.backends, devices)
    actions = next((agent.config.shape.actions for agent in agents if agent.config.shape), None)
    for model in models:
        result = examine_alone(model, release, backends, context.options.use_cache, actions, root)
        if isinstance(model.source, Path):
            result = with_import_settings(result, content_of(Path(f"{model.source}.meta")) or b"", release)
        result = replace(result, findings=naming_project(result.findings, root, release))
        plan.models.append(result)
        plan.agents += judged_with(context, agents, result)
    plan.findings += (finding for agent in plan.agents for finding in agent.findings)


def judged_with(context: Context, agents: Iterable[AssembledAgent], model: ModelResult) -> Iterator[AgentResult]:
    """Yields each agent's result as if it had this model, and ran it whatever its Behavior Type."""
    used = UsedModel(model.path, model.facts, model.findings, is_present=True)
    by_file = defaultdict[str, list[AssembledAgent]](list)
    for agent in agents:
        by_file[agent.where.path].append(replace(agent, config=replace(agent.config, model=_TRIED_MODEL)))
    for in_file in by_file.values():
        active = count_active(in_file, context.target.judged_against)
        runners, results = Runners(context, active), dict[AgentConfig, AgentResult]()
        for agent in in_file:
            config, where = agent.config, agent.where
            if config not in results:
                shared = runners.findings(config, model.facts, where) if model.facts and active[config] else ()
                judgement = Judgement(context, replace(config, behavior_type=DEFAULT), where, agent.set_at)
                results[config] = judgement.result(used, shared)
            source_id = None if agent.source_id is None else str(agent.source_id)
            yield replace(
                results[config],
                line=where.line,
                file_id=str(agent.file_id),
                source_id=source_id,
                name=agent.name,
                team=agent.team,
            )
