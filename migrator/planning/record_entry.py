"""Works out what an upgrade adds to `migrate-record.json`."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from migrator.explain import has_tag
from migrator.planning.planner import Planner
from migrator.project.context import Context
from migrator.project.record import DroppedValue, LeftFile, OldPrefab, Upgrade, text_digest
from migrator.results import FileWrite
from migrator.unity.files.listing import ASSET_SUFFIXES
from migrator.unity.text.asset import Asset

_TEXT_SUFFIXES = (".cs", ".yaml", ".yml")

T = TypeVar("T")


class _AssetChange(NamedTuple):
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
    """Returns the record's new content, or None if the upgrade changes nothing that it should know of.

    `writes` include those that a forced upgrade leaves out, because other files have been changed to fit them.
    """
    context = planner.first_context
    left = set(left_behind)
    upgrades = [_still_left(context, upgrade, left) for upgrade in context.record.upgrades]
    if not planner.writes() and upgrades == list(context.record.upgrades):
        return None
    if not upgrades or upgrades[-1].to_release != context.target.version:
        origin = context.target.origin
        upgrades.append(Upgrade(origin.name if origin else None, context.target.version))
    left -= {context.locate(file.path, file.guid) for upgrade in upgrades for file in upgrade.left_behind}
    known = {_identity(value) for upgrade in upgrades for value in upgrade.values_without_successor}
    added = planner.for_record
    added.values_without_successor.extend(value for value in _dropped(planner) if _identity(value) not in known)
    edits = [write for write in writes if write.before is not None]
    texts = [write for write in edits if write.path.lower().endswith(_TEXT_SUFFIXES)]
    assets = [_AssetChange.of(write) for write in edits if write.path.lower().endswith(ASSET_SUFFIXES)]
    last, project = upgrades[-1], context.files.project
    converted = [model for model in added.converted_models if planner.context.files.exists(model.converted)]
    upgrades[-1] = replace(
        last,
        left_behind=[*last.left_behind, *(LeftFile(path, project.guid_of(path)) for path in sorted(left))],
        values_without_successor=[*last.values_without_successor, *added.values_without_successor],
        converted_models=_merged(last.converted_models, converted, lambda model: model.converted_guid),
        academies=sorted({*last.academies, *added.academies}),
        reset_parameters=_merged(last.reset_parameters, added.reset_parameters, repr),
        old_files={write.path: text_digest(write.before or b"") for write in texts} | last.old_files,
        old_objects=last.old_objects
        | {asset.path: asset.digests | last.old_objects.get(asset.path, {}) for asset in assets},
        old_prefabs=_merged_prefabs([*last.old_prefabs, *_old_prefabs(planner, assets)]),
    )
    return replace(context.record, upgrades=upgrades).encoded()


def _still_left(context: Context, upgrade: Upgrade, left: set[str]) -> Upgrade:
    """Drops the files that this run upgrades, or that are gone or excluded now."""
    unvisited = {path for path in context.files.project.assets if not context.is_left_out(path)} - context.rewritable
    waiting = left | unvisited
    return replace(
        upgrade, left_behind=[file for file in upgrade.left_behind if context.locate(file.path, file.guid) in waiting]
    )


def _dropped(planner: Planner) -> list[DroppedValue]:
    findings = sorted(
        {finding for finding in planner.findings if has_tag(finding, "cites-old-value")},
        key=lambda finding: (finding.path, finding.line, finding.message),
    )
    return [DroppedValue(found.path, found.line, found.code, found.message, found.help) for found in findings]


def _identity(value: DroppedValue) -> Hashable:
    """An old object that stays in its file is reported by each upgrade, perhaps on another line."""
    return value.path, value.code, value.message


def _merged(earlier: Iterable[T], later: Iterable[T], key: Callable[[T], str]) -> list[T]:
    """Joins two lists. A later item takes the place of an earlier one with the same key."""
    return list({key(item): item for item in (*earlier, *later)}.values())


def _merged_prefabs(prefabs: list[OldPrefab]) -> list[OldPrefab]:
    """Joins the entries of each prefab. An object keeps the first old text that was recorded for it."""
    merged: dict[str, OldPrefab] = {}
    for prefab in prefabs:
        first = merged.get(prefab.guid or prefab.path, prefab)
        merged[prefab.guid or prefab.path] = replace(
            first,
            dead_override_paths=sorted({*first.dead_override_paths, *prefab.dead_override_paths}),
            added_objects=sorted({*first.added_objects, *prefab.added_objects}),
            changed_objects=prefab.changed_objects | first.changed_objects,
        )
    return list(merged.values())


def _old_prefabs(planner: Planner, assets: list[_AssetChange]) -> Iterator[OldPrefab]:
    project, dead_paths = planner.first_context.files.project, planner.dead_override_paths
    for asset in assets:
        if asset.path.lower().endswith(".prefab"):
            texts = {file_id: _with_plain_line_ends(text) for file_id, text in asset.changed.items()}
            dead = sorted(dead_paths.get(asset.path, ()))
            yield OldPrefab(asset.path, project.guid_of(asset.path), dead, asset.added, texts)


def _with_plain_line_ends(text: bytes) -> str:
    return text.decode(errors="surrogateescape").replace("\r\n", "\n").removesuffix("\n") + "\n"
