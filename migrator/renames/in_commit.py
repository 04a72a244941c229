"""Finds the serialized fields that a commit renames, by comparing each changed script with its last version."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from migrator.csharp.outline import ClassOutline, Member, former_names, outline
from migrator.csharp.syntax import as_text
from migrator.findings import Location
from migrator.renames.evidence import Version, renamed_fields
from migrator.renames.rename import Rename
from migrator.serialization.classes import SavedClasses
from migrator.serialization.saved_class import SavedClass

Versions = Mapping[str, tuple[bytes, bytes]]
"""For each changed script, its content in the last commit and in the next one."""


def renames_in_commit(classes: SavedClasses, versions: Versions) -> Iterator[tuple[Rename, Member]]:
    """Yields each rename that no `[FormerlySerializedAs]` covers, with the old field. `classes` are the new ones."""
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
    def rename(old_key: str, new: Member) -> Rename:
        where = Location(owner.fields[new["saved_as"]].path, new["line"])
        return Rename(owner, (old_key,), new["saved_as"], "commit", where)

    fields = [saved.member for saved in owner.own_fields if saved.member and saved.path in versions]
    old_keys = {member["saved_as"] for member in before.fields}
    removed = [member for member in before.fields if not owner.field_for(member["saved_as"])]
    # A field that names one of the old fields in its attribute is accounted for.
    added = [one for one in fields if one["saved_as"] not in old_keys and old_keys.isdisjoint(former_names(one))]
    if removed and added:
        after = Version(fields, "\n".join(as_text(versions[path][1]) for path in owner.paths if path in versions))
        for old, new in renamed_fields(before, after, removed, added):
            yield rename(old["saved_as"], new), old
    # Deleting an attribute too early loses values just as surely.
    for member in before.fields:
        if (saved := owner.field_for(member["saved_as"])) and saved.member:
            forgotten = (name for name in former_names(member) if not owner.field_for(name))
            yield from ((rename(name, saved.member), member) for name in forgotten)
