"""Reads the values from prefabs and scenes that the C# rule needs, such as agents' actions and reset parameters."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from typing import Any, Literal, NamedTuple

from migrator.agents import AssembledAgent, Assembler
from migrator.agents.assembly import AgentConfig
from migrator.csharp.classes import ScriptClass
from migrator.csharp.syntax import as_text
from migrator.csharp.uses import Type
from migrator.mlagents.agent_shape import Actions
from migrator.mlagents.components import AGENT, REQUESTER
from migrator.project.components import ComponentValues
from migrator.project.context import Context
from migrator.project.record import ResetParameter
from migrator.project.sdk_copy import example_folder
from migrator.rules.csharp_api.scene_counts import COLLIDERS
from migrator.unity.prefabs.hierarchy import LoadedPrefab
from migrator.unity.prefabs.unity_events import SavedCall, called_methods, saved_calls
from migrator.unity.prefabs.unity_object import UnityObject
from migrator.unity.suffixes import has_suffix
from migrator.unity.text.asset import AssetError
from migrator.unity.text.search import Search
from migrator.unity.text.values import BadValueError, is_number

ActionKind = Literal["Continuous", "Discrete"]

_PARAMETERS = Search(b"\n  resetParameters:")


_FIELD_WITH_PREFAB = re.compile(rb"\n  ([^\s:]+):(?:\s+-)? \{fileID: -?\d+,\s+guid: (\w{32})")
_NUMBERS = {REQUESTER: "DecisionPeriod", AGENT: "MaxStep"}
_NO_BRAIN = Actions(0, (1,))
"""The actions of new Behavior Parameters. An agent has them if its brain was given by a scene or a script."""


class SavedAgent(NamedTuple):
    """The settings of one or more agents of a prefab or a scene."""

    path: str
    config: AgentConfig
    decision_period: int | None
    """It is None for an agent that decides on demand."""
    max_step: int


class SavedValues:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._classes_with_several_colliders = cache(self._find_classes_with_several_colliders)

    def agents_of(self, agent: Type | None) -> set[SavedAgent]:
        """Returns every agent whose script is this class or derives from it."""
        return self._agents.get(agent.declared.full_name, set()) if agent and agent.declared else set()

    def actions_of(self, *classes: Type | None) -> set[Actions]:
        """Returns the actions of the agents of the first of these classes that has any."""
        return next(filter(None, (_own_actions(self.agents_of(agent)) for agent in classes)), set())

    def action_kind(self, *classes: Type | None) -> ActionKind | None:
        """Returns whether those actions are continuous or discrete, or None for both or neither."""
        return _kind_of(self.actions_of(*classes))

    @cached_property
    def event_methods(self) -> set[str]:
        """The names of all the methods that UnityEvents call."""
        files = self._context.files
        return {name for path in self._context.selection.checked for name in files.fact(path, called_methods).split()}

    def common_action_kind(self, script: str) -> ActionKind | None:
        """Returns the kind of action that all the team's agents have, or for an example's script, that example's."""
        agents = (agent for agents in self._agents.values() for agent in agents)
        return _kind_of(_own_actions(agent for agent in agents if example_folder(agent.path) == example_folder(script)))

    def fields_with_prefab_of(self, agent: Type) -> set[str]:
        """Returns the names of the fields that refer to a prefab with an agent of this class."""
        return {name for saved in self.agents_of(agent) for name in self._fields_with_prefab.get(saved.path, ())}

    def has_several_colliders(self, agent: Type) -> bool:
        """Tells whether any agent of this class has more than one collider, on its GameObject and below."""
        paths = {saved.path for saved in self.agents_of(agent)}
        return any(agent.declared in self._classes_with_several_colliders(path) for path in sorted(paths))

    def _find_classes_with_several_colliders(self, path: str) -> set[ScriptClass]:
        classes = set[ScriptClass]()
        with suppress(AssetError, BadValueError):  # An unreadable file is reported elsewhere.
            for agent in Assembler(self._context).agents_in(path):
                parts = owner.descendants() if (owner := agent.component.game_object) else ()
                if sum(one.document.class_id in COLLIDERS for part in parts for one in part.components) > 1:
                    classes.update(self._context.script_types.own_classes(agent.config.agent_script or ""))
        return classes

    def calls_of(self, methods: Collection[str]) -> Iterator[tuple[SavedCall, list[Type], list[Type]]]:
        """Yields the UnityEvents' calls of these methods, each with the classes of its target and of its event."""
        files = self._context.files
        for path in sorted(self._context.selection.checked):
            if any(name in methods for name in files.fact(path, called_methods).split()):
                with suppress(AssetError, BadValueError):  # An unreadable file is reported elsewhere.
                    calls = saved_calls(LoadedPrefab(files, files.asset(path)))
                    yield from [
                        (call, self._classes_of(call.target), self._classes_of(call.holder))
                        for call in calls
                        if call.method in methods
                    ]

    def _classes_of(self, component: UnityObject | None) -> list[Type]:
        classes = self._context.script_types.own_classes(component.document.script) if component else ()
        return [Type(own.name, declared=own) for own in classes]

    def parameter(self, academy: Type | None, key: str) -> list[str]:
        """Returns the distinct values of a reset parameter on Academies of this class, or else on any Academy."""
        saved = [parameter for parameter in self.reset_parameters if parameter.key == key]
        own = [parameter for parameter in saved if academy and academy.declared and academy.name in parameter.classes]
        return list(dict.fromkeys(parameter.value for parameter in own or saved))

    def parameters(self, academy: Type | None) -> dict[str, list[str]]:
        """Returns the distinct values of every reset parameter, by its key."""
        return {parameter.key: self.parameter(academy, parameter.key) for parameter in self.reset_parameters}

    def is_always_saved(self, key: str) -> bool:
        """Tells whether each Academy class that has this reset parameter has it as often as any other."""
        counts = Counter((tuple(parameter.classes), parameter.key) for parameter in self.reset_parameters)
        return not any(0 < counts[classes, key] < count for (classes, _), count in counts.items())

    @cached_property
    def _agents(self) -> dict[str, set[SavedAgent]]:
        context, agents = self._context, defaultdict[str, set[SavedAgent]](set)
        assembler = Assembler(context)
        for path in sorted(context.selection.checked):
            for agent in {self._saved_agent(path, assembled) for assembled in assembler.agents_in(path)}:
                for own_class in context.script_types.own_classes(agent.config.agent_script or ""):
                    agents[own_class.full_name].add(agent)
        return agents

    def _saved_agent(self, path: str, agent: AssembledAgent) -> SavedAgent:
        owner, numbers = agent.component.game_object, {}
        with suppress(AssetError, BadValueError):  # A damaged value is reported elsewhere.
            for component in owner.components if owner else ():
                layout = self._context.script_types.layout_of(component.document)
                if layout and (key := _NUMBERS.get(layout)):
                    numbers[layout] = ComponentValues(component, layout, self._context.target.release).number(key)
        return SavedAgent(path, agent.config, numbers.get(REQUESTER), numbers.get(AGENT, 0))

    @cached_property
    def _fields_with_prefab(self) -> dict[str, set[str]]:
        files, names = self._context.files, defaultdict[str, set[str]](set)
        paths = {
            agent.path for agents in self._agents.values() for agent in agents if has_suffix(agent.path, ".prefab")
        }
        prefabs = {files.project.guid_of(path): path for path in paths}
        for path in self._context.selection.checked:
            if not prefabs.keys().isdisjoint(files.guids_in(path)):
                with suppress(AssetError, BadValueError):
                    for key, guid in _FIELD_WITH_PREFAB.findall(files.read(path)):
                        names[prefabs.get(guid.decode(), "")].add(as_text(key))
        return names

    @cached_property
    def reset_parameters(self) -> list[ResetParameter]:
        """The reset parameters that are saved on Academies, and those that only migrate-record.json still has.

        A prefab's values count only if no scene has an Academy with the same script, since an instance may override
        them.
        """
        parameters = []
        in_scenes = set[str]()
        for path in sorted(self._context.selection.checked, key=lambda path: (not has_suffix(path, ".unity"), path)):
            for script, key, value in self._parameters_in(path):
                if has_suffix(path, ".unity"):
                    in_scenes.add(script)
                if has_suffix(path, ".unity") or script not in in_scenes:
                    classes = [own_class.name for own_class in self._context.script_types.own_classes(script)]
                    parameters.append(ResetParameter(key, value, classes))
        recorded = (parameter for upgrade in self._context.record.upgrades for parameter in upgrade.reset_parameters)
        keys = {parameter.key for parameter in parameters}
        return [*parameters, *(parameter for parameter in recorded if parameter.key not in keys)]

    def _parameters_in(self, path: str) -> list[tuple[str, str, str]]:
        """Returns the Academy's script GUID, the key and the value of each reset parameter in an asset.

        An unreadable file gives none, and is reported elsewhere.
        """
        files = self._context.files
        try:
            return [
                (document.script, *entry)
                for prefab in LoadedPrefab(files, files.asset(path)).walk()
                for document, _ in prefab.asset.matching(_PARAMETERS)
                for entry in _parameter_entries(prefab.object(document).fields["resetParameters"])
            ]
        except (AssetError, BadValueError):
            return []


def _own_actions(agents: Iterable[SavedAgent]) -> set[Actions]:
    return {actions for agent in agents for actions in agent.config.listed_actions[:1]} - {_NO_BRAIN}


def _kind_of(actions: set[Actions]) -> ActionKind | None:
    is_continuous, is_discrete = any(one.continuous for one in actions), any(one.branches for one in actions)
    return None if is_continuous == is_discrete else "Continuous" if is_continuous else "Discrete"


def _parameter_entries(saved: Any) -> Iterator[tuple[str, str]]:
    """Yields the key and value of each numeric parameter in a `resetParameters` field.

    Early releases saved the list in the field itself, and later ones in a nested field.
    """
    lists = saved.values() if isinstance(saved, dict) else [saved]
    for entry in (entry for listed in lists if isinstance(listed, list) for entry in listed):
        if isinstance(entry, dict) and is_number(entry.get("value")):
            yield str(entry.get("key")), entry["value"]
