"""Searches a project's files for saved values, and keeps track of the files that cannot be searched."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, partial

from migrator.findings import Location
from migrator.project.context import Context
from migrator.renames.rename import Rename
from migrator.renames.unreadable import Unreadable
from migrator.serialization.places import Group
from migrator.serialization.reader import Reader
from migrator.serialization.saved_class import may_contain
from migrator.serialization.spelling import spellings
from migrator.unity.files.mentions import is_readable
from migrator.unity.text.asset import AssetError, bad_values_at


class Survey:
    """One search through a project, to which more files can be added."""

    def __init__(self, context: Context, reader: Reader) -> None:
        self._context, self._reader = context, reader
        self.groups: dict[str, list[Group]] = {}
        """The places that the reader wants, for each file that has been searched."""
        folders = context.files.project.listing.unreadable_folders
        self.unreadable = [Unreadable(context.files, found) for found in folders]

    def search(self, paths: Iterable[str]) -> None:
        """Searches those of the files that have not been searched yet."""
        files, new = self._context.files, [path for path in paths if path not in self.groups]
        for done, path in enumerate(new):
            self._context.progress("Looking for saved values", done, len(new))
            self.groups[path] = []
            try:
                if not self._is_whole(path) or self._reader.may_occur_in(files.read(path)):
                    with bad_values_at(partial(Location, path)):
                        self.groups[path] = self._reader.groups(path)
            except AssetError as failure:
                self.unreadable.append(Unreadable(files, replace(failure.finding, path=path)))

    def search_for_unreadable(self, paths: Iterable[str]) -> None:
        """Searches only those of the files that are not whole Unity text, which notes them as unreadable."""
        self.search(path for path in paths if not self._is_whole(path))

    def _is_whole(self, path: str) -> bool:
        files = self._context.files
        return path.endswith(".meta") or path in files.planned or is_readable(files, path)

    def unreadable_for(self, rename: Rename) -> Iterator[Unreadable]:
        """Yields the files that cannot be searched, and that may have a value under the old name."""
        classes = self._context.classes
        words = [spelled.strip(b'"') for key in rename.old_keys for spelled in spellings(key)]

        @cache
        def may_lead_to_it(guid: str) -> bool:
            found = classes.of_script(guid)
            return may_contain(found, rename.owner) if found else classes.scripts.path_of(guid) is not None

        return (
            file
            for file in self.unreadable
            if file.may_have_word(words) and file.may_hold(rename.owner, may_lead_to_it)
        )
