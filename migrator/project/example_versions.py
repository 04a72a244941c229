"""Tells whether a team has changed a file of Unity's examples. What an upgrade does to one is no such change."""

from collections.abc import Iterator

from migrator.mlagents.example_digests import DIGESTED, digest_for, shipped_digests
from migrator.project.context import Context
from migrator.project.record import Upgrade
from migrator.project.sdk_copy import example_folder
from migrator.unity.files.planned_files import PlannedFiles
from migrator.unity.suffixes import has_suffix


def is_unchanged(context: Context, path: str) -> bool:
    """Tells whether the file on disk is as Unity shipped it, or as an upgrade left such a file."""
    digest = context.files.project.fact(path, digest_for(path))
    return digest in shipped_digests() or any(digest in upgrade.example_digests for upgrade in context.record.upgrades)


def digests_of_rewritten(context: Context, planned: PlannedFiles, upgrade: Upgrade) -> Iterator[str]:
    """Yields the digest of each file that this upgrade makes from an unchanged file of the examples."""
    originals = {model.converted: model.original for model in upgrade.converted_models}
    for path in planned.planned:
        is_digested = path.startswith("Assets/") and example_folder(path) and has_suffix(path, *DIGESTED)
        if is_digested and is_unchanged(context, originals.get(path, path)):
            yield planned.fact(path, digest_for(path))
