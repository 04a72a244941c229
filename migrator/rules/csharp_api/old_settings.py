"""Reads the settings of old agents, Academies and brains that an upgrade carries into scripts.

The assets lose them in the upgrade, so they go into migrate-record.json for the scripts that arrive later.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from functools import cached_property
from typing import Any

from migrator.agents.brain import KEY_MAPS, Brain, brain_at, latest_sizes
from migrator.mlagents.api import MODEL_BRAINS
from migrator.mlagents.components import AGENT
from migrator.mlagents.on_deserialize import old_actions
from migrator.project.context import Context
from migrator.project.own_fields import OwnFields
from migrator.project.record import ScriptSetting
from migrator.unity.prefabs.as_seen_from import AsSeenFrom, resolved
from migrator.unity.prefabs.hierarchy import LoadedPrefab
from migrator.unity.prefabs.saved_value import value_at
from migrator.unity.prefabs.unity_object import UnityObject
from migrator.unity.suffixes import has_suffix
from migrator.unity.text.asset import MONO_BEHAVIOUR, AssetError
from migrator.unity.text.search import Search
from migrator.unity.text.values import BadValueError, as_int, as_reference, is_number

RESET_ON_DONE, STEP_LIMIT, HEURISTIC_BRAIN = "resetOnDone", "maxSteps", "heuristicBrain"
CONFIGURATIONS = ("inferenceConfiguration", "m_InferenceConfiguration")
"""The keys of the Academy's settings for play. Each stands for the time scale in it."""
FRAME_RATE = "targetFrameRate"

_PLAYER_FIELDS = (*KEY_MAPS, "defaultAction")
_OLD_KEYS = (Search(b"resetOnDone"), Search(b"nferenceConfiguration:"), Search(b"propertyPath: brain", rb"\s"))
_AGENT_OR_ACADEMY = re.compile(rb"\n  (?:agentParameters|(?:m_I|i)nferenceConfiguration):")


def brain_field(name: str) -> str:
    """Returns the key of the setting that describes each brain in a field of the team's."""
    return f"field {name}"


class OldSettings:
    def __init__(self, context: Context) -> None:
        """`context` must show the assets before the upgrade."""
        self._context = context
        self._recorded = [setting for upgrade in context.record.upgrades for setting in upgrade.script_settings]

    def of(self, class_name: str, key: str, with_subclasses: bool, with_recorded: bool) -> list[str]:
        """Returns the distinct values of a setting on the objects of a class."""
        saved, recorded = (values.get((class_name, key), []) for values in self._values)
        settings = [*recorded, *saved] if with_recorded else saved
        return list(dict.fromkeys(one.value for one in settings if with_subclasses or one.classes[0] == class_name))

    @cached_property
    def _values(self) -> list[dict[tuple[str, str], list[ScriptSetting]]]:
        return [_by_class(self._in_assets), _by_class(self._recorded)]

    @property
    def unrecorded(self) -> list[ScriptSetting]:
        known = set(map(repr, self._recorded))
        return [setting for setting in self._in_assets if repr(setting) not in known]

    @cached_property
    def _in_assets(self) -> list[ScriptSetting]:
        """The settings in the prefabs and scenes.

        An Academy's prefab counts only if no scene has an Academy with the same script, as an instance may differ.
        """
        context, settings, academies_in_scenes = self._context, {}, set[str]()
        for path in sorted(context.selection.checked, key=lambda path: (not has_suffix(path, ".unity"), path)):
            with suppress(AssetError, BadValueError):  # An unreadable file is reported elsewhere.
                for script, key, value in list(self._settings_in(path)):
                    is_of_academy = key in (STEP_LIMIT, FRAME_RATE, *CONFIGURATIONS)
                    if is_of_academy and has_suffix(path, ".unity"):
                        academies_in_scenes.add(script)
                    elif is_of_academy and script in academies_in_scenes:
                        continue
                    if classes := [own.full_name for own in context.script_types.own_classes(script)]:
                        settings[script, key, value] = ScriptSetting(classes, key, value)
        return list(settings.values())

    @cached_property
    def _brain_fields(self) -> OwnFields:
        return OwnFields(self._context, *MODEL_BRAINS)

    def _settings_in(self, path: str) -> Iterator[tuple[str, str, str]]:
        """Yields a script's GUID, a key and a value for each setting in one asset and its prefab instances."""
        context = self._context
        file, has_old_keys = (
            LoadedPrefab(context.files, context.files.asset(path)),
            context.prefabs.content_test(_is_old),
        )
        if context.has_been_before("0.11"):
            for saved in self._brain_fields.saved_in(file):
                with suppress(AssetError, BadValueError):  # A damaged brain is reported elsewhere.
                    if brain := brain_at(AsSeenFrom(file), resolved(file, as_reference(saved.value))):
                        field = next(key for key in reversed(saved.keys) if isinstance(key, str))
                        yield saved.holder.document.script, brain_field(field), self._described(brain)
        if has_old_keys(path):
            prefabs = [file, *context.prefabs.prefabs_within(file, context.has_component[AGENT])]
        else:
            prefabs = []
        for prefab in dict.fromkeys([*prefabs, *context.prefabs.prefabs_within(file, has_old_keys)]):
            for document, _ in prefab.asset.matching(_AGENT_OR_ACADEMY):
                if document.class_id == MONO_BEHAVIOUR and not (component := prefab.object(document)).is_removed:
                    with suppress(AssetError, BadValueError):  # A damaged agent is reported elsewhere.
                        yield from ((document.script, *setting) for setting in self._settings_of(file, component))

    def _settings_of(self, file: LoadedPrefab, component: UnityObject) -> Iterator[tuple[str, str]]:
        fields, seen_from = component.fields, AsSeenFrom(file)
        numbers = {
            RESET_ON_DONE: value_at(fields, ("agentParameters", RESET_ON_DONE)),
            **{key: value_at(fields, (key, "timeScale")) for key in CONFIGURATIONS},
            FRAME_RATE: next((value_at(fields, (key, FRAME_RATE)) for key in CONFIGURATIONS if key in fields), None),
        }
        if "agentParameters" not in fields:
            numbers[STEP_LIMIT] = fields.get(STEP_LIMIT)
        elif (brain := brain_at(seen_from, seen_from.referent(component, "brain"))) and (
            steering := self._steering_of(brain)
        ):
            is_discrete = brain.parameters.get("vectorActionSpaceType") == "0"
            yield HEURISTIC_BRAIN, json.dumps({"name": brain.name, "is_discrete": is_discrete, **steering})
        yield from ((key, value) for key, value in numbers.items() if is_number(value))

    def _steering_of(self, brain: Brain) -> dict[str, Any]:
        """Returns a player brain's keys, or the class of a heuristic brain's Decision script."""
        fields, types = brain.fields, self._context.script_types
        if fields.get("brainType", "0") == "0":
            holders = (fields, *(core.document.fields for core in brain.cores))
            if keys := {key: holder[key] for holder in holders for key in _PLAYER_FIELDS if holder.get(key)}:
                return keys
        scripts = [as_reference(fields.get("decisionScript")).guid]
        if fields.get("brainType") == "1" and (owner := brain.object.game_object):
            scripts = [component.document.script for component in owner.components]
        for classes in map(types.own_classes, scripts):
            if any("Decide" in own.methods for own in classes):
                return {"decision": classes[0].full_name}
        return {}

    def _described(self, brain: Brain) -> str:
        sizes = latest_sizes(brain.parameters)
        observations = as_int(sizes["VectorObservationSize"]) * as_int(sizes["NumStackedVectorObservations"])
        described = {"name": brain.name, "has_model": bool(brain.model), "observations": observations}
        if decision := self._steering_of(brain).get("decision"):
            described["decision"] = decision
        return json.dumps(described | asdict(old_actions(sizes)))


def _is_old(content: bytes) -> bool:
    return any(key.search(content) for key in _OLD_KEYS)


def _by_class(settings: list[ScriptSetting]) -> dict[tuple[str, str], list[ScriptSetting]]:
    values = defaultdict[tuple[str, str], list[ScriptSetting]](list)
    for setting in settings:
        for name in setting.classes:
            values[name, setting.key].append(setting)
    return values
