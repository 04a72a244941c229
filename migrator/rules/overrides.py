"""Makes the same changes in the overrides of variants, nested prefabs and scenes as in the components themselves."""

from migrator.context import Context
from migrator.mlagents.components import AGENT, BEHAVIOR, COMPONENTS
from migrator.mlagents.hooks import owns_max_step, takes_nested_limit
from migrator.mlagents.layouts import Layout
from migrator.mlagents.values import ComponentValues
from migrator.rules import action_overrides, inference_device
from migrator.rules.field_renames import RULE
from migrator.rules.overridden import Overridden
from migrator.rules.own_renames import listed_renames, renames_of
from migrator.rules.rewrite import Rewrite
from migrator.rules.step_limit import NESTED_PATH
from migrator.unity.asset import MONO_BEHAVIOUR, malformed
from migrator.unity.instances import Override, overridden_keys
from migrator.unity.values import BadValueError

_PACKAGE_KEYS = {name for layout in COMPONENTS for name in layout.by_any_name}


def apply(context: Context, rewrite: Rewrite) -> None:
    listed = (old for renames in context.settings.renames.values() for old in renames)
    keys = overridden_keys(rewrite.asset) & {*_PACKAGE_KEYS, *context.identity.scripts.former_names, *listed}
    for instance in rewrite.scope.instances if keys else ():
        for source_id in instance.targets_of(keys):
            component = rewrite.scope.find_in(instance, source_id)
            if component and component.document.class_id == MONO_BEHAVIOUR and not component.is_opaque:
                try:
                    _migrate(Overridden(context, rewrite, instance, source_id, component))
                except BadValueError as failure:
                    where = instance.overrides_of(source_id)[0].location()
                    raise malformed(where, f"in these overrides or their source, {failure}") from None


def _migrate(overridden: Overridden) -> None:
    context = overridden.context
    layout = context.identity.layout_of(overridden.component.document)
    if context.runs(RULE):
        _rename_paths(overridden, layout)
        if layout is AGENT:
            _translate_step_limit(overridden)
    if layout is BEHAVIOR:
        action_overrides.apply(overridden)
        for override in overridden.own:
            if override.path == inference_device.KEY and overridden.is_rewritable:
                device = inference_device.migrated(context, overridden.rewrite, override.value, override.location())
                if device != override.value:
                    overridden.rewrite.edit_override(override)["value"] = device


def _rename_paths(overridden: Overridden, layout: Layout | None) -> None:
    context, document = overridden.context, overridden.component.document
    own_renames = renames_of(context, document)
    by_path = {override.path: override for override in overridden.own}
    for override in overridden.own:
        key, dot, rest = override.path.partition(".")
        if key in own_renames:
            new_path, is_forgotten = own_renames[key] + dot + rest, key in listed_renames(context, document.script)
        elif layout and not (layout is AGENT and key == "maxStep" and owns_max_step(document.script_fields)):
            new_path = layout.path_in(context.target.release, override.path)
            is_forgotten = key in layout.by_any_name and layout[key].forgotten
        else:
            continue
        if new_path == override.path:
            continue
        if not is_forgotten:
            if overridden.is_rewritable:
                _rename(overridden, override, new_path, by_path.get(new_path))
        elif (
            layout
            and key not in own_renames
            and (values := ComponentValues(overridden.component, layout)).is_forgotten(override)
        ):
            if override.value != values.get(layout[key].name):
                overridden.report_dead(override, override.value, values.get(layout[key].name))
        elif overridden.source_is_rewritable if key in document.script_fields else overridden.is_rewritable:
            overridden.rewrite.serves.add(overridden.source)
            _rename(overridden, override, new_path, by_path.get(new_path))


def _rename(overridden: Overridden, override: Override, new_path: str, newer: Override | None) -> None:
    rewrite, old_name = overridden.rewrite, override.path.partition(".Array")[0]
    if newer is None:
        rewrite.edit_override(override)["propertyPath"] = new_path
        rewrite.changed(
            RULE, override.location(), f"Renamed an override of {old_name} to {new_path.partition('.Array')[0]}"
        )
        return
    rewrite.remove_override(override)
    rewrite.changed(RULE, override.location(), f"Removed an override of {old_name} that stood beside its successor")
    if (override.value, override.reference) != (newer.value, newer.reference):
        overridden.report_conflict(override, _shown(override), new_path, _shown(newer))


def _shown(override: Override) -> str:
    reference = override.reference
    return f"object {reference.file_id} {reference.guid}".strip() if reference else override.value or "nothing"


def _translate_step_limit(overridden: Overridden) -> None:
    old = next((override for override in overridden.own if override.path == NESTED_PATH), None)
    if old is None:
        return
    source = overridden.component.document.script_fields
    paths = ("MaxStep",) if owns_max_step(source) else ("MaxStep", "maxStep")
    new = next((override for path in paths for override in overridden.own if override.path == path), None)
    if new:
        if new.value != old.value:
            overridden.report_conflict(old, old.value, "MaxStep", new.value)
    elif not takes_nested_limit(source):
        in_effect = ComponentValues(overridden.component, AGENT).get("MaxStep")
        if in_effect != old.value:
            overridden.report_dead(old, old.value, in_effect)
    elif overridden.source_is_rewritable:
        overridden.translate(RULE, old, {"MaxStep": old.value}, f"Translated an override of {NESTED_PATH} to MaxStep")
