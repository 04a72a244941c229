"""Compares the `[replace]` table of migrate.toml with the scripts."""

from collections.abc import Iterator
from typing import NamedTuple

from migrator.explain import suggest
from migrator.findings import Finding, Location, error, warning
from migrator.project.context import Context
from migrator.project.settings import GUID_PREFIX, SETTINGS_FILE, entry_location, later_names
from migrator.renames.value_files import OBJECT_HOLDERS
from migrator.serialization.saved_class import SavedClass
from migrator.serialization.script_links import linked_scripts


class Replacement(NamedTuple):
    """A script whose components and ScriptableObjects move to another."""

    name: str
    """The old script as migrate.toml names it."""
    old_guid: str
    new: SavedClass
    new_guid: str
    where: Location


def replacements(context: Context) -> Iterator[Replacement | Finding]:
    """Yields a replacement for each script that an entry names, or the reason why the entry is refused."""
    table = context.settings.replacements
    for name in table:
        where = entry_location(context.files.read(SETTINGS_FILE), "replace", name)
        new_name = later_names(name, table)[-1]
        old, new = _old_scripts(context, name), _scripts_named(context, new_name)
        if refused := _refusal(context, name, old, new_name, new):
            cause, help = refused
            message = f"{name} was not replaced, because {cause}."
            yield (error if _is_used(context, old) else warning)("rename-refused", where, message, help, name)
        else:
            ((new_guid, new_class),) = new.items()
            yield from (Replacement(name, guid, new_class, new_guid, where) for guid in old if guid != new_guid)


def _refusal(
    context: Context, name: str, old: list[str], new_name: str, new: dict[str, SavedClass]
) -> tuple[str, str] | None:
    """Returns the cause and the help, if the entry cannot be followed."""
    classes = context.classes
    if not new and classes.named(new_name):
        help = f"Unity needs it to be a MonoBehaviour or a ScriptableObject, in a file {new_name}.cs with a .meta."
        return f"no script has {new_name} as its class", help
    if not new:
        declared = classes.scripts.type_names
        help = suggest(new_name, declared) if declared else "Remove the entry."
        return f"the project has no class named {new_name}", help
    for written, candidates in ((name, _scripts_named(context, name)), (new_name, new)):
        if len(candidates) > 1:
            full_name = max(found.full_name for found in candidates.values())
            return f"several scripts have a class named {written}", f'Give its full name, as in "{full_name}".'
    if next(iter(new.values())).is_abstract:
        return f"{new_name} is abstract", "Name one of its subclasses."
    if not old:
        help = (
            f"If the script is gone, name it by its GUID, as {GUID_PREFIX}GUID. If the move is done, remove the entry."
        )
        return "the project has no such script", help
    return None


def _scripts_named(context: Context, name: str) -> dict[str, SavedClass]:
    """Returns the classes of this name that a component or a ScriptableObject can have, by their script's GUID."""
    paths = ((context.classes.script_of(found), found) for found in context.classes.named(name))
    return {guid: found for path, found in paths if path and (guid := context.files.project.guid_of(path))}


def _old_scripts(context: Context, name: str) -> list[str]:
    """Returns the GUIDs that an old name stands for. A deleted script is known by the class that objects name."""
    if name.startswith(GUID_PREFIX):
        return [name.removeprefix(GUID_PREFIX).lower()]
    if existing := _scripts_named(context, name):
        return list(existing)
    files, is_own = context.files, context.classes.assemblies.is_own
    links = (link for path in files.with_suffix(*OBJECT_HOLDERS) for link in linked_scripts(files, path).items())
    named = {guid for guid, saved in links if saved and f".{saved}".endswith(f".{name}") and is_own(saved.assembly)}
    return sorted(guid for guid in named if not context.classes.scripts.path_of(guid))


def _is_used(context: Context, guids: list[str]) -> bool:
    paths = context.files.with_suffix(*OBJECT_HOLDERS)
    return any(guid in context.files.guids_in(path) for guid in guids for path in paths)
