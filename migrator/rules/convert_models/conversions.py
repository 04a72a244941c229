"""Converts the old models, and points each agent and each script field at the right converted model.

A version-3 model has one input for each sensor, so the result depends on the agent. A prefab instance whose sensors
split the observations differently from its prefab's gets an override with a model of its own.
"""

import functools
from collections import defaultdict
from dataclasses import dataclass, replace

from migrator.agents.assembly import HEURISTIC_ONLY, AgentConfig
from migrator.agents.model_references import Site, sites_in
from migrator.agents.relink import Link, Relinks
from migrator.agents.retraining import retraining_finding
from migrator.convert import ConversionError, Converted, convert
from migrator.convert.inputs import split_by
from migrator.findings import Finding, Location, error, note, warning
from migrator.mlagents.agent_shape import AgentShape
from migrator.mlagents.model_facts import ModelFacts
from migrator.models import read_facts
from migrator.planning.planner import Planner
from migrator.project.converted_models import ModelPair, successors_of_deleted_models
from migrator.rules.convert_models.converted_files import ConvertedFiles
from migrator.rules.convert_models.model_users import AgentKey, AgentWithModel, GraphUse, ModelUsers, OldModel
from migrator.rules.convert_models.unreferenced import unreferenced_models

_RELINKED = "Relinked to the converted model"


@dataclass(frozen=True)
class _Replacement:
    """An old model and the result of converting it."""

    model: OldModel
    converted: Converted
    use: GraphUse


def convert_models(planner: Planner) -> None:
    _Conversions(planner).plan()
    planner.report(*unreferenced_models(planner.original_context))


class _Conversions:
    def __init__(self, planner: Planner) -> None:
        self._planner, self._context = planner, planner.context
        self._model_users = ModelUsers(self._context, self._context.rewritable - planner.failed.keys())
        self._users = {user.key: user for user in self._model_users.users()}
        self._files = ConvertedFiles(planner)
        self._relinks = defaultdict[str, Relinks](Relinks)
        self._outcomes: dict[object, Converted | ConversionError] = {}
        self._facts_of = functools.cache(read_facts)
        self._chosen: dict[AgentKey, _Replacement | None] = {}

    def plan(self) -> None:
        for pair in (pair for pair in self._files.earlier if pair.is_outdated):
            self._convert_again(pair)
        self._relink_deleted_originals()
        if not self._context.options.validate:  # Otherwise the check of the models reports them.
            self._planner.report(*self._model_users.lfs_pointer_errors)
        for done, user in enumerate(self._users.values()):
            self._context.progress("Converting models", done, len(self._users))
            self._choose(user)
        claimed = {(user.key[0], user.place) for user in self._users.values()}
        sites = [(path, site) for path, listed in self._model_users.sites.items() for site in listed]
        staying = [(path, site) for path, site in sites if self._model_at(site).must_stay_at(site)]
        for path, site in sites:
            if (path, site.place) not in claimed and not self._model_at(site).must_stay_at(site):
                self._relink_field(path, site)
        for path, site in staying:
            self._convert_unlinked(path, site)
        self._planner.edit_assets(self._relinks, lambda _, edit: self._relinks[edit.asset.path].plan(edit))

    def _relink_deleted_originals(self) -> None:
        """Points agents whose original model was deleted at its converted model. They may come from older branches."""
        context, files = self._context, self._context.files
        successors = successors_of_deleted_models(context)
        for path in sorted(context.rewritable - self._planner.failed.keys()):
            if successors and not successors.keys().isdisjoint(files.guids_in(path)):
                for site in sites_in(files.asset(path), successors):
                    if site.holder == "agent":
                        reference = self._files.file_at(successors[site.reference.guid]).reference
                        self._relinks[path].replaced[site.place] = Link(reference, site.where, _RELINKED)

    def _convert_again(self, pair: ModelPair) -> None:
        """Converts an original again after it has changed, to fit the agents that use its converted model."""
        facts = self._facts_of(self._model_users.file_of(pair.original), self._context.options.use_cache)
        if isinstance(facts, Finding):
            self._planner.report(facts)
            return
        model, guid = OldModel(pair.original, facts), pair.entry.converted_guid
        users = (config for configs in self._configs.values() for config in configs if config.model.guid == guid)
        use = GraphUse(pair.entry.scope, tuple(pair.entry.renamed_nodes.items()))
        config = min(users, key=repr, default=None) or self._agent_for(pair.original, model)
        successor = self._replacement_for(model, config, use, Location(pair.original))
        if successor and self._planner.may_write(pair.converted):
            self._files.add(pair.original, successor.converted, use, in_place_of=pair.converted)

    def _choose(self, user: AgentWithModel) -> _Replacement | None:
        """Relinks an agent once, and returns its new model, or None if it keeps the old one."""
        if user.key not in self._chosen:
            self._chosen[user.key] = self._relink_own(user) if user.place else self._relink_inherited(user)
        return self._chosen[user.key]

    def _relink_own(self, user: AgentWithModel) -> _Replacement | None:
        """Relinks an agent whose model is set in its own asset."""
        successor = self._replacement_for(self._model_of(user), user.config, user.use, user.where)
        if successor and user.place:
            self._relinks[user.key[0]].replaced[user.place] = self._link(user.key[0], successor, user.where)
        return successor

    def _relink_inherited(self, user: AgentWithModel) -> _Replacement | None:
        """Relinks an agent that gets its model from a prefab. It gets an override only if it needs another model."""
        source = self._users.get(user.in_sources[0])
        if source is None:  # Its prefab is not rewritten, so the old model stays.
            return None
        inherited = self._choose(source)
        is_alike = (_shape_keys(source.config), source.use) == (_shape_keys(user.config), user.use)
        if is_alike or (inherited and inherited.converted.version == 2 and inherited.use == user.use):
            return inherited
        own = self._replacement_for(self._model_of(user), user.config, user.use, user.where)
        if (own and own.converted.content) != (inherited and inherited.converted.content):
            path, kept = user.key[0], "Kept the old model, since its prefab's new one does not fit this instance"
            link = self._link(path, own, user.where) if own else Link(user.config.model, user.where, kept)
            self._relinks[path].added[user.instance_id, user.in_sources[0][1]] = link
        return own

    def _relink_field(self, path: str, site: Site) -> None:
        model = self._model_at(site)
        if successor := self._replacement_for(model, self._agent_for(path, model), GraphUse(), site.where):
            self._relinks[path].replaced[site.place] = self._link(path, successor, site.where)

    def _convert_unlinked(self, path: str, site: Site) -> None:
        """Converts a model that a brain or a TextAsset field refers to. The user has to assign the result."""
        model = self._model_at(site)
        for use in self._model_users.uses_at(path, site):
            if known := self._files.successor_of(model.path, use.scope):
                if site.holder == "script":
                    self._planner.report(_unlinked_finding(site, known))
                continue
            config = None if use.scope else self._agent_for(path, model)
            if successor := self._replacement_for(model, config, use, site.where, is_needed=False):
                file = self._files.add(model.path, successor.converted, use)
                self._planner.report(_unlinked_finding(site, file.path))

    def _agent_for(self, path: str, model: OldModel) -> AgentConfig | None:
        """Returns the agent that a script most likely gives this model to, or None if that is unclear.

        It looks in the same asset first, and then in the whole project. All the agents there that fit the model must
        split its observations in the same way.
        """
        candidates = (self._configs.get(path, set()), set[AgentConfig]().union(*self._configs.values()))
        by_split = next(filter(None, (_agents_by_split(model.facts, configs) for configs in candidates)), {})
        return next(iter(by_split.values())) if len(by_split) == 1 and None not in by_split else None

    @functools.cached_property
    def _configs(self) -> dict[str, set[AgentConfig]]:
        return self._model_users.configs()

    def _model_of(self, user: AgentWithModel) -> OldModel:
        return self._model_users.models[user.config.model.guid]

    def _model_at(self, site: Site) -> OldModel:
        return self._model_users.models[site.reference.guid]

    def _replacement_for(
        self, model: OldModel, config: AgentConfig | None, use: GraphUse, where: Location, is_needed: bool = True
    ) -> _Replacement | None:
        """Converts a model for an agent. Returns None if that fails, or if the agent has to be retrained."""
        context, file = self._context, self._model_users.file_of(model.path, use.scope)
        facts = self._facts_of(file, context.options.use_cache) if use.scope else model.facts
        shape = _best_shape(config, model.facts if isinstance(facts, Finding) else facts) if config else None
        if shape and (retraining := retraining_finding(model.facts, shape, context.target, where)):
            if is_needed and not context.options.validate:  # Otherwise the check of the agent reports it.
                self._planner.report(retraining)
            return None
        outcome = self._convert(model, shape, use)
        if isinstance(outcome, Converted):
            return _Replacement(model, outcome, use)
        finding = error("conversion-failed", where, f"{model.path} was not converted: {outcome.reason}.", outcome.help)
        is_unused = not is_needed or (config is not None and config.behavior_type == HEURISTIC_ONLY)
        self._planner.report(replace(finding, severity="warning") if is_unused else finding)
        return None

    def _convert(self, model: OldModel, shape: AgentShape | None, use: GraphUse) -> Converted | ConversionError:
        """Returns the converted model or the error. Each model is converted only once for the same shape and use."""
        project = self._context.files.project
        if model.path in project.listing.linked and not (project.root / model.path).is_symlink():
            return ConversionError("it lies outside the project", "Copy it into Assets, refer to that, and run again.")
        key = (model.path, use, shape and _shape_key(shape))
        if key not in self._outcomes:
            release, use_cache = self._context.target.release, self._context.options.use_cache
            try:
                self._outcomes[key] = convert(project.root / model.path, release, shape, *use, use_cache=use_cache)
            except ConversionError as refusal:
                self._outcomes[key] = refusal
        return self._outcomes[key]

    def _link(self, asset: str, successor: _Replacement, where: Location) -> Link:
        file = self._files.add(successor.model.path, successor.converted, successor.use)
        self._planner.add_dependency(asset, [file.path, f"{file.path}.meta"])
        return Link(file.reference, where, _RELINKED)


def _unlinked_finding(site: Site, successor: str) -> Finding:
    if site.holder == "brain":
        message = f"No agent has this brain's model. It was converted to {successor}, which nothing refers to yet."
        return note("conversion-unlinked", site.where, message, "To use it, assign it to an agent or call SetModel.")
    message = f"This field is a TextAsset, which cannot hold the converted model {successor}. It keeps the original."
    help = "Make the field a ModelAsset (before 3.0, an NNModel), and assign the converted model to it."
    return warning("conversion-unlinked", site.where, message, help)


def _shape_key(shape: AgentShape) -> object:
    """Returns the parts of an agent's shape that a conversion depends on, for use as a key."""
    return tuple((sensor.kind, sensor.shape, sensor.name_is_known) for sensor in shape.sensors), shape.actions


def _shape_keys(config: AgentConfig) -> list[object]:
    return [shape and _shape_key(shape) for shape in (config.shape, config.presumed_shape)]


def _best_shape(config: AgentConfig, facts: ModelFacts) -> AgentShape | None:
    """Returns the agent's presumed shape if that fits the model's observations, and otherwise its known shape."""
    presumed = config.presumed_shape
    return presumed if presumed and split_by(facts.observations, presumed) else config.shape


def _agents_by_split(facts: ModelFacts, configs: set[AgentConfig]) -> dict[object, AgentConfig]:
    """Groups the agents that may fit the model by how their sensors split its observations, and keeps one of each.

    The key None stands for agents with a sensor of unknown size.
    """
    by_split: dict[object, AgentConfig] = {}
    for config in sorted(configs, key=repr):
        shape = _best_shape(config, facts)
        if shape and (shape.actions.continuous, sum(shape.actions.branches)) == (
            facts.continuous_size,
            facts.discrete_size,
        ):
            split = split_by(facts.observations, shape)
            if split or any(sensor.shape is None for sensor in shape.sensors):
                by_split.setdefault(split, config)
    return by_split
