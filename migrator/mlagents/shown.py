"""The newest release whose keys a project's assets show."""

import re
from collections.abc import Iterator
from functools import partial

from migrator.mlagents.components import BY_GUID, COMPONENTS
from migrator.mlagents.layouts import Layout
from migrator.mlagents.releases import RELEASES, Release, first_release_with, release
from migrator.unity.asset import AssetError
from migrator.unity.view import View

_UPGRADED_AGENT = re.compile(rb"\n  hasUpgradedFromAgentParameters: \d\r?\n  MaxStep:")


def _first_with(version: str) -> int:
    return RELEASES.index(first_release_with(version))


def _introductions(layout: Layout) -> Iterator[tuple[bytes, int]]:
    for known in layout.fields:
        for name, since in known.introductions:
            yield f"  {name}:".encode(), _first_with(since)
        yield from _introductions(known.inner) if known.inner else ()


def shown_release(view: View, assets: list[str]) -> Release | None:
    """None if no asset has a key from 1.0 on. The keys that 0.16 introduced are those of 1.0."""
    introduced = {
        layout: sorted([(b"m_Script:", _first_with(layout.since)), *_introductions(layout)], key=lambda pair: -pair[1])
        for layout in COMPONENTS
    }

    def newest_in(path: str, content: bytes) -> int:
        newest = 0
        try:
            asset = view.asset(path)
            for guid, offset in asset.scripted:
                if guid in BY_GUID:
                    holds, keys = asset.document_at(offset).holds, introduced[BY_GUID[guid]]
                    newest = next((place for key, place in keys if place > newest and holds(key)), newest)
        except AssetError:
            return newest
        return newest or (_first_with("1.0") if asset.scripted and _UPGRADED_AGENT.search(content) else 0)

    newest = RELEASES[max((view.project.fact(path, "shown", partial(newest_in, path)) for path in assets), default=0)]
    return max(newest, release("1.0.0")) if newest.since("0.16") else None
