"""Upgrades or reports late assets: the prefabs and scenes that missed an upgrade.

They come from an older branch, or `--force` left them out. An old override can only be translated against its prefab as
that was before the upgrade. So the prefabs are restored from migrate-record.json in a trial plan, the rules run on
that, and only the results for the late assets are kept.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace

from migrator.planning.find_late_assets import is_still_old, late_assets
from migrator.planning.planner import Planner
from migrator.project.context import Context
from migrator.project.late_files import needs_upgrade
from migrator.project.record import OldPrefab, Upgrade
from migrator.unity.text.asset import Asset, AssetError

Replay = Callable[[Planner, Context], None]
"""Runs the rules that edit assets."""


def catch_up(planner: Planner, replay: Replay) -> None:
    """Plans for each late asset the edits that the upgrade it missed would have made."""
    context = planner.original_context
    handled = set[str]()
    for number in _upgrades_in_effect(context):
        late = late_assets(context, context.record.upgrades[number], context.rewritable - handled)
        for paths, trial in _trial_plans(planner, number, late, replay):
            planner.adopt(trial, paths)
        handled |= late


def report_late_files(planner: Planner, replay: Replay) -> set[str]:
    """Reports the files that missed an upgrade, and returns their paths. It is for runs that are not upgrades."""
    context, waiting = planner.original_context, set[str]()
    for number in _upgrades_in_effect(context):
        upgrade = context.record.upgrades[number]
        left = {path for path, missed in context.left_behind.items() if upgrade in missed}
        left = set(filter(context.selection.checks, left))
        late = late_assets(context, upgrade, set(filter(planner.may_write, context.selection.checked)) - waiting)
        trials = _trial_plans(planner, number, late, replay)
        changed = {path for paths, trial in trials for path in paths if path in trial.context.files.planned}
        for path in sorted((left | changed) - waiting):
            planner.report(needs_upgrade(context, path, upgrade, was_left=path in left))
        waiting |= left | changed
    return waiting


def _upgrades_in_effect(context: Context) -> list[int]:
    """Returns the indexes of the recorded upgrades, except those to a release that is newer than the target."""
    upgrades = enumerate(context.record.upgrades)
    return [number for number, upgrade in upgrades if not context.target.release < upgrade.target]


def _trial_plans(planner: Planner, number: int, late: set[str], replay: Replay) -> Iterator[tuple[set[str], Planner]]:
    """Yields the late assets in groups, prefabs before their instances, each with a trial plan that upgrades it."""
    context = planner.original_context
    upgrades, project, waiting = context.record.upgrades[number:], context.files.project, set(late)
    recorded = defaultdict[str | None, list[OldPrefab]](list)
    for prefab in (prefab for upgrade in reversed(upgrades) for prefab in upgrade.old_prefabs):
        recorded[context.locate(prefab.path, prefab.guid)].append(prefab)
    while waiting:
        group = (waiting - project.dependents(waiting, waiting)) or waiting  # Assets may refer to each other.
        sources = project.reached_from(guid for path in group for guid in project.guids_in(path)) - group
        contents = ((path, _old_content(context, upgrades[0], path, recorded[path], path in late)) for path in sources)
        old = {path: content for path, content in contents if content}
        target = context.target._replace(origin=upgrades[0].origin, origin_is_stated=False)
        trial_context = replace(context, target=target, rewritable=frozenset(group | old.keys()), is_upgrade=True)
        trial = planner.branch(trial_context, old)
        replay(trial, trial_context)
        yield group, trial
        waiting = waiting - group


def _old_content(
    context: Context, upgrade: Upgrade, path: str, recorded: list[OldPrefab], is_late: bool
) -> bytes | None:
    """Returns a prefab's content from before the upgrade, or None if the trial plan can use it as it is.

    `recorded` is what this upgrade and the later ones have recorded of the prefab, the latest first.
    """
    if not recorded and not is_late:
        return None
    try:
        asset = context.files.asset(path)
        still_old = {document.file_id for document in asset if is_late and is_still_old(context, upgrade, document)}
    except AssetError:  # An unreadable file is reported elsewhere.
        return None
    for prefab in recorded:
        asset = Asset(path, b"".join(_restored_prefab(asset, prefab, still_old)))
    return asset.content


def _restored_prefab(asset: Asset, prefab: OldPrefab, still_old: set[int]) -> Iterator[bytes]:
    """Yields the pieces of a prefab's old text: changed objects in their old form, and no added objects."""
    added = set(prefab.added_objects)
    yield asset.content[: min(asset.starts.values())]
    for document in asset:
        old = prefab.changed_objects.get(str(document.file_id), "").encode(errors="surrogateescape")
        # An object that is still wholly in its old form is kept, since it may have been edited on its branch.
        if old and not (document.file_id in still_old and _field_names(old) <= _field_names(document.content)):
            yield old
        elif str(document.file_id) not in added:
            yield document.content


def _field_names(text: bytes) -> set[bytes]:
    """Returns the names of an object's fields, and the paths of its overrides."""
    return set(re.findall(rb"(?m)^ +(propertyPath: \S+|\w+:)", text))
