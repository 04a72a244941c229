"""Opens the variants, nested prefabs and instances in a file as Unity does, and finds their objects by file ID."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from migrator.findings import Finding, Location, error, warning
from migrator.unity.files.planned_files import PlannedFiles
from migrator.unity.prefabs.asset_index import ID_BITS, index_of
from migrator.unity.prefabs.instances import PrefabInstance
from migrator.unity.prefabs.unity_object import UnityObject
from migrator.unity.suffixes import has_suffix
from migrator.unity.text.asset import GAME_OBJECT, Asset, AssetError, Document

MAX_PREFAB_DEPTH = 64
MAX_INSTANCES = 1_000_000


def nested_id(instance_id: int, source_id: int) -> int:
    """Returns the ID by which a file knows an object of one of its prefab instances."""
    return (instance_id ^ source_id) & ID_BITS


class LoadedPrefab:
    """One file's objects at one place in the hierarchy. The outermost one is the file being looked at."""

    def __init__(
        self,
        files: PlannedFiles,
        asset: Asset,
        parent: "LoadedPrefab | None" = None,
        instance: PrefabInstance | None = None,
    ):
        self.files, self.asset, self.parent, self.instance = files, asset, parent, instance
        self.index = index_of(asset)
        self.outermost: LoadedPrefab = parent.outermost if parent else self
        self.depth: int = parent.depth + 1 if parent else 0
        self.has_removals: bool = bool(parent and instance and (parent.has_removals or instance.removed))
        self._inner: dict[int, LoadedPrefab | Finding | None] = {}
        self._objects: dict[int, UnityObject] = {}
        self._instance_count = 0
        self._sources: dict[str, Asset] = parent._sources if parent else {}

    @property
    def instances(self) -> list[PrefabInstance]:
        return list(self.index.instances.values())

    def inner(self, instance: PrefabInstance) -> "LoadedPrefab | None":
        """Returns the instance's source prefab, or None if it is a 3D model or `problem` gives a finding."""
        opened = self._opened(instance)
        return opened if isinstance(opened, LoadedPrefab) else None

    def problem(self, instance: PrefabInstance) -> Finding | None:
        """Returns why the instance's source cannot be opened: it is missing, is unreadable, or contains itself."""
        opened = self._opened(instance)
        return opened if isinstance(opened, Finding) else None

    def _opened(self, instance: PrefabInstance) -> "LoadedPrefab | Finding | None":
        if instance.file_id not in self._inner:
            self._inner[instance.file_id] = self._open(instance)
        return self._inner[instance.file_id]

    def _open(self, instance: PrefabInstance) -> "LoadedPrefab | Finding | None":
        path = self.files.path_of(instance.source.guid)
        if path is not None and not has_suffix(path, ".prefab"):
            return None
        if path is None or not self.files.exists(path):
            return _missing_source(instance, path)
        if any(prefab.asset.path == path for prefab in self.chain()):
            return instance_cycle(instance, self.asset.path)
        self.outermost._instance_count += 1
        if self.depth >= MAX_PREFAB_DEPTH or self.outermost._instance_count > MAX_INSTANCES:
            raise too_nested(self.outermost.asset.path)
        try:
            # The view may drop a source and read it anew, and each instance would then keep a copy of its own.
            source = self._sources.get(path) or self._sources.setdefault(path, self.files.asset(path))
            return LoadedPrefab(self.files, source, self, instance)
        except AssetError as failure:
            return failure.finding

    def chain(self) -> "Iterator[LoadedPrefab]":
        """Yields this prefab, then each one around it."""
        prefab: LoadedPrefab | None = self
        while prefab:
            yield prefab
            prefab = prefab.parent

    def walk(self, enters: Callable[[PrefabInstance], bool] = lambda _: True) -> "Iterator[LoadedPrefab]":
        """Yields this prefab, then all those nested in it, except in instances for which `enters` returns False."""
        yield self
        for instance in self.instances:
            if enters(instance) and (inner := self.inner(instance)):
                yield from inner.walk(enters)

    def object(self, document: Document) -> UnityObject:
        if document.file_id not in self._objects:
            self._objects[document.file_id] = UnityObject(self, document)
        return self._objects[document.file_id]

    def find(self, file_id: int) -> UnityObject | None:
        """Returns the object that this file knows by that ID, or its stripped object if its source cannot be opened."""
        if not file_id:
            return None
        document = self.asset.get(file_id)
        if document is None:
            return self._find_nested(file_id)
        if not document.is_stripped:
            return self.object(document)
        instance_id, source_id = self.index.stripped[file_id]
        instance = self.index.instances.get(instance_id)
        return (instance and self.find_in(instance, source_id)) or self.object(document)

    def _find_nested(self, file_id: int) -> UnityObject | None:
        """Returns the object of a prefab instance that has this nested ID and no stripped object.

        Instances of one prefab tend to be used alike, so the source IDs that were found before are tried first.
        """
        index = self.index
        likely: Iterable[PrefabInstance | None] = ()
        if len(index.found_source_ids) < len(index.instances):
            likely = (index.by_nested_id.get(nested_id(source_id, file_id)) for source_id in index.found_source_ids)
        for instance in chain(filter(None, likely), index.instances.values()):
            if found := self.find_in(instance, source_id := nested_id(instance.file_id, file_id)):
                index.found_source_ids.add(source_id)
                return found
        return None

    def find_in(self, instance: PrefabInstance, source_id: int) -> UnityObject | None:
        """Returns the object of an instance that its source knows by that ID, as an override's target does."""
        inner = self.inner(instance)
        if inner is None:
            return None
        # A nested ID has lost its top bit, so the source's own may have been negative.
        negative = source_id - (1 << 63)
        return inner.find(negative if negative in inner.asset.starts else source_id)

    def ids_of(self, file_id: int) -> "list[tuple[LoadedPrefab, int]]":
        """Returns one of this file's IDs, then the ID by which each file around it knows the same object."""
        prefab, ids = self, [(self, file_id)]
        while prefab.parent and prefab.instance:
            file_id = prefab.parent.id_in(prefab.instance, file_id)
            prefab = prefab.parent
            ids.append((prefab, file_id))
        return ids

    def id_in(self, instance: PrefabInstance, source_id: int) -> int:
        """Returns the ID by which this file knows an object of an instance. This is the reverse of `find_in`."""
        return self.index.aliases.get(instance.file_id, {}).get(source_id) or nested_id(instance.file_id, source_id)

    def attached_to(self, instance: PrefabInstance) -> list[UnityObject]:
        """Returns what this file attaches to parts of an instance that no prefab defines, such as a model's bones."""
        attached = list[UnityObject]()
        for part in map(self.find, self.index.aliases.get(instance.file_id, {}).values()):
            if part is None or part.prefab is not self:
                continue
            if part.document.class_id == GAME_OBJECT:
                attached.append(part)
            else:
                attached += (child for prefab, alias in part.ids for child in prefab.objects_under(alias))
        return [part for part in attached if not part.is_removed_itself]

    def roots(self) -> list[UnityObject]:
        """Returns the GameObjects without a parent in this file."""
        return self.objects_under(0)

    def objects_under(self, transform_id: int) -> list[UnityObject]:
        """Returns the GameObjects that this file itself puts under a transform."""
        transforms = map(self.asset.document_at, self.index.transforms.get(transform_id, ()))
        owners = (self.find(transform.owner_id) for transform in transforms)
        objects = [owner for owner in owners if owner]
        for instance in self.index.instances_under.get(transform_id, ()):
            inner = self.inner(instance)
            objects += inner.roots() if inner else [self.object(instance.document)]
        return objects


def instance_cycle(instance: PrefabInstance, holder: str) -> Finding:
    message = f"This instance makes {holder} contain itself, which Unity cannot load."
    return error("prefab-cycle", instance.document.location(), message, "Remove one instance of the cycle.")


def _missing_source(instance: PrefabInstance, path: str | None) -> Finding:
    what = f"{path}, which is missing beside its .meta" if path else f"GUID {instance.source.guid}, which no file has"
    message = f"This prefab instance comes from {what}. Whatever it holds was not checked."
    help = (
        "Restore the prefab, or remove the instance. If it comes from a downloaded package, list this finding under "
        "`ignore` in migrate.toml."
    )
    return warning("prefab-missing", instance.document.location(), message, help)


def too_nested(path: str) -> AssetError:
    message = f"Its prefabs nest more than {MAX_PREFAB_DEPTH} deep, or unfold to over {MAX_INSTANCES:,} instances."
    return AssetError(
        error("too-large", Location(path), message, "Flatten or split it, or exclude it in migrate.toml.")
    )
