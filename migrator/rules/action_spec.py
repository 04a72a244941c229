"""The rule `action-spec` writes `m_ActionSpec`, which replaced the old action size and space type in ML-Agents 1.7.

1.8 and 1.9 never derive the spec from the old fields, so an agent that is first opened there loses its actions.
"""

from itertools import groupby

from migrator.mlagents.agent_shape import Actions
from migrator.mlagents.components import BEHAVIOR, BRAIN_PARAMETERS
from migrator.mlagents.on_deserialize import (
    BRAIN,
    SIZES,
    SPACE,
    SPEC,
    SPEC_FLAG,
    actions_of,
    has_spec,
    old_actions,
    old_fields,
    spec_actions,
    spec_fields,
)
from migrator.planning.component_edit import ComponentEdit, OverrideEdit
from migrator.project.components import latest_fields
from migrator.project.context import Context
from migrator.unity.prefabs.instances import Override, apply_override
from migrator.unity.text.values import Block, Reference, as_block, editable_copy
from migrator.wording import actions_text

OLD_PATHS = (f"{BRAIN}.{SIZES}", f"{BRAIN}.{SPACE}")


def edit_component(component: ComponentEdit) -> None:
    if component.layout is not BEHAVIOR or BRAIN not in component.fields:
        return
    brain = component.fields[BRAIN] = as_block(component.fields[BRAIN])
    if not has_spec(brain):
        _set_field(component, SPEC, spec_fields(old_actions(brain)))
        component.edit.dead_override_paths.update(OLD_PATHS)
        component.describe_change("Wrote m_ActionSpec from the old action size and space type", BRAIN, SIZES)
    elif brain.get(SPEC_FLAG) != "1":
        component.describe_change("Marked the existing m_ActionSpec as upgraded", BRAIN, SPEC)
    _set_field(component, SPEC_FLAG, "1")


def _set_field(component: ComponentEdit, key: str, value: object) -> None:
    brain = component.fields[BRAIN]
    if key in brain:
        brain[key] = value
    else:
        component.insert(brain, BRAIN_PARAMETERS, BRAIN_PARAMETERS[key], value)


_SPEC_PATH = f"{BRAIN}.{SPEC}"
_CONTINUOUS, _BRANCHES = f"{_SPEC_PATH}.m_NumContinuousActions", f"{_SPEC_PATH}.BranchSizes"

Paths = dict[str, str]
"""The values of overrides, by property path."""


def override_keys(_context: Context) -> list[str]:
    return [BRAIN]


def edit_overrides(overridden: OverrideEdit) -> None:
    if overridden.layout is not BEHAVIOR:
        return
    old = [override for override in overridden.own if BEHAVIOR.latest_path(override.path).startswith(OLD_PATHS)]
    if not old:
        return
    values = overridden.values(BEHAVIOR)
    by_file = [
        {BEHAVIOR.latest_path(override.path): override.value for _, override in in_file}
        for _, in_file in groupby(values.overrides, key=lambda pair: pair[0])
    ]
    if has_spec(as_block(overridden.component.document.script_fields.get(BRAIN))):
        _report_if_ignored(overridden, old[0], by_file[-1], spec_actions(values.fields[BRAIN]))
    elif overridden.source_is_rewritable:
        brain = latest_fields(overridden.component.document.script_fields, BEHAVIOR)[BRAIN]
        _translate(overridden, old[0], brain, by_file)


def _translate(overridden: OverrideEdit, first: Override, brain: Block, by_file: list[Paths]) -> None:
    """Adds overrides of the spec that mean what the outermost file's overrides of the old fields meant.

    Each file's overrides are replayed from the source outwards, because this run translates those files too.
    """
    spec = intended = actions_of(brain)
    added: Paths = {}
    for in_file in by_file:
        old, new = _paths_under(in_file, OLD_PATHS), _paths_under(in_file, (_SPEC_PATH,))
        brain = _with_overrides(brain, old)
        intended = old_actions(brain)
        added = {}
        if old:
            added = {path: value for path, value in _translation(spec, intended, old).items() if path not in new}
        if _spec_after(spec, added | new) != intended:
            added = {}
        spec = _spec_after(spec, added | new)
    overridden.translate(first, added, "Translated an override of the old action fields to m_ActionSpec")
    if spec != intended:
        overridden.report_conflict(first, _actions_text(intended), _SPEC_PATH, _actions_text(spec))


def _translation(inherited: Actions, intended: Actions, old: Paths) -> Paths:
    """Returns the spec's overrides: whatever differs from the inherited spec, or was overridden in the old fields."""
    overridden_steps = {path.partition(".Array")[2] for path in old}
    paths = {}
    if intended.continuous != inherited.continuous or (intended.continuous and ".data[0]" in overridden_steps):
        paths[_CONTINUOUS] = str(intended.continuous)
    if len(intended.branches) != len(inherited.branches) or (intended.branches and ".size" in overridden_steps):
        paths[f"{_BRANCHES}.Array.size"] = str(len(intended.branches))
    for index, size in enumerate(intended.branches):
        if inherited.branches[index : index + 1] != (size,) or f".data[{index}]" in overridden_steps:
            paths[f"{_BRANCHES}.Array.data[{index}]"] = str(size)
    return paths


def _report_if_ignored(overridden: OverrideEdit, first: Override, in_file: Paths, spec: Actions) -> None:
    """Reports overrides of the old fields that say something else than the spec, which ML-Agents uses instead.

    Those that agree with it are no fault, since Unity itself mirrors the spec in the old fields.
    """
    mirrored = old_fields(spec)
    intended = old_actions(_with_overrides(mirrored, _paths_under(in_file, OLD_PATHS)))
    if intended == old_actions(mirrored):
        return
    if _paths_under(in_file, (_SPEC_PATH,)):
        overridden.report_conflict(first, _actions_text(intended), _SPEC_PATH, _actions_text(spec))
    else:
        overridden.report_dead(first, _actions_text(intended), _actions_text(spec))


def _paths_under(paths: Paths, prefixes: tuple[str, ...]) -> Paths:
    return {path: value for path, value in paths.items() if path.startswith(prefixes)}


def _with_overrides(brain: Block, paths: Paths) -> Block:
    result: Block = editable_copy(brain)
    for path in sorted(paths, key=lambda path: not path.endswith(".size")):
        apply_override(result, path.removeprefix(f"{BRAIN}."), paths[path], Reference())
    return result


def _spec_after(spec: Actions, paths: Paths) -> Actions:
    return spec_actions(_with_overrides(Block({SPEC: spec_fields(spec)}), paths))


def _actions_text(actions: Actions) -> str:
    return actions_text(actions.continuous, actions.branches)
