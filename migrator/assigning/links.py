"""Works out which Model fields and overrides must change for one behavior, and no other, to get a new model."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from migrator.agents.assembly import AssembledAgent
from migrator.agents.model_references import Place
from migrator.agents.relink import Link, Relinks
from migrator.assigning.model_asset import ModelAsset
from migrator.unity.text.values import Reference

_FIELD = "m_Model"


class Links:
    """The edits that give some agents a model.

    A prefab's agent is edited before its instances, which then need no override of their own. An instance under
    another Behavior Name would inherit the model too, so it gets an override that keeps the one that it has.
    """

    def __init__(self, agents: Iterable[AssembledAgent], chosen: Iterable[AssembledAgent], model: ModelAsset) -> None:
        """`agents` are all those that an edit can reach, the `chosen` ones included."""
        self.relinks = defaultdict[str, Relinks](Relinks)
        """The edits, by file."""
        self.left_behind: list[AssembledAgent] = []
        """The agents of the behavior that are not chosen, and do not inherit the model either."""
        self._models: dict[tuple[str, int], Reference] = {}
        chosen = set(chosen)
        behaviors = {agent.config.behavior for agent in chosen}
        for agent in sorted(agents, key=lambda agent: len(agent.component.ids)):
            behavior = agent.config.behavior
            result = without_edit = self._model_without_edit(agent)
            if agent in chosen:
                result = model.reference
                self._set(agent, without_edit, result, f"Gave {agent.name or behavior} the model {model.path}")
            elif behavior not in behaviors:
                result = agent.config.model
                self._set(agent, without_edit, result, f"Kept the model of the behavior {behavior} with an override")
            elif not _is_same(result, model.reference):
                self.left_behind.append(agent)
            self._models[agent.where.path, agent.component.outer_id] = result

    def _model_without_edit(self, agent: AssembledAgent) -> Reference:
        """Returns the model that the agent has once the prefabs that it comes from are edited."""
        overriding = {prefab for prefab, _ in agent.values.overrides_of(_FIELD)}
        for prefab, file_id in reversed(agent.component.ids):
            if (prefab.asset.path, file_id) in self._models:
                return self._models[prefab.asset.path, file_id]
            if prefab in overriding:
                break
        return agent.config.model

    def _set(self, agent: AssembledAgent, present: Reference, model: Reference, message: str) -> None:
        if _is_same(present, model):
            return
        relinks = self.relinks[agent.where.path]
        places = list(_own_places(agent))
        for place in places:
            relinks.replaced[place] = Link(model, agent.set_at[_FIELD], message)
        if not places:
            relinks.added[agent.file_id, agent.component.source_id] = Link(model, agent.where, message)


def _own_places(agent: AssembledAgent) -> Iterator[Place]:
    """Yields the agent's Model field if its own file defines it, and else that file's overrides of the field."""
    if agent.source_id is None:
        yield Place(agent.file_id, (_FIELD,))
    for prefab, override in agent.values.overrides_of(_FIELD):
        if prefab.parent is None:
            yield Place(agent.file_id, override=override.index)


def _is_same(first: Reference, second: Reference) -> bool:
    return (first.file_id, first.guid) == (second.file_id, second.guid)
