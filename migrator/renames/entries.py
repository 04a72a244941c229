"""Compares the `[renames]` tables of migrate.toml with the scripts, and turns their entries into renames."""

from collections.abc import Iterator

from migrator.csharp.outline import backing_field
from migrator.explain import suggest
from migrator.findings import Finding, Location, error, warning
from migrator.project.context import Context
from migrator.project.settings import SETTINGS_FILE, entry_location, later_names
from migrator.renames.rename import Rename
from migrator.serialization.saved_class import SavedClass, SavedField, code_name


class Entries:
    """The renames that migrate.toml lists. Some may lead to no field, which `Rename.has_field` tells."""

    def __init__(self, context: Context) -> None:
        self.renames: list[Rename] = []
        self.outdated: list[Rename] = []
        """The entries whose old name is a field, and that therefore change nothing."""
        for table, entries in context.settings.renames.items():
            classes, content = classes_of_table(context, table), context.files.read(SETTINGS_FILE)
            for old in entries:
                self._add(classes, [old, *later_names(old, entries)], entry_location(content, table, old))

    def _add(self, classes: list[SavedClass], names: list[str], where: Location) -> None:
        """Adds an entry, given as all the names that its field has had. Of several classes, it means those it fits."""
        renames = [_rename(owner, names[0], names[-1], where) for owner in classes]
        between = [key for name in names[1:-1] for key in _keys_of(name)]
        taken = [one for one in renames if not one.owner.fields.keys().isdisjoint([*one.old_keys, *between])]
        if usable := [rename for rename in renames if rename.has_field and rename not in taken]:
            self.renames += usable
        elif taken:
            self.outdated.append(max(taken, key=lambda rename: rename.has_field))
        else:
            self.renames += renames

    def outdated_findings(self) -> Iterator[Finding]:
        for rename in self.outdated:
            owner, old, new = rename.owner.name, rename.old_name, rename.new_name
            taken = next((key for key in rename.old_keys if key in rename.owner.fields), None)
            if taken is None:
                message = f"This entry changes nothing, because it leads through a name that {owner} uses again."
                help = "Remove the entry of that field, or give this one the name that its own field has now."
            elif rename.has_field:
                message = f"This entry changes nothing, because {owner} has a field named {old} again."
                help = f"Remove the entry. A value that is saved as {old} stays with that field."
            else:
                message = f"This entry changes nothing, because {owner} still has the field {old}, and no field {new}."
                help = "Rename the field in the script first, or remove the entry."
            yield warning("rename-outdated", rename.where, message, help, rename.subject)


def classes_of_table(context: Context, table: str) -> list[SavedClass]:
    """Returns the classes that a table is about. One for a script in `[replace]` also serves the script's successor."""
    replacements = context.settings.replacements
    names = [table, *later_names(table, replacements)] if table in replacements else [table]
    return [found for name in names for found in context.classes.named(name)]


def refusal(rename: Rename, has_values: bool) -> Finding:
    """Returns why an entry that leads to no field is refused. That is an error only if a value is waiting for it."""
    owner, new = rename.owner, rename.new_name
    message = f"{rename.subject} was not renamed, because {owner.name} has no serialized field named {new}."
    if any(member["name"] == new for member in owner.members()):
        help = (
            f"Unity does not save {new}. A field needs `public` or [SerializeField], and must not be static or "
            "readonly. A property needs [field: SerializeField]."
        )
    elif owner.fields:
        help = f"{suggest(new, map(code_name, owner.fields))} Correct the entry, or remove it."
    else:
        help = "Check the name of the class, or remove the entry."
    return (error if has_values else warning)("rename-refused", rename.where, message, help, rename.subject)


def _rename(owner: SavedClass, old: str, new: str, where: Location) -> Rename:
    found = _field_named(owner, new)
    new_key = found.key if found else new
    # An entry such as Speed = "Speed" moves a field's values to the auto-property that took its name.
    old_keys = tuple(key for key in _keys_of(old) if key != new_key or code_name(old) != code_name(new))
    return Rename(owner, old_keys or (old,), new_key, "entry", where)


def _field_named(owner: SavedClass, name: str) -> SavedField | None:
    keys = _keys_of(name)
    current = (owner.fields[key] for key in keys if key in owner.fields)
    former = (owner.by_former_name[key][0] for key in keys if len(owner.by_former_name.get(key, ())) == 1)
    return next(current, None) or next(former, None)


def _keys_of(name: str) -> tuple[str, ...]:
    """Returns the keys that a name in migrate.toml may stand for."""
    return (name, backing_field(name)) if name == code_name(name) else (name,)
