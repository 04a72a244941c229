"""Finds the models that earlier upgrades converted, as migrate-record.json lists them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from migrator.cache import digest
from migrator.project.context import Context
from migrator.project.record import ConvertedModel
from migrator.unity.text.intact import LFS_POINTER


class ModelPair(NamedTuple):
    """An original model and the model that was converted from it, at their current paths."""

    original: str
    converted: str
    entry: ConvertedModel
    is_outdated: bool
    """Whether the original has changed since it was converted."""


def model_pairs(context: Context, planned: Iterable[ConvertedModel] = ()) -> Iterator[ModelPair]:
    """Yields each conversion whose two files still exist, unless the team has replaced the converted model."""
    recorded = (entry for upgrade in context.record.upgrades for entry in upgrade.converted_models)
    for entry in {entry.converted_guid: entry for entry in (*recorded, *planned)}.values():
        original = context.locate(entry.original, entry.original_guid)
        converted = context.locate(entry.converted, entry.converted_guid)
        if original and converted and model_digest(context, converted) == entry.converted_sha256:
            now = model_digest(context, original)
            yield ModelPair(original, converted, entry, bool(now) and now != entry.original_sha256)


def successors_of_deleted_models(context: Context) -> dict[str, str]:
    """Returns a mapping from the GUID of each deleted original to the path of its first converted model."""
    recorded = (entry for upgrade in context.record.upgrades for entry in upgrade.converted_models)
    successors: dict[str, str] = {}
    for entry in recorded:
        converted = context.locate(entry.converted, entry.converted_guid)
        if converted and not context.locate(entry.original, entry.original_guid):
            successors.setdefault(entry.original_guid, converted)
    return successors


def model_digest(context: Context, path: str) -> str:
    """Returns a model's SHA-256, or an empty string if the file is empty, unreadable or a Git LFS pointer."""
    return context.files.fact(path, _digest)


def _digest(content: bytes) -> str:
    return digest(content) if content and not content.startswith(LFS_POINTER) else ""
