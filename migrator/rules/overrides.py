"""Makes the same changes in the overrides of variants, nested prefabs and scenes as in the components themselves."""

from migrator.mlagents.components import AGENT, BEHAVIOR, COMPONENTS
from migrator.mlagents.on_deserialize import takes_nested_limit
from migrator.planning.asset_edit import AssetEdit
from migrator.planning.component_edit import OverrideEdit
from migrator.project.components import ComponentValues
from migrator.project.context import Context
from migrator.rules import action_spec, inference_device
from migrator.rules.action_spec import BRAIN
from migrator.rules.field_renames import overrides as override_renames
from migrator.rules.field_renames.fields import RULE
from migrator.rules.field_renames.step_limit import NESTED_PATH, shadows_limit
from migrator.unity.asset import MONO_BEHAVIOUR, malformed
from migrator.unity.instances import overridden_keys
from migrator.unity.values import BadValueError

_OLD_NAMES = {name for layout in COMPONENTS for known in layout.fields for name in known.former_names}
_PACKAGE_KEYS = {*_OLD_NAMES, BRAIN, "agentParameters", inference_device.KEY}
"""The top-level keys of the overrides that a rule may change."""


def apply(context: Context, edit: AssetEdit) -> None:
    listed = (old for renames in context.settings.renames.values() for old in renames)
    keys = overridden_keys(edit.asset) & {*_PACKAGE_KEYS, *context.script_types.scripts.former_names, *listed}
    for instance in edit.prefab.instances if keys else ():
        for source_id in instance.targets_of(keys):
            component = edit.prefab.find_in(instance, source_id)
            if component and component.document.class_id == MONO_BEHAVIOUR and not component.is_opaque:
                try:
                    _migrate(OverrideEdit(context, edit, instance, source_id, component))
                except BadValueError as failure:
                    where = instance.overrides_of(source_id)[0].location()
                    raise malformed(where, f"in these overrides or their source, {failure}") from None


def _migrate(overridden: OverrideEdit) -> None:
    context = overridden.context
    layout = context.script_types.layout_of(overridden.component.document)
    if context.runs(RULE):
        override_renames.apply(overridden, layout)
        if layout is AGENT and not shadows_limit(context, overridden.component.document):
            _translate_step_limit(overridden)
    if layout is BEHAVIOR:
        action_spec.apply_to_overrides(overridden)
        _migrate_device(overridden)


def _migrate_device(overridden: OverrideEdit) -> None:
    context, edit = overridden.context, overridden.edit
    for override in overridden.own:
        if override.path == inference_device.KEY and overridden.is_rewritable:
            device = inference_device.migrated(context, edit, override.value, override.location())
            if device != override.value:
                edit.entry_of(override)["value"] = device


def _translate_step_limit(overridden: OverrideEdit) -> None:
    old = next((override for override in overridden.own if override.path == NESTED_PATH), None)
    if old is None:
        return
    source = overridden.component.document.script_fields
    paths = ("MaxStep",) if override_renames.is_users_field(overridden, AGENT, "maxStep") else ("MaxStep", "maxStep")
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
