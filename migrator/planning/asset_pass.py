"""Hands one asset, its components and its overrides to a group of rules."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from migrator.planning.asset_edit import AssetEdit
from migrator.planning.component_edit import ComponentEdit, OverrideEdit
from migrator.planning.rule import Rule
from migrator.project.context import Context
from migrator.results import Change
from migrator.unity.asset import MONO_BEHAVIOUR, Document, bad_values_at
from migrator.unity.draft import SharedEdit
from migrator.unity.instances import PLACEMENT_KEYS, overridden_keys

_MOST_OUTCOMES = 4096


class _Outcome(NamedTuple):
    """This is what the rules did to one component, and so would do to an equal one."""

    new_fields: SharedEdit | None
    changes: list[tuple[int, str, str]]
    """Each is its line counted from the component's header, its rule and its message."""
    dead_override_paths: set[str]

    def repeat(self, edit: AssetEdit, document: Document) -> None:
        edit.dead_override_paths |= self.dead_override_paths
        if self.new_fields:
            edit.take_edit(document, self.new_fields)
        if self.changes:
            path, header = edit.asset.path, document.line
            edit.changes += [Change(path, header + line, rule, message) for line, rule, message in self.changes]


class AssetPass:
    """The rules of one pass see every file as the pass before left it, and share the edits to the asset in hand."""

    def __init__(self, context: Context, rules: Sequence[Rule]) -> None:
        self._component_rules = [((rule.name,), rule.component) for rule in rules if rule.component]
        self._override_rules = [((rule.name,), rule.overrides) for rule in rules if rule.overrides]
        self._override_keys = {key for rule in rules for key in rule.override_keys(context)}
        self._outcomes: dict[tuple[str, int, bool], _Outcome] = {}
        self._asset_rules: dict[Callable[[Context, AssetEdit], None], tuple[str, ...]] = {}
        for rule in rules:
            if rule.asset:
                self._asset_rules[rule.asset] = (*self._asset_rules.get(rule.asset, ()), rule.name)

    def __call__(self, context: Context, edit: AssetEdit) -> None:
        if self._component_rules and edit.asset.path in context.rewritable:
            self._edit_components(context, edit)
        if self._override_keys and (keys := self._keys_to_edit(edit)):
            self._edit_overrides(context, edit, keys)
        for function, names in self._asset_rules.items():
            edit.rules = names
            function(context, edit)

    def _keys_to_edit(self, edit: AssetEdit) -> set[str]:
        """A script's own field may have the name of a placement, which the search does not show."""
        return (overridden_keys(edit.asset) | PLACEMENT_KEYS) & self._override_keys

    def _edit_components(self, context: Context, edit: AssetEdit) -> None:
        asset, script_types = edit.asset, context.script_types
        for script, offset in asset.scripted:
            may_matter = script_types.package_class(script) or script_types.is_missing_script(script)
            if not (may_matter or context.settings.renames) or (document := asset.document_at(offset)).is_stripped:
                continue
            if not (layout := script_types.layout_of_script(script) or script_types.layout_of(document)):
                self._edit_component(ComponentEdit(context, edit, document, None))
            elif outcome := self._outcomes.get(key := _outcome_key(document)):
                outcome.repeat(edit, document)
            elif outcome := self._edit_and_record(ComponentEdit(context, edit, document, layout)):
                self._outcomes[key] = outcome

    def _edit_component(self, component: ComponentEdit) -> None:
        with bad_values_at(component.document.location, "this component"):
            for names, function in self._component_rules:
                component.edit.rules = names
                function(component)

    def _edit_and_record(self, component: ComponentEdit) -> _Outcome | None:
        """Edits the component, and returns the outcome if that is to be repeated."""
        edit, document = component.edit, component.document
        change_count, finding_count, earlier_paths = len(edit.changes), len(edit.findings), edit.dead_override_paths
        edit.dead_override_paths = own_paths = set[str]()
        self._edit_component(component)
        edit.dead_override_paths = earlier_paths | own_paths
        changes = edit.changes[change_count:]
        # After an earlier pass, a change's line is that of the file on disk, which this text does not tell.
        is_particular = component.depends_on_place or (changes and edit.asset.as_read)
        if is_particular or len(edit.findings) > finding_count or len(self._outcomes) >= _MOST_OUTCOMES:
            return None
        described = [(change.line - document.line, change.rule, change.message) for change in changes]
        return _Outcome(edit.share_edit(document), described, own_paths)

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


def _outcome_key(document: Document) -> tuple[str, int, bool]:
    """Returns the script's fields as written, the line of the component on which they start, and if it is on disk."""
    text, start = document.text, document.script_start
    return text[start:], text.count("\n", 0, start), document.asset.as_read is None
