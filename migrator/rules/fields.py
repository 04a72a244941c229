"""The stage that migrates fields: those of each component in an asset, then the overrides of its prefab instances."""

from migrator.mlagents.components import AGENT
from migrator.planning.asset_edit import Rewrite
from migrator.planning.component_edit import Component
from migrator.project.context import Context
from migrator.rules import action_spec, inference_device, overrides
from migrator.rules.field_renames import fields as field_renames
from migrator.rules.field_renames import kept_behaviour, own_renames, step_limit
from migrator.unity.asset import Document, malformed
from migrator.unity.values import BadValueError


def migrate_fields(context: Context, rewrite: Rewrite) -> None:
    asset, identity = rewrite.asset, context.identity
    for script, offset in asset.scripted if asset.path in context.rewritable else ():
        if identity.package_class(script) or identity.is_out_of_reach(script) or context.settings.renames:
            document = asset.document_at(offset)
            try:
                _migrate_component(context, rewrite, document)
            except BadValueError as failure:
                raise malformed(document.location(), f"in this component, {failure}") from None
    overrides.apply(context, rewrite)
    kept_behaviour.keep_in_instances(context, rewrite)


def _migrate_component(context: Context, rewrite: Rewrite, document: Document) -> None:
    renames = context.runs(field_renames.RULE) and not document.is_stripped
    if renames:
        own_renames.apply(context, rewrite, document)
    if layout := context.identity.layout_of(document):
        component = Component(context, rewrite, document, layout, rewrite.edit_script_fields(document))
        if renames:
            (step_limit.apply if layout is AGENT else field_renames.apply)(component)
        action_spec.apply(component)
        inference_device.apply(component)
