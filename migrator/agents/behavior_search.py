"""Finds the agents of one behavior, for the commands that try a model on them or assign it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial

from migrator.agents.assembly import AssembledAgent, Assembler
from migrator.explain import suggest
from migrator.findings import Finding, Location, MigrateError
from migrator.project.context import Context
from migrator.project.relevance import is_worth_reporting
from migrator.unity.files.listing import INSTANCE_HOLDERS
from migrator.unity.prefabs.hierarchy import LoadedPrefab
from migrator.unity.suffixes import has_suffix
from migrator.unity.text.asset import AssetError, bad_values_at
from migrator.wording import listed


@dataclass
class FoundAgents:
    """The agents in some prefabs and scenes."""

    agents: list[AssembledAgent] = field(default_factory=list)
    unreadable: list[Finding] = field(default_factory=list)
    """The findings on files and agents that cannot be read, and so may be of any behavior."""

    def of_behavior(self, behavior: str | None, place: str) -> list[AssembledAgent]:
        """Returns the agents with this Behavior Name, or without one all agents, if they have the same.

        Raises `MigrateError` if that leaves none. `place` is the path that the user gave.
        """
        names = sorted({agent.config.behavior for agent in self.agents})
        if behavior is None and len(names) > 1:
            raise MigrateError(f"{place} has the behaviors {listed(names)}. Choose one with --behavior.")
        if chosen := [agent for agent in self.agents if behavior in (None, agent.config.behavior)]:
            return chosen
        if behavior is not None and names:
            message = f"{place} has no behavior named {behavior!r}. {suggest(behavior, names)}"
        else:
            message = f"{place} has no Behavior Parameters. Name the project, the agent's prefab, or a scene."
        unread = [f"{finding.path}: {finding.message} {finding.help}" for finding in self.unreadable[:1]]
        raise MigrateError("\n".join([message, *unread]))


def find_agents(context: Context, paths: Iterable[str]) -> FoundAgents:
    """Assembles the agents of those of these files that are prefabs or scenes."""
    found, assembler = FoundAgents(), Assembler(context)
    holders = sorted(path for path in paths if has_suffix(path, *INSTANCE_HOLDERS))
    for done, path in enumerate(holders):
        context.progress("Assembling agents", done, len(holders))
        try:
            with bad_values_at(partial(Location, path)):
                agents = list(assembler.agents(LoadedPrefab(context.files, context.files.asset(path))))
        except AssetError as failure:
            if is_worth_reporting(context, failure.finding):
                found.unreadable.append(failure.finding)
            continue
        found.agents += (agent for agent in agents if agent.config.shape)
        found.unreadable += (finding for agent in agents if not agent.config.shape for finding in agent.config.findings)
    return found
