"""Decides whether an upgrade can be written whole, and what `--force` has to leave out of it."""

import os
from collections.abc import Iterable
from dataclasses import replace

from migrator.findings import Finding, Location, error
from migrator.planning.blocked_prefabs import Blocker
from migrator.planning.planner import Planner
from migrator.planning.record_entry import record_after
from migrator.project.manifest import MANIFEST
from migrator.project.record import RECORD_FILE
from migrator.project.relevance import could_hold_agents
from migrator.results import FileWrite
from migrator.wording import counted, listed
from migrator.writing.obstacles import write_obstacles

_ESSENTIAL = (MANIFEST, RECORD_FILE)
"""An upgrade that cannot write one of these files stops, even with --force."""
_MOST_NAMED = 3


def block_on_assets(planner: Planner, blockers: Iterable[Blocker]) -> None:
    """Blocks the upgrade for each asset or folder that cannot be upgraded and may hold values that would be lost."""
    context = planner.original_context
    unlisted = context.files.project.listing.unreadable_folders
    reasons = {found.path: found for found in unlisted if not context.is_left_out(found.path)}
    for path, failure in planner.failed.items():
        if not context.is_left_out(path) and could_hold_agents(context, path):
            reasons[path] = failure
    for blocker in blockers:
        message = f"The upgrade would lose values: {blocker.cause}"
        own = error("held-back", Location(blocker.path), message, f"{blocker.help}, then run again.")
        reasons.setdefault(blocker.path, planner.failed.get(blocker.path, own))
    for reason in reasons.values():
        help = _force_text_help(planner) if reason.code == "binary-asset" else reason.help
        planner.block(replace(reason, severity="error", help=help))


def _force_text_help(planner: Planner) -> str:
    """Returns the advice for an asset that is saved in binary form.

    Switching to Force Text makes Unity save every asset again, which is only safe with the old package installed.
    """
    context, setting = planner.original_context, "set Project Settings > Editor > Asset Serialization to Force Text"
    if context.options.force or context.record.upgrades:
        return f"In a copy of the project from before the upgrade, {setting}. Copy the file from there, then run again."
    return f"Open the project in the editor that it has now, and {setting}. Then run again."


def finish_upgrade(planner: Planner) -> bool:
    """Adds the record to the plan, once all rules have run. Returns True if the upgrade must not be written."""
    context = planner.original_context
    root, outer_folders = context.files.project.root, context.selection.outer_folders
    block_on_assets(planner, ())  # A later rule may have failed to edit an asset.
    writes = planner.writes()
    unwritable = write_obstacles(root, writes, outer_folders)
    planner.block(*unwritable.values())
    left = [obstacle.path for obstacle in planner.obstacles]
    if context.options.force:
        left += (path for path in planner.leave_out([*unwritable, *planner.failed]) if not path.endswith(".meta"))
    record = record_after(planner, writes, left)
    if record is not None and record != context.record.content:
        planner.block(*write_obstacles(root, [FileWrite(RECORD_FILE, None, record)], outer_folders).values())
        if context.record.content is None:
            planner.add_file(RECORD_FILE, record, message=None)
        else:
            planner.edit_file(RECORD_FILE, record)
    stopping = [found for found in planner.obstacles if not context.options.force or found.path in _ESSENTIAL]
    if stopping:
        planner.block(_upgrade_stopped(stopping, has_manifest=os.path.lexists(root / MANIFEST)))
    return bool(stopping)


def _upgrade_stopped(obstacles: list[Finding], has_manifest: bool) -> Finding:
    paths = sorted({obstacle.path for obstacle in obstacles})
    message = (
        f"The upgrade cannot be made whole, so it changes no file. {counted(len(paths), 'file')} "
        f"{'stands' if len(paths) == 1 else 'stand'} in its way: {listed(paths, _MOST_NAMED)}."
    )
    errors = f"error on {paths[0]}" if len(paths) == 1 else f"errors on the {len(paths):,} files in the way"
    help = f"Follow the help of the {errors}, then run the upgrade again."
    if not set(paths) & set(_ESSENTIAL):
        help += f" To upgrade the rest now and {'that file' if len(paths) == 1 else 'those'} later, add --force."
    return error("package-held-back", Location(MANIFEST if has_manifest else paths[0]), message, help)
