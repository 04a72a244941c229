"""Detects edits to the old brains, Academies and curricula after an upgrade has copied their values elsewhere.

Such an edit merges without a conflict, since the upgrade did not change the file, but nothing reads it any more.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from migrator.findings import Finding, Location, error, warning
from migrator.project.context import Context
from migrator.project.late_files import upgrade_command
from migrator.project.record import CarriedValue, text_digest
from migrator.unity.text.asset import AssetError
from migrator.unity.text.search import Search
from migrator.unity.text.values import shown

_BRAIN_KEYS = ("brainParameters", "model", "inferenceDevice", "brainType")
_ACADEMY_KEYS = ("resetParameters",)
_PARAMETER = re.compile(r"(\w+): (\[[^\]]*\]|[^,}]*)")
_OLD_OBJECTS = ((Search(b"\n  brainParameters:"), _BRAIN_KEYS), (Search(b"\n  resetParameters:"), _ACADEMY_KEYS))


def values_of_old_objects(context: Context, paths: Iterable[str]) -> Iterator[CarriedValue]:
    """Yields the values of the brains and Academies in these assets."""
    files = context.files
    for path in sorted(paths):
        try:
            objects = [
                (found, keys) for search, keys in _OLD_OBJECTS for found, _ in files.asset(path).matching(search)
            ]
            yield from [
                CarriedValue(path, files.project.guid_of(path), document.file_id, key, shown(document.fields[key]))
                for document, keys in objects
                for key in keys
                if key in document.fields
            ]
        except AssetError:  # An unreadable file is reported elsewhere.
            continue


def value_of_file(context: Context, path: str) -> CarriedValue:
    """Returns a `CarriedValue` that holds the digest of a whole file, such as a curriculum."""
    return CarriedValue(path, "", None, "", text_digest(context.files.read(path)))


def edited_values(context: Context) -> Iterator[tuple[CarriedValue, Finding]]:
    """Yields the current value and a finding for each value that was edited after the upgrade, but not deleted."""
    recorded = (value for upgrade in context.record.upgrades for value in upgrade.carried_values)
    for old in {value.identity: value for value in recorded}.values():
        path = context.locate(old.path, old.guid)
        if path is None or context.is_left_out(path):
            continue
        try:
            now, where = _current_value(context, old, path)
        except AssetError:
            continue
        if now not in (None, old.value):
            yield replace(old, value=str(now)), _edit_finding(context, old, str(now), where)


def _current_value(context: Context, old: CarriedValue, path: str) -> tuple[str | None, Location]:
    if old.file_id is None:
        return value_of_file(context, path).value, Location(path)
    document = context.files.asset(path).get(old.file_id)
    if document is None or old.key not in document.fields:
        return None, Location(path)
    return shown(document.fields[old.key]), document.location(old.key)


def _difference(old: CarriedValue, now: str) -> str:
    """Says what has changed. Of a brain's many parameters, it names only those that differ."""
    before, after = (dict(_PARAMETER.findall(text)) for text in (old.value, now))
    changed = [key for key in before if before[key] != after.get(key)]
    if old.key != "brainParameters" or before.keys() != after.keys() or not changed:
        return f"It was {old.value}, and is now {now}."
    was, is_now = (", ".join(f"{key}: {values[key]}" for key in changed) for values in (before, after))
    return f"It had {was}, and now has {is_now}."


def _edit_finding(context: Context, old: CarriedValue, now: str, where: Location) -> Finding:
    if old.file_id is None:
        message, successor = (
            "This file was edited after the upgrade had converted it.",
            "the trainer file that was made from it",
        )
    else:
        message = f"{old.key} was edited after the upgrade had carried it over. {_difference(old, now)}"
        successor = "the defaults in your scripts" if old.key in _ACADEMY_KEYS else "the agents' Behavior Parameters"
    help = f"Nothing reads it any more, so make the same change to {successor}."
    if context.is_upgrade:
        return warning("edited-after-upgrade", where, message, help, old.key)
    return error("edited-after-upgrade", where, message, f"{help} Then run {upgrade_command(context)}.", old.key)
