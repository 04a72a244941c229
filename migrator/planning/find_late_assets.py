"""Recognises the prefabs and scenes that may have missed an upgrade."""

from collections.abc import Collection, Iterator

from migrator.mlagents.components import AGENT, COUNTING_GRID, EXTENSIONS_GRID
from migrator.mlagents.layouts import Layout, is_in, name_in
from migrator.mlagents.on_deserialize import SPEC
from migrator.mlagents.releases import Release
from migrator.project.context import Context
from migrator.project.late_files import missed_upgrade
from migrator.project.record import OldPrefab, Upgrade, text_digest
from migrator.unity.prefabs.hierarchy import LoadedPrefab
from migrator.unity.prefabs.instances import PrefabInstance, overridden_keys
from migrator.unity.text.asset import PREFAB_INSTANCE, Asset, AssetError, Document, loosely
from migrator.unity.text.search import Search
from migrator.unity.text.values import Block

_CONTROLLED_BRAINS = Search(b"rainsToControl", rb":\s+- |\.Array\.data")


def late_assets(context: Context, upgrade: Upgrade, candidates: Collection[str]) -> set[str]:
    """Returns the assets that show a sign of having missed the upgrade. The rules may still find nothing to do."""
    project = context.files.project
    late = {
        path
        for path in candidates
        if missed_upgrade(context, upgrade, path) or _has_old_objects(context, upgrade, path)
    }
    recorded = {path: old for old in upgrade.old_prefabs if (path := context.locate(old.path, old.guid))}
    # Whatever uses a late prefab is late too. If the upgrade recorded that prefab, only old overrides are a sign.
    late |= project.dependents(late - recorded.keys(), candidates)
    return late | {path for path in candidates if _has_old_overrides(context, upgrade, path, recorded, late)}


def is_still_old(context: Context, upgrade: Upgrade, document: Document) -> bool:
    """Tells whether a component or prefab instance still has fields or overrides from before the upgrade."""
    if document.class_id == PREFAB_INSTANCE:
        return any(
            loosely(override.path).startswith(upgrade.dead_paths) for override in PrefabInstance(document).overrides
        )
    return _has_old_fields(document, context.script_types.layout_of(document), upgrade.target)


def _has_old_objects(context: Context, upgrade: Upgrade, path: str) -> bool:
    types = context.script_types
    try:
        asset = context.files.asset(path)
        digests = upgrade.old_objects.get(path, {})
        recorded = ((asset.get(int(file_id)), digest) for file_id, digest in digests.items())
        if any(document and text_digest(document.content) == digest for document, digest in recorded):
            return True
        # An Academy that hands brains to the trainer decides their agents' Behavior Type, without any override.
        if not digests and _CONTROLLED_BRAINS.search(asset.content):
            return True
        documents = map(asset.document_at, types.offsets_of_package_components(asset))
        return any(_has_old_fields(document, types.layout_of(document), upgrade.target) for document in documents)
    except AssetError:
        return False


def _has_old_fields(component: Document, layout: Layout | None, release: Release) -> bool:
    if layout is None:
        return False
    if layout in (EXTENSIONS_GRID, COUNTING_GRID) and release.since("2.0"):
        return True
    parameters = component.script_fields.get("agentParameters")
    if layout is AGENT and isinstance(parameters, Block) and parameters.keys() - {"maxStep"}:
        return True
    return _has_missing_or_old_field(component.script_fields, layout, release)


def _has_missing_or_old_field(block: Block, layout: Layout, release: Release) -> bool:
    """Tells whether one of the release's fields is missing from the block, or is there under an earlier name."""
    for known in (known for known in layout.fields if is_in(known, release)):
        key = known.key_in(block)
        if key is None or known.names.index(key) < known.names.index(name_in(known, release)):
            return True
        if (
            known.inner
            and isinstance(block[key], Block)
            and _has_missing_or_old_field(block[key], known.inner, release)
        ):
            return True
    return False


def _has_old_overrides(
    context: Context, upgrade: Upgrade, path: str, recorded: dict[str, OldPrefab], late: set[str]
) -> bool:
    dead = upgrade.dead_paths
    try:
        asset = context.files.asset(path)
        keys = {key for key in overridden_keys(asset) if any(name.partition(".")[0] == loosely(key) for name in dead)}
        return any(
            prefab in late or (prefab in recorded and _had_field(recorded[prefab], file_id, key))
            for prefab, file_id, key in _dead_overrides(context, asset, keys, dead)
        )
    except AssetError:
        return False


def _dead_overrides(
    context: Context, asset: Asset, keys: set[str], dead: tuple[str, ...]
) -> Iterator[tuple[str, int, str]]:
    """Yields the prefab's path, the file ID and the field for each dead override of an ML-Agents component."""
    if not keys:
        return
    file = LoadedPrefab(context.files, asset)
    for instance in file.instances:
        for source_id in instance.targets_of(keys):
            overrides, component = instance.overrides_of(source_id), file.find_in(instance, source_id)
            # Unity itself goes on saving the old action fields beside the new ones.
            if not component or any(SPEC in override.path for override in overrides):
                continue
            document = component.document
            if context.script_types.layout_of(document):
                own = context.script_types.own_fields(document.script)
                old = (override.key for override in overrides if loosely(override.path).startswith(dead))
                yield from ((document.asset.path, document.file_id, key) for key in old if key not in own)


def _had_field(prefab: OldPrefab, file_id: int, key: str) -> bool:
    """Tells whether the record shows that this object had the field before the upgrade."""
    return f"\n  {key}:" in prefab.changed_objects.get(str(file_id), "")
