"""Runs a group of rules on one asset: first on its components, then on its overrides, then on the whole file."""

from collections.abc import Callable, Sequence

from migrator.planning.asset_edit import AssetEdit
from migrator.planning.component_edit import ComponentEdit, OverrideEdit
from migrator.planning.rule import Rule
from migrator.project.context import Context
from migrator.unity.prefabs.instances import overridden_keys
from migrator.unity.text.asset import MONO_BEHAVIOUR, bad_values_at


class AssetPass:
    """A group of rules that edit each asset together.

    They share one `AssetEdit` for the current asset, and see all other files as the previous pass left them.
    """

    def __init__(self, context: Context, rules: Sequence[Rule]) -> None:
        self._component_rules = [((rule.name,), rule.component) for rule in rules if rule.component]
        self._override_rules = [((rule.name,), rule.overrides) for rule in rules if rule.overrides]
        self._override_keys = {key for rule in rules for key in rule.override_keys(context)}
        self._asset_rules: dict[Callable[[Context, AssetEdit], None], tuple[str, ...]] = {}
        for rule in rules:
            if rule.asset:
                self._asset_rules[rule.asset] = (*self._asset_rules.get(rule.asset, ()), rule.name)

    def __call__(self, context: Context, edit: AssetEdit) -> None:
        if self._component_rules and edit.asset.path in context.rewritable:
            self._edit_components(context, edit)
        if self._override_keys and (keys := overridden_keys(edit.asset) & self._override_keys):
            self._edit_overrides(context, edit, keys)
        for function, names in self._asset_rules.items():
            edit.rules = names
            function(context, edit)

    def _edit_components(self, context: Context, edit: AssetEdit) -> None:
        asset, script_types = edit.asset, context.script_types
        for script, offset in asset.scripted:
            may_matter = script_types.package_class(script) or script_types.is_missing_script(script)
            if not may_matter or (document := asset.document_at(offset)).is_stripped:
                continue
            component = ComponentEdit(context, edit, document, script_types.layout_of(document))
            with bad_values_at(document.location, "this component"):
                for names, function in self._component_rules:
                    edit.rules = names
                    function(component)

    def _edit_overrides(self, context: Context, edit: AssetEdit, keys: set[str]) -> None:
        for instance in edit.prefab.instances:
            for source_id in instance.targets_of(keys):
                component = edit.prefab.find_in(instance, source_id)
                if not component or component.document.class_id != MONO_BEHAVIOUR or component.is_opaque:
                    continue
                with bad_values_at(instance.overrides_of(source_id)[0].location, "these overrides or their source"):
                    overridden = OverrideEdit(context, edit, instance, source_id, component)
                    for names, function in self._override_rules:
                        edit.rules = names
                        function(overridden)
