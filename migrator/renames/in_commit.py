"""Finds the serialized fields that a commit renames, by comparing each changed script with its last version."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from migrator.csharp.outline import ClassOutline, Member, former_names, outline
from migrator.csharp.syntax import as_text
from migrator.findings import Location
from migrator.renames.evidence import Version, renamed_fields
from migrator.renames.rename import Rename
from migrator.serialization.classes import SavedClasses
from migrator.serialization.saved_class import SavedClass, SavedField

Versions = Mapping[str, tuple[bytes, bytes]]
"""For each changed script, its content in the last commit and in the next one."""


def renames_in_commit(classes: SavedClasses, versions: Versions) -> Iterator[tuple[Rename, Member]]:
    """Yields each rename together with the old field. `classes` are those of the next commit.

    A rename's source is "attribute" if the commit also adds the `[FormerlySerializedAs]` for it.
    """
    earlier = defaultdict[SavedClass, list[tuple[str, ClassOutline]]](list)
    renamed_types = {}
    for path, (before, _) in versions.items():
        declared = outline(before)
        for old in declared:
            if found := _successor(classes, path, old, declared, versions):
                earlier[found].append((path, old))
                if any(part.outline["base"] == old["base"] for part in found.parts):
                    renamed_types[old["name"]] = found.name
    for owner, parts in earlier.items():
        fields = [member for _, part in parts for member in part["members"] if member["saved_as"]]
        code = "\n".join(as_text(versions[path][0]) for path in dict(parts))
        yield from _renames_in_class(owner, Version(fields, code, renamed_types), versions)


def _successor(
    classes: SavedClasses, path: str, old: ClassOutline, siblings: list[ClassOutline], versions: Versions
) -> SavedClass | None:
    """Returns what a class has become. It may have moved to another namespace or script, or have a new name."""
    here = classes.in_script(path)
    elsewhere = [found for found in classes.named(old["name"]) if not versions.keys().isdisjoint(found.paths)]
    namesakes = [found for found in here if found.name == old["name"]] or elsewhere
    namesakes = [found for found in namesakes if found.arity == len(old["type_parameters"])] or namesakes
    exact = [found for found in namesakes if found.namespace == old["namespace"]]
    if candidates := exact or namesakes:
        return candidates[0] if len(candidates) == 1 else None
    old_classes = [one["name"] for one in siblings if one["is_class"] or one["is_struct"]]
    gone = [name for name in old_classes if all(found.name != name for found in here)]
    new = [found for found in here if found.name not in old_classes]
    return new[gone.index(old["name"])] if len(gone) == len(new) and old["name"] in gone else None


def _renames_in_class(owner: SavedClass, before: Version, versions: Versions) -> Iterator[tuple[Rename, Member]]:
    successors = _renamed_without_attribute(owner, before, versions)
    for old in before.fields:
        key = old["saved_as"]
        new = owner.field_for(key) or successors.get(key)
        if new is None or new.member is None:
            continue
        where = Location(new.path, new.member["line"])
        if new.key != key:
            yield Rename(owner, (key,), new.key, "commit" if key in successors else "attribute", where), old
        # Deleting an attribute too early loses values just as surely.
        forgotten = (name for name in former_names(old) if not owner.field_for(name))
        yield from ((Rename(owner, (name,), new.key, "commit", where), old) for name in forgotten)


def _renamed_without_attribute(owner: SavedClass, before: Version, versions: Versions) -> dict[str, SavedField]:
    """Returns the field that has evidently taken the place of each removed one, by the old key."""
    old_keys = {member["saved_as"] for member in before.fields}
    removed = [member for member in before.fields if not owner.field_for(member["saved_as"])]
    changed = [(saved, saved.member) for saved in owner.fields.values() if saved.member and saved.path in versions]
    # A field that names one of the old fields in its attribute is accounted for.
    added = [member for saved, member in changed if old_keys.isdisjoint([saved.key, *saved.former_names])]
    if not removed or not added:
        return {}
    own = [member for saved, member in changed if saved.owner == owner]
    after = Version(own, "\n".join(as_text(versions[path][1]) for path in owner.paths if path in versions))
    pairs = renamed_fields(before, after, removed, added)
    return {old["saved_as"]: owner.fields[new["saved_as"]] for old, new in pairs}
