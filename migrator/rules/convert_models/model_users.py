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
from migrator.unity.prefabs.hierarchy import UnityObject
from migrator.unity.text.asset import AssetError
from migrator.unity.text.search import Search
from migrator.unity.text.values import Block, Reference

_BRAIN = Search(b"\n  CoreBrains:")

AgentKey = tuple[str, int]
"""An asset, and the ID by which it knows a BehaviorParameters."""


@dataclass(frozen=True)
class OldModel:
    path: str
    facts: ModelFacts

    def stays_at(self, site: Site) -> bool:
        """A later run may have to read a brain again, and a script holds a .bytes file as a TextAsset."""
        return site.holder == "brain" or (site.holder == "script" and self.path.lower().endswith(".bytes"))


class GraphUse(NamedTuple):
    """This is how a Brain of up to 0.5 read its TensorFlow graph."""

    scope: str | None = None
    """Only where the graph holds several brains, or their names do not show it."""
    renamed: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class AgentWithModel:
    """This is an agent of one asset. That asset either sets its model at `place`, or has it from a prefab."""

    key: AgentKey
    config: AgentConfig
    where: Location
    use: GraphUse
    place: Place | None
    instance_id: int
    in_sources: tuple[AgentKey, ...]
    """The same agent in each prefab that it comes through, the nearest first."""


class ModelUsers:
    """Looks only into `assets`; one that cannot be read has a finding of its own and is passed over."""

    def __init__(self, context: Context, assets: Iterable[str]) -> None:
        self._context, self._project = context, context.files.project
        self._assets, self._assembler = sorted(assets), Assembler(context)
        guids = {self._project.guid_of(path) for path in self._project.with_suffix(".nn", ".onnx", ".bytes")}
        models = {guid: path for guid in guids if guid and (path := self._project.path_of(guid))}
        self._dependents = sorted(self._project.dependents(models.values(), self._project.assets) & {*self._assets})
        sites = {path: self._sites(path, models) for path in self._dependents}
        used = sorted({site.reference.guid for listed in sites.values() for site in listed})
        agents = {site.reference.guid for listed in sites.values() for site in listed if site.holder == "agent"}
        self.unfetched: list[Finding] = []
        """An error for each model of an agent that is only a Git LFS pointer, and so could not be converted."""
        self.models = {guid: old for guid in used if (old := self._if_old(models[guid], guid in agents))}
        """By GUID."""
        self.sites = {path: [s for s in listed if s.reference.guid in self.models] for path, listed in sites.items()}

    def users(self) -> Iterator[AgentWithModel]:
        for path in self._dependents if self.models else ():
            yield from (
                self._user(path, agent)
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

    def _if_old(self, path: str, is_agents: bool) -> OldModel | None:
        """A TensorFlow graph with no standard action is a policy if an agent has it: its brain named the nodes."""
        file, release, use_cache = self.file_of(path), self._context.target.release, self._context.options.use_cache
        facts = read_facts(file, use_cache)
        if isinstance(facts, Finding):
            if is_agents and facts.code == "lfs-pointer":
                self.unfetched.append(facts)
            return None
        if not facts.generation and not (is_agents and facts.format == "tensorflow"):
            return None
        if refused := refusal(facts, release):
            return OldModel(path, facts) if refused.is_too_old else None
        findings = examine(file, release, (), use_cache=use_cache, is_policy=True).findings
        faults = [found for found in findings if found.code == "engine-unsupported" and found.severity == "error"]
        can_be_cured = facts.generation != Generation.TORCH_2_0 or all(map(is_cured_by_repair, faults))
        return OldModel(path, facts) if faults and can_be_cured else None

    def _user(self, path: str, agent: AssembledAgent) -> AgentWithModel:
        component, place = agent.component, None
        if overrides := component.overrides_of("m_Model"):
            prefab, last = overrides[-1]
            place = None if prefab.parent else Place(last.instance.file_id, override=last.index)
        elif not component.prefab.parent:
            place = Place(component.document.file_id, ("m_Model",))
        own, *in_sources = [(prefab.asset.path, file_id) for prefab, file_id in reversed(component.ids)]
        where = agent.set_at["m_Model"] if place else agent.where
        return AgentWithModel(own, agent.config, where, self._use(agent), place, agent.file_id, tuple(in_sources))

    def _use(self, agent: AssembledAgent) -> GraphUse:
        config, facts = agent.config, self.models[agent.config.model.guid].facts
        for brain in _brains_around(agent.component) if facts.format == "tensorflow" else ():
            if (brain.name, brain.model.guid) == (config.behavior, config.model.guid):
                cores = (core.document.fields for core in brain.cores)
                return _use_by(next((fields for fields in cores if "graphModel" in fields), Block()), facts)
        return GraphUse(config.behavior if facts.scopes[1:] and config.behavior in facts.scopes else None)

    def uses_at(self, path: str, site: Site) -> list[GraphUse]:
        """Returns each policy in a model that no agent needs to have."""
        facts, holder = self.models[site.reference.guid].facts, self._context.files.asset(path).get(site.place.file_id)
        use = _use_by(holder.fields, facts) if holder and site.holder == "brain" else GraphUse()
        return [GraphUse(scope) for scope in facts.scopes] if facts.scopes[1:] and not use.renamed else [use]


def _use_by(core: Block, facts: ModelFacts) -> GraphUse:
    renamed = renamed_nodes(core)
    return GraphUse(str(core.get("graphScope", "")) if renamed or facts.scopes[1:] else None, renamed)


def _brains_around(component: UnityObject) -> Iterator[Brain]:
    """Yields the Brain components of up to 0.5 in the files that hold the agent. An upgrade leaves them in place."""
    for prefab in component.prefab.chain():
        for document, _ in prefab.asset.matching(_BRAIN):
            yield Brain(prefab.object(document), AsSeenFrom(prefab.outermost), Reference())
