"""The sensors that an agent's `[Observable]` members create, as far as the C# outline tells them."""

import re
from collections.abc import Iterator, Sequence

from migrator.checks.agents.sensors import stacked
from migrator.findings import Location
from migrator.mlagents.agent_shape import Sensor
from migrator.unity.csharp import Member
from migrator.unity.scripts import ScriptClass

_SIZES = {"int": 1, "Int32": 1, "float": 1, "Single": 1, "bool": 1, "Boolean": 1}
_SIZES |= {"Vector2": 2, "Vector3": 3, "Vector4": 4, "Quaternion": 4}
_UNSUPPORTED = re.compile(r"string|double|decimal|char|u?long|u?short|s?byte|uint|.*[\]>?]")
_ARGUMENT = re.compile(r"(?:(\w+)\s*:\s*)?(.*)", re.DOTALL)
_PARAMETERS = ("name", "numStackedObservations")


def observables_of(classes: Sequence[ScriptClass]) -> Iterator[Sensor]:
    """`classes` are the agent's own, then those of its ancestors that count."""
    for script in classes:
        for member in script.members:
            marks = [one["arguments"] for one in member["attributes"] if one["name"] == "Observable"]
            if marks and not member["is_static"] and not _UNSUPPORTED.fullmatch(member["type"]):
                yield _sensor(script, member, marks[0])


def _sensor(script: ScriptClass, member: Member, written: list[str]) -> Sensor:
    matches = filter(None, map(_ARGUMENT.fullmatch, written))
    arguments = {found[1] or parameter: found[2] for parameter, found in zip(_PARAMETERS, matches, strict=False)}
    given, count = arguments.get("name", "null"), arguments.get("numStackedObservations", "1")
    literal = re.fullmatch(r'"([^"\\]*)"|null', given)
    name = (literal and literal[1]) or f"ObservableAttribute:{script.name}.{member['name']}"
    size, set_at = _SIZES.get(member["type"].rpartition(".")[2]), (Location(script.path, member["line"]),)
    if size is None or literal is None or not re.fullmatch(r"[0-9]{1,9}", count):
        why = f"the [Observable] member {member['name']} has a type or an argument that only the compiler can work out"
        return Sensor(name, "observable", None, why, set_at, name_is_known=bool(literal) and count == "1")
    sensor = Sensor(name, "observable", (size,), f"{size} ({member['name']})", set_at)
    return stacked(sensor, int(count)) if int(count) > 1 else sensor
