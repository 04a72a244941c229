"""Points at one value of a component, whether the file has it in the component itself or in an override."""

import re
from typing import Any, NamedTuple

from migrator.findings import Location
from migrator.unity.prefabs.instances import Override
from migrator.unity.prefabs.unity_object import UnityObject
from migrator.unity.text.draft import Draft
from migrator.unity.text.values import Flow, Keys

_STEP = re.compile(r"Array\.data\[(\d{1,9})\]|[^.]+")


class SavedValue(NamedTuple):
    """A value of the component `holder`, at these keys and list positions."""

    holder: UnityObject
    keys: Keys
    value: Any
    override: Override | None = None

    @property
    def location(self) -> Location:
        """The line of the override, or of the component's top-level field that has the value."""
        return self.override.location() if self.override else self.holder.document.location(str(self.keys[0]))

    def replace(self, draft: Draft, value: str | Flow) -> None:
        if self.override:
            draft.entry_of(self.override)["value" if isinstance(value, str) else "objectReference"] = value
        else:
            value_at(draft.fields_of(self.holder.document), self.keys[:-1])[self.keys[-1]] = value


def keys_of(property_path: str) -> Keys:
    return tuple(int(step[1]) if step[1] else step[0] for step in _STEP.finditer(property_path))


def value_at(fields: Any, keys: Keys) -> Any:
    """Returns the value that these keys and list positions lead to, or None if there is none."""
    for key in keys:
        is_there = key in fields if isinstance(fields, dict) else isinstance(fields, list) and key in range(len(fields))
        if not is_there:
            return None
        fields = fields[key]
    return fields
