"""Finds the old models that an upgrade has to replace, and the agents and fields that use them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from migrator.agents import AssembledAgent, Assembler
from migrator.agents.assembly import AgentConfig
from migrator.agents.brain import Brain, renamed_nodes
from migrator.agents.model_references import Place, Site, sites_in
from migrator.findings import Finding, Location
from migrator.mlagents.generations import refusal
from migrator.mlagents.model_facts import Generation, ModelFacts
from migrator.models import ModelFile, examine, read_facts
from migrator.models.advice import is_cured_by_repair
from migrator.project.context import Context
from migrator.unity.prefabs.as_seen_from import AsSeenFrom
from migrator.unity.prefabs.unity_object import UnityObject
from migrator.unity.suffixes import has_suffix
from migrator.unity.text.asset import AssetError
from migrator.unity.text.search import Search
from migrator.unity.text.values import Block, Reference

_BRAIN = Search(b"\n  CoreBrains:")

AgentKey = tuple[str, int]
"""An asset's path, and the file ID that a Behavior Parameters component has in that asset."""


@dataclass(frozen=True)
class OldModel:
    """A model that the target release cannot load."""

    path: str
    facts: ModelFacts

    def must_stay_at(self, site: Site) -> bool:
        """Tells whether this reference has to keep pointing at the old model.

        A later run may have to read a brain again, and a script's TextAsset field cannot hold a converted model.
        """
        return site.holder == "brain" or (site.holder == "script" and has_suffix(self.path, ".bytes"))


class GraphUse(NamedTuple):
    """Which part of a TensorFlow graph a Brain of ML-Agents 0.5 or earlier used."""

    scope: str | None = None
    """The Brain's Graph Scope. It is set only if the graph holds several brains, or the Brain renamed nodes."""
    renamed: tuple[tuple[str, str], ...] = ()
    """For each node that the Brain named differently, its name in the graph and the standard name."""


@dataclass(frozen=True)
class AgentWithModel:
    """An agent with an old model, in one asset."""

    key: AgentKey
    config: AgentConfig
    where: Location
    use: GraphUse
    place: Place | None
    """The field or override in this asset that sets the model, or None if the model comes from a prefab."""
    instance_id: int
    in_sources: tuple[AgentKey, ...]
    """The same agent in each of the nested prefabs that it comes from, the outermost first."""


class ModelUsers:
    """The old models that `assets` refer to, and their users. Unreadable assets are skipped, and reported elsewhere."""

    def __init__(self, context: Context, assets: Iterable[str]) -> None:
        self._context, self._project = context, context.files.project
        self._assets, self._assembler = sorted(assets), Assembler(context)
        guids = {self._project.guid_of(path) for path in self._project.with_suffix(".nn", ".onnx", ".bytes")}
        models = {guid: path for guid in guids if guid and (path := self._project.path_of(guid))}
        self._dependents = sorted(self._project.dependents(models.values(), self._project.assets) & {*self._assets})
        sites = {path: self._sites(path, models) for path in self._dependents}
        used = sorted({site.reference.guid for listed in sites.values() for site in listed})
        agents = {site.reference.guid for listed in sites.values() for site in listed if site.holder == "agent"}
        self.lfs_pointer_errors: list[Finding] = []
        """An error for each model of an agent that is only a Git LFS pointer, and so could not be converted."""
        self.models = {guid: old for guid in used if (old := self._old_model(models[guid], guid in agents))}
        """The old models, by GUID."""
        self.sites = {path: [s for s in listed if s.reference.guid in self.models] for path, listed in sites.items()}
        """The references to old models, by the path of the asset that has them."""

    def users(self) -> Iterator[AgentWithModel]:
        if not self.models:
            return
        for path in self._dependents:
            yield from (
                self._agent_with_model(path, agent)
                for agent in self._assembler.agents_in(path)
                if agent.config.model.guid in self.models
            )

    def configs(self) -> dict[str, set[AgentConfig]]:
        """Returns every agent of every asset, whichever model it has."""
        return {path: {agent.config for agent in self._assembler.agents_in(path)} for path in self._assets}

    def file_of(self, path: str, brain: str | None = None) -> ModelFile:
        return ModelFile(path, self._project.root / path, brain or "")

    def _sites(self, path: str, models: dict[str, str]) -> list[Site]:
        try:
            return [site for site in sites_in(self._context.files.asset(path), models) if site.holder != "other"]
        except AssetError:
            return []

    def _old_model(self, path: str, is_used_by_agent: bool) -> OldModel | None:
        """Returns the model if it needs converting, and otherwise None.

        A TensorFlow graph without the standard action node counts only if an agent uses it, since its brain may have
        given the nodes other names.
        """
        file, release, use_cache = self.file_of(path), self._context.target.release, self._context.options.use_cache
        facts = read_facts(file, use_cache)
        if isinstance(facts, Finding):
            if is_used_by_agent and facts.code == "lfs-pointer":
                self.lfs_pointer_errors.append(facts)
            return None
        if not facts.generation and not (is_used_by_agent and facts.format == "tensorflow"):
            return None
        if refused := refusal(facts, release):
            return OldModel(path, facts) if refused.is_too_old else None
        findings = examine(file, release, (), use_cache=use_cache, is_policy=True).findings
        faults = [found for found in findings if found.code == "engine-unsupported" and found.severity == "error"]
        can_be_cured = facts.generation != Generation.TORCH_2_0 or all(map(is_cured_by_repair, faults))
        return OldModel(path, facts) if faults and can_be_cured else None

    def _agent_with_model(self, path: str, agent: AssembledAgent) -> AgentWithModel:
        component, place = agent.component, None
        if overrides := component.overrides_of("m_Model"):
            prefab, last = overrides[-1]
            place = None if prefab.parent else Place(last.instance.file_id, override=last.index)
        elif not component.prefab.parent:
            place = Place(component.document.file_id, ("m_Model",))
        own, *in_sources = [(prefab.asset.path, file_id) for prefab, file_id in reversed(component.ids)]
        where = agent.set_at["m_Model"] if place else agent.where
        return AgentWithModel(
            own, agent.config, where, self._graph_use_of(agent), place, agent.file_id, tuple(in_sources)
        )

    def _graph_use_of(self, agent: AssembledAgent) -> GraphUse:
        config, facts = agent.config, self.models[agent.config.model.guid].facts
        if facts.format == "tensorflow":
            for brain in _brains_around(agent.component):
                if (brain.name, brain.model.guid) == (config.behavior, config.model.guid):
                    cores = (core.document.fields for core in brain.cores)
                    return _graph_use_in(next((fields for fields in cores if "graphModel" in fields), Block()), facts)
        return GraphUse(config.behavior if len(facts.scopes) > 1 and config.behavior in facts.scopes else None)

    def uses_at(self, path: str, site: Site) -> list[GraphUse]:
        """Returns a `GraphUse` for each policy in a model that a brain or a TextAsset field refers to."""
        facts, holder = self.models[site.reference.guid].facts, self._context.files.asset(path).get(site.place.file_id)
        use = _graph_use_in(holder.fields, facts) if holder and site.holder == "brain" else GraphUse()
        return [GraphUse(scope) for scope in facts.scopes] if len(facts.scopes) > 1 and not use.renamed else [use]


def _graph_use_in(core: Block, facts: ModelFacts) -> GraphUse:
    """Reads the Graph Scope and the node names from the fields of a Brain's CoreBrain."""
    renamed = renamed_nodes(core)
    return GraphUse(str(core.get("graphScope", "")) if renamed or len(facts.scopes) > 1 else None, renamed)


def _brains_around(component: UnityObject) -> Iterator[Brain]:
    """Yields the Brain components (0.5 and earlier) in the files that hold the agent. An upgrade leaves them there."""
    for prefab in component.prefab.chain():
        for document, _ in prefab.asset.matching(_BRAIN):
            yield Brain(prefab.object(document), AsSeenFrom(prefab.outermost), Reference())
