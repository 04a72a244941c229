"""Finds the brains with cameras that a script may give to an agent in place of its saved brain."""

import re
from collections.abc import Iterator
from functools import lru_cache

from migrator.agents.brain import Brain
from migrator.project.context import Context
from migrator.project.sdk_copy import own_scripts
from migrator.unity.prefabs.as_seen_from import AsSeenFrom
from migrator.unity.prefabs.hierarchy import LoadedPrefab
from migrator.unity.text.asset import AssetError
from migrator.unity.text.search import Search
from migrator.unity.text.values import BadValueError, Block, Reference

# A prefab from an older branch meets scripts in which an upgrade has put SetModel for GiveBrain.
_GIVES_BRAIN = re.compile(rb"(?m)^(?:(?!//).)*?\b(?:(?:GiveBrain|SetModel)\s*\(|(?<![\w>] )brain\s*=(?![=>]))")
_RESOLUTIONS = Search(b"\n    cameraResolutions:", rb"\s+- ")


@lru_cache(maxsize=1)
def resolutions_of_given_brains(context: Context) -> list[tuple[str, list[Block]]]:
    """Returns the name and the resolutions of each brain with cameras, or nothing if no script hands out brains."""
    files = context.files
    if not any(files.fact(path, _gives_brain) for path in own_scripts(files, files.with_suffix(".cs"))):
        return []
    paths = (path for path in sorted(files.project.assets) if files.fact(path, _has_resolutions))
    return [brain for path in paths if not context.is_left_out(path) for brain in _brains_in(context, path)]


def _brains_in(context: Context, path: str) -> Iterator[tuple[str, list[Block]]]:
    try:
        prefab = LoadedPrefab(context.files, context.files.asset(path))
        for document, _ in prefab.asset.matching(_RESOLUTIONS):
            if "brainParameters" in document.fields:
                brain = Brain(prefab.object(document), AsSeenFrom(prefab), Reference())
                yield brain.name, brain.resolutions
    except (AssetError, BadValueError):  # The file is reported when it has its own turn.
        return


def _gives_brain(source: bytes) -> bool:
    return _GIVES_BRAIN.search(source) is not None


def _has_resolutions(content: bytes) -> bool:
    return _RESOLUTIONS.search(content) is not None
