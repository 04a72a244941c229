"""Reads the values from prefabs and scenes that the C# rule needs: agents' actions and Academies' reset parameters."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Literal

from migrator.agents import Assembler
from migrator.csharp.uses import Type
from migrator.mlagents.agent_shape import Actions
from migrator.project.context import Context
from migrator.project.record import ResetParameter
from migrator.unity.prefabs.hierarchy import LoadedPrefab
from migrator.unity.suffixes import has_suffix
from migrator.unity.text.asset import AssetError
from migrator.unity.text.search import Search
from migrator.unity.text.values import BadValueError

ActionKind = Literal["Continuous", "Discrete"]

_PARAMETERS = Search(b"\n  resetParameters:")


class SavedValues:
    def __init__(self, context: Context) -> None:
        self._context = context

    def actions_of(self, agent: Type | None) -> set[Actions]:
        """Returns the actions of every agent whose script is this class or derives from it."""
        return self._actions[agent.declared.full_name] if agent and agent.declared else set()

    def action_kind(self, agent: Type | None) -> ActionKind | None:
        """Returns whether the agents of this class have continuous or discrete actions, or None for both or neither."""
        actions = self.actions_of(agent)
        is_continuous, is_discrete = any(one.continuous for one in actions), any(one.branches for one in actions)
        return None if is_continuous == is_discrete else "Continuous" if is_continuous else "Discrete"

    def parameter(self, academy: Type | None, key: str) -> list[str]:
        """Returns the distinct values of a reset parameter on Academies of this class, or else on any Academy."""
        saved = [parameter for parameter in self.reset_parameters if parameter.key == key]
        own = [parameter for parameter in saved if academy and academy.declared and academy.name in parameter.classes]
        return list(dict.fromkeys(parameter.value for parameter in own or saved))

    @cached_property
    def _actions(self) -> defaultdict[str, set[Actions]]:
        context, actions = self._context, defaultdict[str, set[Actions]](set)
        assembler = Assembler(context)
        for path in sorted(context.selection.checked):
            for config in {agent.config for agent in assembler.agents_in(path)}:
                for own_class in context.script_types.own_classes(config.agent_script or ""):
                    actions[own_class.full_name].update(config.listed_actions[:1])
        return actions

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


def _parameter_entries(saved: Any) -> Iterator[tuple[str, str]]:
    """Yields the key and value of each numeric parameter in a `resetParameters` field.

    Early releases saved the list in the field itself, and later ones in a nested field.
    """
    lists = saved.values() if isinstance(saved, dict) else [saved]
    for entry in (entry for listed in lists if isinstance(listed, list) for entry in listed):
        if isinstance(entry, dict) and re.fullmatch(r"-?[\d.]+(?:[eE][-+]?\d+)?", str(entry.get("value"))):
            yield str(entry.get("key")), entry["value"]
