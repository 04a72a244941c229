"""Names the .onnx files that an upgrade adds beside old models. Any run derives the same names and GUIDs."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from migrator.cache import digest
from migrator.convert import Converted, meta_file
from migrator.findings import Location, warning
from migrator.mlagents.model_meta import main_object_ids
from migrator.planning.planner import Planner
from migrator.results import Conversion
from migrator.unity.asset import AssetError
from migrator.unity.project import guid_in
from migrator.unity.values import Reference
from migrator.writing.staging import content_of

_IMPORTED_ASSET = 3


@dataclass(frozen=True)
class NewFile:
    path: str
    reference: Reference


class ConvertedFiles:
    def __init__(self, planner: Planner) -> None:
        self._planner, self._project = planner, planner.context.files.project
        self._taken = {path.removesuffix(".meta").casefold() for path in self._project.files}
        self._files: dict[tuple[str, bytes], NewFile] = {}
        self.conversions: list[Conversion] = []

    def add(self, source: str, converted: Converted, brain: str | None) -> NewFile:
        """Returns the file with this content, from an earlier run or new. No other file is overwritten."""
        key = (source, converted.content)
        if key not in self._files:
            file = self._files[key] = self._place(source, converted, brain)
            self.conversions.append(
                Conversion(source, file.path, converted.version, converted.largest_difference, converted.steps)
            )
            if converted.assumption:
                message = (
                    f"This recurrent model takes one input for each sensor. It assumes that {converted.assumption}."
                )
                remedy = "If that is not so, declare the sensors in migrate.toml and refer to the old model again."
                self._planner.report(warning("conversion-assumed", Location(file.path), message, remedy))
        return self._files[key]

    def successor_of(self, source: str, brain: str | None) -> str | None:
        """Returns a file that this run or an earlier one made of the model, for whichever agent."""
        stem, project = _stem(source, brain), self._project
        planned = (file.path for (old, _), file in self._files.items() if old == source)
        earlier = (path for path in project.with_suffix(".onnx") if path.startswith(stem))
        made = itertools.chain(planned, (path for path in earlier if self._is_made_of(source, path)))
        return next((path for path in made if re.fullmatch(r"(-v\d(-\d+)?)?\.onnx", path.removeprefix(stem))), None)

    def _is_made_of(self, source: str, path: str) -> bool:
        try:
            return self._project.guid_of(path) == next(self._guids(source, self._project.read(path)))
        except AssetError:
            return False

    def _place(self, source: str, converted: Converted, brain: str | None) -> NewFile:
        project = self._project
        guid = next(guid for guid in self._guids(source, converted.content) if self._is_usable(guid, converted))
        names = _names(source, converted.version, brain)
        path = project.path_of(guid) or next(name for name in names if self._is_free(name, guid))
        self._taken.add(path.casefold())
        meta = f"{path}.meta"
        if meta not in project.files:
            self._planner.add_file(
                meta, meta_file(guid, self._planner.context.target.release), "Added the .meta of a converted model"
            )
        if path not in project.files:
            # The .meta comes first, or Unity could give the model a GUID of its own.
            message = f"Added a converted model of version {converted.version}"
            self._planner.add_file(path, converted.content, message, after=[meta])
        file_id = main_object_ids(self._planner.context.files.read(meta))[0]
        return NewFile(path, Reference(file_id, guid, _IMPORTED_ASSET))

    def _guids(self, source: str, content: bytes) -> Iterator[str]:
        for attempt in itertools.count():
            seed = f"{self._project.guid_of(source)} {attempt} ".encode()
            yield digest(seed + content)[:32]

    def _is_usable(self, guid: str, converted: Converted) -> bool:
        """Tells whether the GUID can be used.

        It cannot once the user has put another model into the file that has it.
        """
        path = self._project.path_of(guid)
        try:
            return path not in self._project.files or self._project.read(path) == converted.content
        except AssetError:
            return False

    def _is_free(self, path: str, guid: str) -> bool:
        """Another run may have written this very model since the project was listed. Its name is then shared."""
        if path.casefold() in self._taken:
            return False
        file = self._project.root / path
        return not file.exists() or guid_in(content_of(Path(f"{file}.meta")) or b"") == guid


def _stem(source: str, brain: str | None) -> str:
    stem = str(PurePosixPath(source).with_suffix(""))
    return stem + "-" + re.sub(r"\W+", "-", brain).strip("-") if brain else stem


def _names(source: str, version: int, brain: str | None) -> Iterator[str]:
    stem = _stem(source, brain)
    yield f"{stem}.onnx"
    yield f"{stem}-v{version}.onnx"
    yield from (f"{stem}-v{version}-{number}.onnx" for number in itertools.count(2))
