"""Which old models an upgrade has to replace, and the agents and fields that use them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from migrator.checks.agents import AssembledAgent, Assembler
from migrator.checks.agents.assembly import Setup
from migrator.checks.models import ModelFile, examine, read_facts
from migrator.context import Context
from migrator.findings import Finding, Location
from migrator.mlagents.generations import refusal
from migrator.mlagents.model_facts import ModelFacts
from migrator.rules.relink import Place, Site, sites_in
from migrator.rules.structure.brains import Brain
from migrator.rules.structure.levels import Level
from migrator.unity.asset import AssetError
from migrator.unity.hierarchy import Object, Scope
from migrator.unity.values import BadValueError, Reference

_BRAIN = re.compile(rb"\n  CoreBrains:")

AgentKey = tuple[str, int]
"""An asset, and the ID by which it knows a BehaviorParameters."""


@dataclass(frozen=True)
class OldModel:
    path: str
    facts: ModelFacts


@dataclass(frozen=True)
class User:
    """An agent of one asset. That asset either sets its model at `place`, or has it from a prefab."""

    key: AgentKey
    setup: Setup
    where: Location
    brain: str | None
    """The scope that it used, where the graph holds several brains."""
    place: Place | None
    instance_id: int
    in_sources: tuple[AgentKey, ...]
    """The same agent in each prefab that it comes through, the nearest first."""


class ModelUsers:
    """Looks only into `assets`; one that cannot be read has a finding of its own and is passed over."""

    def __init__(self, context: Context, assets: Iterable[str]) -> None:
        self._context, self._project = context, context.view.project
        self._assets, self._assembler = sorted(assets), Assembler(context)
        guids = {self._project.guid_of(path) for path in self._project.with_suffix(".nn", ".onnx", ".bytes")}
        models = {guid: path for guid in guids if guid and (path := self._project.path_of(guid))}
        self._dependents = sorted(self._project.dependents(models.values(), self._project.assets) & {*self._assets})
        sites = {path: self._sites(path, models) for path in self._dependents}
        used = sorted({site.reference.guid for listed in sites.values() for site in listed})
        self.models = {guid: old for guid in used if (old := self._if_old(models[guid]))}
        """By GUID."""
        self.sites = {path: [s for s in listed if s.reference.guid in self.models] for path, listed in sites.items()}

    def users(self) -> Iterator[User]:
        for path in self._dependents if self.models else ():
            yield from (self._user(path, one) for one in self._agents(path) if one.setup.model.guid in self.models)

    def setups(self) -> dict[str, set[Setup]]:
        """Every agent of every asset, whichever model it has."""
        return {path: {agent.setup for agent in self._agents(path)} for path in self._assets}

    def file_of(self, path: str, brain: str | None = None) -> ModelFile:
        return ModelFile(path, self._project.root / path, brain or "")

    def _sites(self, path: str, models: dict[str, str]) -> list[Site]:
        """A script's field that holds a .bytes file is a TextAsset, which could not hold an ONNX model."""
        try:
            sites = list(sites_in(self._context.view.asset(path), models))
        except (AssetError, BadValueError):
            return []
        return [s for s in sites if s.is_agents_field or not models[s.reference.guid].lower().endswith(".bytes")]

    def _if_old(self, path: str) -> OldModel | None:
        file, release, use_cache = self.file_of(path), self._context.target.release, self._context.options.use_cache
        facts = read_facts(file, use_cache)
        if isinstance(facts, Finding) or facts.generation in ("", "G3"):
            return None
        if refused := refusal(facts, release):
            return OldModel(path, facts) if refused.is_too_old else None
        findings = examine(file, release, (), use_cache=use_cache, is_policy=True).findings
        is_refused = any(finding.code == "engine-unsupported" and finding.severity == "error" for finding in findings)
        return OldModel(path, facts) if is_refused else None

    def _agents(self, path: str) -> list[AssembledAgent]:
        view = self._context.view
        try:
            return list(self._assembler.agents(Scope(view, view.asset(path))))
        except (AssetError, BadValueError):
            return []

    def _user(self, path: str, agent: AssembledAgent) -> User:
        component, place = agent.component, None
        if overrides := component.overrides_of("m_Model"):
            scope, last = overrides[-1]
            place = None if scope.parent else Place(last.instance.file_id, override=last.index)
        elif not component.scope.parent:
            place = Place(component.document.file_id, ("m_Model",))
        own, *in_sources = [(scope.asset.path, file_id) for scope, file_id in reversed(component.ids)]
        where = agent.set_at["m_Model"] if place else agent.where
        return User(own, agent.setup, where, self._brain(agent), place, agent.file_id, tuple(in_sources))

    def _brain(self, agent: AssembledAgent) -> str | None:
        scopes = self.models[agent.setup.model.guid].facts.scopes
        if len(scopes) < 2:
            return None
        for brain in _brains_around(agent.component):
            if (brain.name, brain.model.guid) == (agent.setup.behavior, agent.setup.model.guid):
                chosen = (core.document.fields.get("graphScope") for core in brain.cores)
                return str(next(filter(None, chosen), ""))
        return agent.setup.behavior if agent.setup.behavior in scopes else None


def _brains_around(component: Object) -> Iterator[Brain]:
    """The Brain components of up to 0.5 in the files that hold the agent. An upgrade leaves them in place."""
    for scope in component.scope.chain():
        for document, _ in scope.asset.matching(_BRAIN):
            yield Brain(scope.object(document), Level(scope.outermost), Reference())
