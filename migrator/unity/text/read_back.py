"""Verifies an edit by parsing its text again, so that nothing is written that would read back differently."""

from typing import Any

from migrator.findings import Location, error
from migrator.unity.text.asset import AssetError, Document
from migrator.unity.text.yaml_parse import REPEATED, ParseError, parse
from migrator.unity.text.yaml_write import same


def verified(text: str, planned: Any, document: Document, keys: tuple[str, ...] = ()) -> str:
    """Returns a document's new text. Raises `AssetError` unless it holds exactly the planned values under `keys`."""
    try:
        parsed: Any = parse(text)
    except ParseError:
        parsed = None
    for key in keys:
        parsed = parsed.get(key) if isinstance(parsed, dict) else None
    if not same(parsed, planned) and _comparable(parsed) != _comparable(planned):
        raise verification_error(document)
    return text


def _comparable(value: Any) -> Any:
    """Returns the value with its keys in order and without their `REPEATED` marks, which an edit can renumber."""
    if isinstance(value, dict):
        return tuple((key.partition(REPEATED)[0], _comparable(item)) for key, item in value.items())
    return list(map(_comparable, value)) if isinstance(value, list) else value


def verification_error(document: Document) -> AssetError:
    """Returns the error for an edit that did not read back, or the object's own error if it was damaged before."""
    try:
        _ = document.fields
    except AssetError as damage:
        return damage
    return unproved_edit(document.location())


def unproved_edit(where: Location) -> AssetError:
    message = "This object is laid out in a way that could not be edited safely, so the file was left as it is."
    help = "Save the file once in Unity and run again. If that does not help, report it as a fault in migrate."
    return AssetError(error("unproved-edit", where, message, help))
