"""The stage that migrates fields: those of each component in an asset, then the overrides of its prefab instances."""

from migrator.mlagents.components import AGENT
from migrator.planning.asset_edit import AssetEdit
from migrator.planning.component_edit import ComponentEdit
from migrator.project.context import Context
from migrator.rules import action_spec, inference_device, overrides
from migrator.rules.field_renames import fields as field_renames
from migrator.rules.field_renames import kept_behaviour, own_renames, step_limit
from migrator.unity.asset import Document, malformed
from migrator.unity.values import BadValueError


def migrate_fields(context: Context, edit: AssetEdit) -> None:
    asset, script_types = edit.asset, context.script_types
    for script, offset in asset.scripted if asset.path in context.rewritable else ():
        if script_types.package_class(script) or script_types.is_missing_script(script) or context.settings.renames:
            document = asset.document_at(offset)
            try:
                _migrate_component(context, edit, document)
            except BadValueError as failure:
                raise malformed(document.location(), f"in this component, {failure}") from None
    overrides.apply(context, edit)
    kept_behaviour.keep_in_instances(context, edit)


def _migrate_component(context: Context, edit: AssetEdit, document: Document) -> None:
    renames = context.runs(field_renames.RULE) and not document.is_stripped
    if renames:
        own_renames.apply(context, edit, document)
    if layout := context.script_types.layout_of(document):
        component = ComponentEdit(context, edit, document, layout, edit.script_fields_of(document))
        if renames:
            (step_limit.apply if layout is AGENT else field_renames.apply)(component)
        action_spec.apply(component)
        inference_device.apply(component)
