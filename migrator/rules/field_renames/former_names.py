"""Chooses the `[FormerlySerializedAs]` attributes that a run applies, and says which of them can be deleted."""

from collections.abc import Iterable, Iterator, Sequence

from migrator.findings import Finding, note, warning
from migrator.project.context import Context
from migrator.project.sdk_copy import own_scripts
from migrator.renames.rename import Rename, declared_renames
from migrator.renames.unreadable import Unreadable
from migrator.renames.verdicts import Verdict
from migrator.serialization.saved_class import SavedClass
from migrator.wording import counted

_BEFORE_DELETING = (
    "Commit the changed files first. Keep an attribute for as long as another branch, an asset bundle, a saved game or "
    "a user of your package may have the old name."
)


def renames_to_make(context: Context) -> list[Rename]:
    """Returns the former names of every script with --former-names, and otherwise only those of the agents' scripts."""
    is_asked = context.options.former_names
    if not is_asked and not (context.uses_mlagents and context.rewritable):
        return []
    classes = [owner for owner in context.classes.with_former_names() if is_asked or _is_agent(owner)]
    own = set(own_scripts(context.files, (owner.paths[0] for owner in classes))) if classes else set()
    return [rename for owner in classes if owner.paths[0] in own for rename in declared_renames(owner)]


def advice(
    context: Context, rename: Rename, left: Sequence[Verdict], unreadable: Iterable[Unreadable]
) -> Iterator[Finding]:
    """Says whether an attribute can go. `left` are the values that still have its name after this run."""
    path = rename.where.path
    if context.is_left_out(path) or path in context.files.project.listing.linked:
        return
    attribute = f'[FormerlySerializedAs("{rename.old_keys[0]}")] on {rename.owner.name}.{rename.new_name}'
    if left:
        where, (cause, help) = left[0].place.where, _cause_and_help(context, left[0])
        message = (
            f"Keep {attribute}, for {counted(len(left), 'value')} that may need it. "
            f"The one at {where} keeps the old name, because {cause}."
        )
        yield warning("former-name-needed", rename.where, message, help, rename.subject)
    elif files := list(unreadable):
        others = f" and {counted(len(files) - 1, 'other file')}" if len(files) > 1 else ""
        message = f"Keep {attribute}. {files[0].path}{others} may have the old name, and cannot be read."
        yield warning("former-name-needed", rename.where, message, files[0].finding.help, rename.subject)
    else:
        message = f"{attribute} can be deleted. After this run's changes, no value in the project needs it."
        yield note("former-name-unused", rename.where, message, _BEFORE_DELETING, rename.subject)


def _cause_and_help(context: Context, verdict: Verdict) -> tuple[str, str]:
    path = verdict.place.where.path
    if verdict.outcome == "stays":
        return verdict.cause, "Give the value its new name in that file by hand, then run again."
    if context.settings.excludes(path):
        return "migrate.toml excludes that file", "Stop excluding it for one run with --former-names."
    if path in context.files.project.listing.linked:
        return "that file lies outside the project", "Run with --former-names on the project that owns it."
    return "that file lies outside the paths of this run", "Run with --former-names on the whole project."


def _is_agent(owner: SavedClass) -> bool:
    """Tells whether the class derives from ML-Agents' Agent, which may be part of a copy of the SDK."""
    bases = owner.lineage[1:]
    return any(base.name == "Agent" and (not base.parts or "MLAgents" in base.namespace) for base in bases)
