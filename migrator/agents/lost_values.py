"""Tells the user about a component's value whose field a later release dropped."""

from collections.abc import Iterator

from migrator.agents.sensors import render_texture_of
from migrator.findings import Finding, Location, note
from migrator.mlagents.components import RENDER_TEXTURE
from migrator.mlagents.layouts import Field, Layout
from migrator.planning.component_edit import ComponentEdit
from migrator.project.components import ComponentValues
from migrator.unity.text.values import shown

_KEYS_OF_TEXTURE = {RENDER_TEXTURE["width"]: "m_Width", RENDER_TEXTURE["height"]: "m_Height"}


def lost_value_findings(
    component: ComponentEdit, layout: Layout, dropped: Field, value: object, where: Location
) -> Iterator[Finding]:
    """Notes the value, unless it is a size that the sensor's render texture has too, so that nothing is lost."""
    message = f"{layout.name}.{dropped.name} was {shown(value)}. It has no successor from {dropped.removed_in} on."
    help = dropped.advice
    if key := _KEYS_OF_TEXTURE.get(dropped):
        texture = render_texture_of(ComponentValues(component.in_hierarchy(), layout, component.release))
        if texture is None:
            help += f" No texture can be read here, so assign one whose {dropped.name} is {shown(value)}."
        elif (size := texture.fields.get(key)) == value:
            return
        else:
            help += f" It is {shown(size)} at {texture.location(key)}, so set that to {shown(value)}, or train again."
    yield note("no-successor", where, message, help)
