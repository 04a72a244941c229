"""Compares the `[renames]` tables of migrate.toml with the scripts, and turns their entries into renames."""

from collections.abc import Iterable, Iterator

from migrator.csharp.outline import backing_field
from migrator.explain import suggest
from migrator.findings import Finding, Location, error, warning
from migrator.project.context import Context
from migrator.project.settings import SETTINGS_FILE, entry_location, later_names
from migrator.renames.rename import Rename
from migrator.serialization.places import Place
from migrator.serialization.saved_class import SavedClass, SavedField, code_name
from migrator.wording import listed


class Entries:
    """The renames that migrate.toml lists. Some may lead to no field, which `Rename.is_usable` tells."""

    def __init__(self, context: Context) -> None:
        self.renames: list[Rename] = []
        self.outdated: list[Rename] = []
        """The entries whose old name is a field, and that therefore change nothing."""
        for table, entries in context.settings.renames.items():
            classes, content = classes_of_table(context, table), context.files.read(SETTINGS_FILE)
            # A script in [replace] usually keeps its old fields, so a wrong entry is judged by the new script.
            newest = context.classes.named(_class_names(context, table)[-1]) or classes
            for old in entries:
                names, where = [old, *later_names(old, entries)], entry_location(content, table, old)
                self._add([_rename(owner, names, where) for owner in classes], newest)

    def _add(self, renames: list[Rename], judged_by: list[SavedClass]) -> None:
        """Adds an entry for each class that it fits. One that fits none is added for the classes in `judged_by`."""
        wrong = [rename for rename in renames if rename.owner in judged_by]
        if fitting := [rename for rename in renames if rename.is_usable and not _is_outdated(rename)]:
            self.renames += fitting
        elif outdated := list(filter(_is_outdated, wrong)):
            self.outdated.append(max(outdated, key=lambda rename: rename.is_usable))
        else:
            self.renames += wrong

    def outdated_findings(self) -> Iterator[Finding]:
        for rename in self.outdated:
            owner, old, new = rename.owner.name, rename.old_name, rename.new_name
            if rename.new_key in rename.owner.fields:
                message = f"This entry changes nothing, because {owner} has a field named {old} again."
                help = f"Remove the entry. A value that is saved as {old} stays with that field."
            else:
                message = f"This entry changes nothing, because {owner} still has the field {old}, and no field {new}."
                help = "Rename the field in the script first, or remove the entry."
            yield warning("rename-outdated", rename.where, message, help, rename.subject)


def classes_of_table(context: Context, table: str) -> list[SavedClass]:
    """Returns the classes that a `[renames]` table names, and those to which `[replace]` moves their objects."""
    return [found for name in _class_names(context, table) for found in context.classes.named(name)]


def refusal(rename: Rename, has_values: bool) -> Finding:
    """Returns the finding for an entry that is not usable. It is an error only if a value is waiting for the entry."""
    owner, new = rename.owner, rename.new_name
    message = f"{rename.subject} was not renamed, because {owner.name} has no serialized field named {new}."
    if between := rename.through:
        message = (
            f"{rename.subject} was not renamed, because the entries lead it through {between} to {new}, and "
            f"{owner.name} also has a field named {between}."
        )
        help = (
            f'If its values belong to {new}, write {rename.old_name} = "{new}". If you have renamed two fields at '
            f"once, take one at a time: rename {between} and run, remove that entry, then rename {rename.old_name}."
        )
    elif any(member["name"] == new for member in owner.members()):
        help = (
            f"Unity does not save {new}. A field needs `public` or [SerializeField], and must not be static or "
            "readonly. A property needs [field: SerializeField]."
        )
    elif owner.fields:
        help = f"{suggest(new, map(code_name, owner.fields))} Correct the entry, or remove it."
    else:
        help = "Check the name of the class, or remove the entry."
    return (error if has_values else warning)("rename-refused", rename.where, message, help, rename.subject)


def two_fields(rename: Rename, rival: Place) -> Finding:
    """Returns the finding for an entry that would give one field of an object two values. `rival` is the other one."""
    old, other = rename.old_name, code_name(rival.path)
    message = (
        f"{rename.subject} was not renamed, because the object at {rival.where} has values for both {old} and {other}."
    )
    help = (
        "If these are two fields, correct the entry or remove it. Otherwise delete the line that you do not want "
        "from that object, and run again."
    )
    return error("rename-refused", rename.where, message, help, rename.subject)


def ambiguous_class(rename: Rename, full_names: Iterable[str]) -> Finding:
    names = sorted(full_names)
    message = f"{rename.subject} was not renamed, because it could be a field of {listed(names)}."
    help = f'Give the table the full name of the class, as in [renames."{names[-1]}"].'
    return error("rename-refused", rename.where, message, help, rename.subject)


def _class_names(context: Context, table: str) -> list[str]:
    replacements = context.settings.replacements
    return [table, *later_names(table, replacements)] if table in replacements else [table]


def _is_outdated(rename: Rename) -> bool:
    return not rename.owner.fields.keys().isdisjoint(rename.old_keys)


def _rename(owner: SavedClass, names: list[str], where: Location) -> Rename:
    """Returns the rename of a field that has had these names, from the oldest to the newest."""
    old, *between, new = names
    through = next((name for name in between if not owner.fields.keys().isdisjoint(_keys_of(name))), "")
    found = _field_named(owner, new)
    new_key = found.key if found else new
    # An entry such as Speed = "Speed" moves a field's values to the auto-property that took its name.
    old_keys = tuple(key for key in _keys_of(old) if key != new_key or code_name(old) != code_name(new))
    return Rename(owner, old_keys or (old,), new_key, "entry", where, through)


def _field_named(owner: SavedClass, name: str) -> SavedField | None:
    keys = _keys_of(name)
    current = (owner.fields[key] for key in keys if key in owner.fields)
    former = (owner.by_former_name[key][0] for key in keys if len(owner.by_former_name.get(key, ())) == 1)
    return next(current, None) or next(former, None)


def _keys_of(name: str) -> tuple[str, ...]:
    """Returns the keys that a name in migrate.toml may stand for."""
    return (name, backing_field(name)) if name == code_name(name) else (name,)
