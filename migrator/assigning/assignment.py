"""Plans to put a model on a behavior's agents, if it fits them all."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from migrator.agents.assembly import AssembledAgent
from migrator.agents.behavior_search import find_agents
from migrator.assigning.links import Links
from migrator.assigning.model_asset import ModelAsset, import_model
from migrator.checks.trial import model_files, try_on_agents
from migrator.findings import Finding, MigrateError, warning
from migrator.models import ModelFile
from migrator.planning.blocked_prefabs import held_back
from migrator.planning.planner import Planner
from migrator.planning.run import plan_of
from migrator.project.context import Context
from migrator.project.settings import Settings
from migrator.results import Plan, Step
from migrator.triage.triage import triage
from migrator.wording import command_for, model_command

_RULE = "model-links"


class Assignment:
    """One model for one behavior. The agents in the selected files get it, and their instances inherit it."""

    def __init__(self, context: Context, file: Path, behavior: str | None, place: str) -> None:
        """`place` is the path that the user gave."""
        root, selection = context.files.project.root, context.selection
        if context.target.is_preview:
            upgrade = command_for(root, "--to", "latest")
            raise MigrateError(f"{place} is from before ML-Agents 1.0. Upgrade it first, as with `{upgrade}`.")
        self._context, self._file = context, file
        self._named = find_agents(context, selection.rewritten)
        self._chosen = self._named.of_behavior(behavior, place)
        self._behavior = self._chosen[0].config.behavior
        project = context.files.project
        holders = {agent.where.path for agent in self._chosen}
        self._users = find_agents(context, project.dependents(holders, project.assets) - selection.rewritten)

    def plan(self) -> Plan:
        """Returns the plan. If it has an error, it writes nothing."""
        planner = Planner(self._context)
        planner.rule = _RULE
        asset = import_model(planner, self._file, self._folder_for_copy())
        links = Links([*self._named.agents, *self._users.agents], self._chosen, asset)
        writable = [path for path in links.relinks if planner.may_write(path)]
        planner.edit_assets(writable, lambda _, edit: links.relinks[edit.asset.path].plan(edit))
        planner.report(*(_cannot_keep_model(path) for path in links.relinks.keys() - writable))
        planner.report(*(replace(finding, severity="error") for finding in planner.failed.values()))
        planner.report(*self._left_behind(links.left_behind))
        plan = plan_of(planner, depends_on_other_files=True)
        left_behind = set(links.left_behind)
        heirs = [agent for agent in self._users_of_behavior() if agent not in left_behind]
        if not self._passes(plan, [*self._chosen, *heirs], self._to_judge(planner, asset)):
            return self._refused(plan)
        plan.agents = [replace(agent, model=asset.path) for agent in plan.agents]
        plan.models = [replace(model, path=asset.path) for model in plan.models]
        return plan

    def _to_judge(self, planner: Planner, asset: ModelAsset) -> ModelFile:
        """Returns the very content that the agents would get. A copy goes by its original's name until it is made."""
        files = planner.context.files
        if asset.path not in files.planned:
            return ModelFile(asset.path, files.project.root / asset.path)
        (original,) = model_files([self._file], files.project.root)
        return ModelFile(original.path, files.read(asset.path))

    def _passes(self, plan: Plan, agents: list[AssembledAgent], model: ModelFile) -> bool:
        """Puts the verdicts into the plan. Whatever cannot be read is an error, as it may be one of the agents."""
        unreadable = (*self._named.unreadable, *self._users.unreadable)
        plan.findings += (
            replace(finding, severity="error") for finding in unreadable if not self._context.is_left_out(finding.path)
        )
        try_on_agents(self._context, plan, agents, [model])
        triage(plan, Settings())
        return not plan.exit_status("dry-run")

    def _refused(self, plan: Plan) -> Plan:
        text = f"The behavior {self._behavior} keeps the model that it has, and nothing was written. See below for why."
        return replace(plan, writes=[], changes=[], steps=[Step(text)], next_steps=[text])

    def _users_of_behavior(self) -> list[AssembledAgent]:
        agents = (agent for agent in self._users.agents if agent.config.behavior == self._behavior)
        return [agent for agent in agents if not self._context.is_left_out(agent.where.path)]

    def _left_behind(self, agents: list[AssembledAgent]) -> Iterator[Finding]:
        message = f"This agent of the behavior {self._behavior} keeps its own model, as it lies outside the given path."
        command = model_command("assign", self._file, self._context.files.project.root, "--behavior", self._behavior)
        help = f"To give the new model to every agent of the behavior, run `{command}`."
        for agent in agents:
            if not self._context.is_left_out(agent.where.path):
                yield warning("model-not-assigned", agent.where, message, help, str(agent.file_id))

    def _folder_for_copy(self) -> str:
        """Returns the folder of the behavior's present model, or else that of its agent."""
        files = self._context.files
        models = (files.path_of(agent.config.model.guid) for agent in self._chosen)
        prefabs_first = sorted(self._chosen, key=lambda agent: agent.source_id is not None)
        paths = (*filter(None, models), *(agent.where.path for agent in prefabs_first))
        usable = (path for path in paths if path.startswith("Assets/") and self._can_hold_copy(path))
        return next((str(PurePosixPath(path).parent) for path in usable), "Assets")

    def _can_hold_copy(self, neighbour: str) -> bool:
        return neighbour not in self._context.files.project.listing.linked and not self._context.is_left_out(neighbour)


def _cannot_keep_model(path: str) -> Finding:
    cause = "it needs an override to keep the model of another behavior, but is excluded or lies behind a link."
    return held_back(path, cause, "Give that agent a Model of its own in Unity, or stop excluding the file")
