"""The rule `field-renames` gives components and their overrides the fields that the target release has."""

from collections.abc import Iterator

from migrator.mlagents.components import AGENT, COMPONENTS
from migrator.planning.asset_edit import AssetEdit
from migrator.planning.component_edit import ComponentEdit, OverrideEdit
from migrator.project.context import Context
from migrator.rules.field_renames import board_sizes, fields, kept_behaviour, overrides, step_limit


def edit_component(component: ComponentEdit) -> None:
    if component.layout and (component.layout is not AGENT or step_limit.move_limit(component)):
        fields.conform(component, component.layout)


def edit_overrides(overridden: OverrideEdit) -> None:
    overrides.rename_paths(overridden)
    if overridden.layout is AGENT:
        step_limit.translate_override(overridden)


def edit_asset(context: Context, edit: AssetEdit) -> None:
    kept_behaviour.keep_in_instances(context, edit)
    board_sizes.report(context, edit)


def old_keys(_context: Context) -> Iterator[str]:
    """Yields the top-level fields whose overrides this rule may change."""
    for layout in COMPONENTS:
        for known in layout.fields:
            yield from known.names if known.inner else known.former_names
