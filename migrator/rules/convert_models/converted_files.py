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
from migrator.project.converted_models import model_digest, model_pairs
from migrator.project.record import ConvertedModel
from migrator.results import Conversion
from migrator.rules.convert_models.model_users import GraphUse
from migrator.unity.files.project_files import guid_in
from migrator.unity.text.asset import AssetError
from migrator.unity.text.values import Reference
from migrator.writing.disk import content_of

_IMPORTED_ASSET = 3


@dataclass(frozen=True)
class NewFile:
    path: str
    reference: Reference


class ConvertedFiles:
    def __init__(self, planner: Planner) -> None:
        self._planner, self._project, self._view = planner, planner.context.files.project, planner.context.files
        self._taken = {path.removesuffix(".meta").casefold() for path in (*self._project.files, *self._view.planned)}
        self._files: dict[tuple[str, bytes], NewFile] = {}
        self.earlier = list(model_pairs(planner.context, planner.for_record.converted_models))
        """The conversions that the record lists."""

    def add(self, source: str, converted: Converted, use: GraphUse, in_place_of: str | None = None) -> NewFile:
        """Returns the file with this content, from an earlier run or new.

        Only the outdated conversion `in_place_of` is overwritten. It keeps its GUID, so every reference to it holds.
        """
        key = (source, converted.content)
        if in_place_of or key not in self._files:
            if in_place_of:
                self._planner.edit_file(in_place_of, converted.content, [(1, f"Converted {source} again")])
            path = in_place_of or self._recorded(source, converted) or self._place(source, converted, use.scope)
            file = self._files[key] = self.file_at(path)
            self._note(source, file, converted, use)
            if converted.assumption:
                message = (
                    f"This recurrent model takes one input for each sensor. It assumes that {converted.assumption}."
                )
                help = "If that is not so, declare the sensors in migrate.toml and refer to the old model again."
                self._planner.report(warning("conversion-assumed", Location(file.path), message, help))
        return self._files[key]

    def successor_of(self, source: str, brain: str | None) -> str | None:
        """Returns a file that this run or an earlier one made of the model, for whichever agent."""
        stem, project = _stem(source, brain), self._project
        planned = (file.path for (old, _), file in self._files.items() if old == source)
        earlier = (path for path in project.with_suffix(".onnx") if path.startswith(stem))
        recorded = (pair.converted for pair in self.earlier if pair.original == source)
        made = itertools.chain(planned, recorded, (path for path in earlier if self._is_made_of(source, path)))
        return next((path for path in made if re.fullmatch(r"(-v\d(-\d+)?)?\.onnx", path.removeprefix(stem))), None)

    def _is_made_of(self, source: str, path: str) -> bool:
        try:
            return self._project.guid_of(path) == next(self._guids(source, self._project.read(path)))
        except AssetError:
            return False

    def _recorded(self, source: str, converted: Converted) -> str | None:
        wanted = source, digest(converted.content)
        return next(
            (pair.converted for pair in self.earlier if (pair.original, pair.entry.converted_sha256) == wanted), None
        )

    def _place(self, source: str, converted: Converted, brain: str | None) -> str:
        guid = next(guid for guid in self._guids(source, converted.content) if self._is_usable(guid, converted))
        names = _names(source, converted.version, brain)
        path = self._view.path_of(guid) or next(name for name in names if self._is_free(name, guid))
        self._taken.add(path.casefold())
        meta = f"{path}.meta"
        if not self._view.exists(meta):
            content = meta_file(guid, self._planner.context.target.release)
            self._planner.add_file(meta, content, "Added the .meta of a converted model")
        if not self._view.exists(path):
            self._planner.add_file(path, converted.content, f"Added a converted model of version {converted.version}")
        self._planner.needs(path, [meta])
        self._planner.needs(meta, [path])
        return path

    def file_at(self, path: str) -> NewFile:
        meta = self._planner.context.files.read(f"{path}.meta")
        return NewFile(path, Reference(main_object_ids(meta)[0], guid_in(meta), _IMPORTED_ASSET))

    def _note(self, source: str, file: NewFile, converted: Converted, use: GraphUse) -> None:
        """Adds a conversion to the report and to the record."""
        planner = self._planner
        difference = converted.largest_difference
        planner.conversions.append(Conversion(source, file.path, converted.version, difference, converted.steps))
        original = source, self._project.guid_of(source), model_digest(planner.context, source)
        new = file.path, file.reference.guid, digest(converted.content)
        planner.for_record.converted_models.append(ConvertedModel(*original, *new, use.scope, dict(use.renamed)))

    def _guids(self, source: str, content: bytes) -> Iterator[str]:
        for attempt in itertools.count():
            seed = f"{self._project.guid_of(source)} {attempt} ".encode()
            yield digest(seed + content)[:32]

    def _is_usable(self, guid: str, converted: Converted) -> bool:
        """Tells whether the GUID can be used.

        It cannot once the user has put another model into the file that has it.
        """
        path = self._view.path_of(guid)
        try:
            return not (path and self._view.exists(path)) or self._view.read(path) == converted.content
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
