"""Finds the table under `[scripts]` in migrate.toml that declares a script's sensors and actuators."""

from migrator.mlagents import components
from migrator.mlagents.agent_shape import AgentShape
from migrator.project.context import Context
from migrator.project.settings import GUID_PREFIX


def declared_shape(context: Context, guid: str) -> AgentShape | None:
    """Returns the sensors and actuators that migrate.toml declares for the script or one of its base classes."""
    return context.settings.sensors.get(table_for(context, guid))


def table_for(context: Context, guid: str) -> str:
    """Returns the name of the table under `[scripts]` that covers the script, or an empty string."""
    if not context.settings.sensors:
        return ""
    names = (script_name(context, guid), *(own_class.name for own_class in context.script_types.own_classes(guid)))
    return next((name for name in names if name in context.settings.sensors), "")


def script_name(context: Context, guid: str) -> str:
    """Returns the name that a script's own table has, which is made from its GUID if the project lacks the script."""
    if guid in components.BY_GUID:
        return components.BY_GUID[guid].name
    classes = context.script_types.scripts.lineage(guid).classes
    return classes[0].name if classes else GUID_PREFIX + guid
