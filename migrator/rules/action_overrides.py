"""Overrides of the old action fields stop working once their source has an action spec, so they are translated."""

from itertools import groupby

from migrator.mlagents.agent_shape import Actions
from migrator.mlagents.components import BEHAVIOR
from migrator.mlagents.hooks import SPEC, actions_of, has_spec, old_actions, old_fields, spec_actions, spec_fields
from migrator.mlagents.values import ComponentValues
from migrator.rules.action_spec import BRAIN, OLD_PATHS, RULE
from migrator.rules.overridden import Overridden
from migrator.unity.instances import Override, apply_override
from migrator.unity.values import Block, Reference, as_block, editable_copy

_SPEC_PATH = f"{BRAIN}.{SPEC}"
_CONTINUOUS, _BRANCHES = f"{_SPEC_PATH}.m_NumContinuousActions", f"{_SPEC_PATH}.BranchSizes"

Paths = dict[str, str]


def apply(overridden: Overridden) -> None:
    old = [override for override in overridden.own if BEHAVIOR.latest_path(override.path).startswith(OLD_PATHS)]
    if not old or not overridden.context.runs(RULE) or not overridden.context.target.release.since("1.7"):
        return
    values = ComponentValues(overridden.component, BEHAVIOR)
    levels = [
        {BEHAVIOR.latest_path(override.path): override.value for _, override in level}
        for _, level in groupby(values.overrides, key=lambda pair: pair[0])
    ]
    if has_spec(as_block(overridden.component.document.script_fields.get(BRAIN))):
        _report_if_ignored(overridden, old[0], levels[-1], spec_actions(values.fields[BRAIN]))
    elif overridden.source_is_rewritable:
        _translate(overridden, old[0], values.with_overrides(())[BRAIN], levels)


def _translate(overridden: Overridden, first: Override, brain: Block, levels: list[Paths]) -> None:
    """Replays each file's overrides from the source outwards, as each of those files is translated in this run."""
    spec = meant = actions_of(brain)
    added: Paths = {}
    for level in levels:
        old, new = _within(level, OLD_PATHS), _within(level, (_SPEC_PATH,))
        brain = _applied(brain, old)
        meant = old_actions(brain)
        added = (
            {path: value for path, value in _translation(spec, meant, old).items() if path not in new} if old else {}
        )
        if _spec_after(spec, added | new) != meant:
            added = {}
        spec = _spec_after(spec, added | new)
    overridden.translate(RULE, first, added, "Translated an override of the old action fields to m_ActionSpec")
    if spec != meant:
        overridden.report_conflict(first, _described(meant), _SPEC_PATH, _described(spec))


def _translation(inherited: Actions, meant: Actions, old: Paths) -> Paths:
    """What differs from the inherited spec, and what the old overrides pinned even though it does not."""
    pinned = {path.partition(".Array")[2] for path in old}
    paths = {}
    if meant.continuous != inherited.continuous or (meant.continuous and ".data[0]" in pinned):
        paths[_CONTINUOUS] = str(meant.continuous)
    if len(meant.branches) != len(inherited.branches) or (meant.branches and ".size" in pinned):
        paths[f"{_BRANCHES}.Array.size"] = str(len(meant.branches))
    for index, size in enumerate(meant.branches):
        if inherited.branches[index : index + 1] != (size,) or f".data[{index}]" in pinned:
            paths[f"{_BRANCHES}.Array.data[{index}]"] = str(size)
    return paths


def _report_if_ignored(overridden: Overridden, first: Override, level: Paths, spec: Actions) -> None:
    """Unity itself keeps overrides of the old fields in step with the spec; those are no fault."""
    in_step = old_fields(spec)
    meant = old_actions(_applied(in_step, _within(level, OLD_PATHS)))
    if meant == old_actions(in_step):
        return
    if _within(level, (_SPEC_PATH,)):
        overridden.report_conflict(first, _described(meant), _SPEC_PATH, _described(spec))
    else:
        overridden.report_dead(first, _described(meant), _described(spec))


def _within(paths: Paths, prefixes: tuple[str, ...]) -> Paths:
    return {path: value for path, value in paths.items() if path.startswith(prefixes)}


def _applied(brain: Block, paths: Paths) -> Block:
    result: Block = editable_copy(brain)
    for path in sorted(paths, key=lambda path: not path.endswith(".size")):
        apply_override(result, path.removeprefix(f"{BRAIN}."), paths[path], Reference())
    return result


def _spec_after(spec: Actions, paths: Paths) -> Actions:
    return spec_actions(_applied(Block({SPEC: spec_fields(spec)}), paths))


def _described(actions: Actions) -> str:
    parts = [f"{actions.continuous} continuous actions"] if actions.continuous else []
    parts += [f"branches {list(actions.branches)}"] if actions.branches else []
    return " and ".join(parts) or "no actions"
