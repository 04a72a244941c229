"""Brings a component to the target's layout: renamed, new and removed fields. A key that no release had is kept."""

from collections.abc import Iterator
from typing import Any

from migrator.agents.lost_values import lost_value_findings
from migrator.findings import warning
from migrator.mlagents.components import AGENT, BRAIN_PARAMETERS, BY_GUID
from migrator.mlagents.layouts import Field, Layout, default_of, is_in, name_in
from migrator.mlagents.on_deserialize import SIZES, SPACE, SPEC, SPEC_FLAG, has_spec, old_fields, spec_actions
from migrator.mlagents.releases import first_release_with
from migrator.planning.component_edit import ComponentEdit
from migrator.rules.field_renames.kept_behaviour import value_that_keeps_behaviour
from migrator.unity.text.intact import truncated
from migrator.unity.text.values import Block, as_block, as_reference


def conform(component: ComponentEdit, layout: Layout) -> None:
    script = as_reference(component.fields.get("m_Script"))
    if script.guid == layout.former_guid and script.guid in BY_GUID:
        component.fields["m_Script"] = script._replace(guid=layout.guid).as_value()
        component.describe_change(f"Pointed {layout.name} at its script's new GUID", "m_Script")
    # An agent's last fields are those of the user's script, which the table does not know.
    if not component.document.text.endswith("\n") and layout is not AGENT:
        _require_last_fields(component, layout)
    _conform_block(component, component.fields, layout, ())
    if component.fields != component.document.script_fields:
        _put_in_order(component, layout)


def _put_in_order(component: ComponentEdit, layout: Layout) -> None:
    """Sorts the known fields into Unity's order, and leaves other keys in place.

    Builds from between two releases wrote some fields in other places.
    """
    block, own = component.fields, component.own_fields
    wanted = [key for known in layout.fields if (key := known.key_in(block)) and key not in own]
    if wanted != [key for key in block if key in wanted]:
        in_order = iter(wanted)
        keys = [next(in_order) if key in wanted else key for key in block]
        entries = [(key, block[key]) for key in keys]
        block.clear()
        block.update(entries)


def _conform_block(component: ComponentEdit, block: Block, layout: Layout, parents: tuple[str, ...]) -> None:
    own = () if parents else component.own_fields
    for known in layout.fields:
        key = known.key_in(block)
        if key in own:
            continue
        if key is None:
            # The action spec is a rule of its own, which can be skipped.
            if is_in(known, component.release) and not (layout is BRAIN_PARAMETERS and known.name in (SPEC, SPEC_FLAG)):
                _add(component, block, layout, known, parents)
        elif known.removed_in and component.release.since(known.removed_in):
            _remove(component, block.pop(key), layout, known, (*parents, key))
        else:
            if known.inner:
                block[key] = as_block(block[key])
                _conform_block(component, block[key], known.inner, (*parents, key))
            if not block.keys().isdisjoint(known.former_names):
                _rename(component, block, known, key, parents)


def _add(component: ComponentEdit, block: Block, layout: Layout, known: Field, parents: tuple[str, ...]) -> None:
    name = name_in(known, component.release)
    if known.inner:
        component.insert(block, layout, known, Block())
        _conform_block(component, block[name], known.inner, (*parents, name))
        return
    value: Any = default_of(known, component.release)
    reason = "with its default"
    if layout is BRAIN_PARAMETERS and known.name in (SIZES, SPACE) and has_spec(block):
        value, reason = old_fields(spec_actions(block))[known.name], "from m_ActionSpec"
    elif (kept := value_that_keeps_behaviour(component, known)) not in (None, value):
        value, reason = kept, f"as {kept}, since its default would change behaviour"
    component.insert(block, layout, known, value)
    component.describe_change(f"Added {name} {reason}", *parents)


def _require_last_fields(component: ComponentEdit, layout: Layout) -> None:
    """Raises `AssetError` if a component's last fields are missing from a file that lacks its final line ending.

    Unity always writes that line ending, so the fields have probably been cut off.
    """
    written = component.document.script_fields
    saved_with = max(map(first_release_with, (layout.since, *_introductions(layout, written))))
    for known in layout.fields:
        key = known.key_in(written)
        is_last = key == next(reversed(written))
        is_missing = key is None or (is_last and written[key] == "" and known.default != "")
        if is_missing and is_in(known, saved_with) and not known.removed_in:
            raise truncated(component.document.asset, f"it ends before the {known.name} of its last component")


def _introductions(layout: Layout, block: Block) -> Iterator[str]:
    """Yields the release that introduced each key of the block."""
    for known in layout.fields:
        yield from (since for name, since in known.introductions if name in block)
        if known.inner and isinstance(inner := block.get(known.name), Block):
            yield from _introductions(known.inner, inner)


def _remove(component: ComponentEdit, value: Any, layout: Layout, known: Field, keys: tuple[str, ...]) -> None:
    component.describe_change(f"Removed {keys[-1]}, which ML-Agents dropped in {known.removed_in}", *keys)
    if value != default_of(known, component.release):
        component.edit.findings += lost_value_findings(component, layout, known, value, component.location_of(*keys))


def _rename(component: ComponentEdit, block: Block, known: Field, key: str, parents: tuple[str, ...]) -> None:
    wanted = name_in(known, component.release)
    if known.names.index(key) < known.names.index(wanted):
        block.rename(key, wanted)
        lost = ", which Unity would not have carried over" if known.lacks_formerly_serialized_as else ""
        component.describe_change(f"Renamed {key} to {wanted}{lost}", *parents, key)
        if known.lacks_formerly_serialized_as:
            component.edit.dead_override_paths.add(key)
    elif component.document.script in BY_GUID:  # in a subclass, the older name may be the user's own field
        for older in known.names[: known.names.index(key)]:
            if block.get(older, block[key]) != block[key]:
                message = f"Both {older} and its new name {key} are set, to different values. Unity reads {key}."
                help = "Check that the new field holds what you want, then delete the old line."
                component.edit.findings.append(
                    warning("field-conflict", component.location_of(*parents, older), message, help)
                )
