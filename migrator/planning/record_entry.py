"""Works out what an upgrade adds to `migrate-record.json`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from migrator.explain import has_tag
from migrator.planning.planner import Planner
from migrator.project.carried_values import edited_values, values_of_old_objects
from migrator.project.context import Context
from migrator.project.example_versions import digests_of_rewritten
from migrator.project.record import DroppedValue, LeftFile, OldPrefab, Upgrade, text_digest
from migrator.results import FileWrite
from migrator.unity.files.listing import ASSET_SUFFIXES
from migrator.unity.suffixes import has_suffix
from migrator.unity.text.asset import Asset

_TEXT_SUFFIXES = (".cs", ".yaml", ".yml", ".anim", ".preset")


class _AssetChange(NamedTuple):
    """The objects that a write adds to an asset or changes in it."""

    path: str
    added: list[str]
    """The file IDs of the new objects."""
    changed: dict[str, bytes]
    """The old text of each changed object, by file ID."""

    @classmethod
    def of(cls, write: FileWrite) -> "_AssetChange":
        old, new = (
            {str(document.file_id): document.content for document in Asset(write.path, content or b"")}
            for content in (write.before, write.after)
        )
        changed = {file_id: text for file_id, text in old.items() if new.get(file_id, b"").rstrip() != text.rstrip()}
        return cls(write.path, sorted(new.keys() - old.keys()), changed)

    @property
    def digests(self) -> dict[str, str]:
        return {file_id: text_digest(text) for file_id, text in self.changed.items()}


def record_after(planner: Planner, writes: Sequence[FileWrite], left_behind: Iterable[str]) -> bytes | None:
    """Returns the new content of migrate-record.json, or None if there is nothing to record.

    `writes` include those that a forced upgrade leaves out, because other files have been changed to fit them.
    """
    context = planner.original_context
    left = set(left_behind)
    upgrades = [_with_remaining_left_files(context, upgrade, left) for upgrade in context.record.upgrades]
    edited = dict(edited_values(context))
    planner.report(*edited.values())
    if not (planner.writes() or edited or context.record.has_conflict) and upgrades == list(context.record.upgrades):
        return None
    if not upgrades or upgrades[-1].to_release != context.target.version:
        origin = context.target.origin
        upgrades.append(Upgrade(origin.name if origin else None, context.target.version))
    left -= {context.locate(file.path, file.guid) for upgrade in upgrades for file in upgrade.left_behind}
    known = {value.identity for upgrade in upgrades for value in upgrade.values_without_successor}
    planner.record_entry.values_without_successor.extend(
        value for value in _dropped_values(planner) if value.identity not in known
    )
    planner.record_entry.carried_values.extend([*values_of_old_objects(context, context.rewritable), *edited])
    upgrades[-1] = upgrades[-1].joined(_entry_for_this_run(planner, writes, left))
    return replace(context.record, upgrades=upgrades).encoded()


def _entry_for_this_run(planner: Planner, writes: Sequence[FileWrite], left: set[str]) -> Upgrade:
    added, project = planner.record_entry, planner.original_context.files.project
    edits = [write for write in writes if write.before is not None]
    texts = [write for write in edits if has_suffix(write.path, *_TEXT_SUFFIXES)]
    assets = [_AssetChange.of(write) for write in edits if has_suffix(write.path, *ASSET_SUFFIXES)]
    return replace(
        added,
        left_behind=[LeftFile(path, project.guid_of(path)) for path in sorted(left)],
        converted_models=[model for model in added.converted_models if planner.context.files.exists(model.converted)],
        old_files={write.path: text_digest(write.before or b"") for write in texts},
        old_objects={asset.path: asset.digests for asset in assets},
        old_prefabs=list(_old_prefabs(planner, assets)),
        example_digests=list(digests_of_rewritten(planner.original_context, planner.context.files, added)),
    )


def _with_remaining_left_files(context: Context, upgrade: Upgrade, left: set[str]) -> Upgrade:
    """Returns the upgrade without those `left_behind` files that this run upgrades, or that are gone or excluded."""
    unvisited = {path for path in context.files.project.assets if not context.is_left_out(path)} - context.rewritable
    waiting = left | unvisited
    return replace(
        upgrade, left_behind=[file for file in upgrade.left_behind if context.locate(file.path, file.guid) in waiting]
    )


def _dropped_values(planner: Planner) -> list[DroppedValue]:
    findings = sorted(
        {finding for finding in planner.findings if has_tag(finding, "cites-old-value")},
        key=lambda finding: (finding.path, finding.line, finding.message),
    )
    return [DroppedValue(found.path, found.line, found.code, found.message, found.help) for found in findings]


def _old_prefabs(planner: Planner, assets: list[_AssetChange]) -> Iterator[OldPrefab]:
    project, dead_paths = planner.original_context.files.project, planner.dead_override_paths
    for asset in assets:
        if has_suffix(asset.path, ".prefab"):
            texts = {file_id: _decoded_with_lf(text) for file_id, text in asset.changed.items()}
            dead = sorted(dead_paths.get(asset.path, ()))
            yield OldPrefab(asset.path, project.guid_of(asset.path), dead, asset.added, texts)


def _decoded_with_lf(text: bytes) -> str:
    return text.decode(errors="surrogateescape").replace("\r\n", "\n").removesuffix("\n") + "\n"
