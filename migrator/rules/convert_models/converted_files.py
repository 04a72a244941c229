"""Adds converted models to the plan as .onnx files beside the originals. Every run derives the same names and GUIDs."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from migrator.cache import digest
from migrator.convert import Converted
from migrator.findings import Location, warning
from migrator.mlagents.model_meta import main_object_ids, meta_file
from migrator.planning.planner import Planner
from migrator.project.converted_models import model_digest, model_pairs
from migrator.project.late_files import upgrade_command
from migrator.project.record import ConvertedModel
from migrator.results import Conversion
from migrator.rules.convert_models.model_users import GraphUse
from migrator.unity.files.project_files import guid_in
from migrator.unity.text.asset import AssetError
from migrator.unity.text.values import IMPORTED_ASSET, Reference
from migrator.writing.disk import content_of


@dataclass(frozen=True)
class NewFile:
    """A converted model's path, and the reference by which an asset refers to it."""

    path: str
    reference: Reference


class ConvertedFiles:
    """The converted models of this run and of earlier ones."""

    def __init__(self, planner: Planner) -> None:
        self._planner, self._planned_files = planner, planner.context.files
        self._project = self._planned_files.project
        self._taken = {
            path.removesuffix(".meta").casefold() for path in (*self._project.files, *self._planned_files.planned)
        }
        self._files: dict[tuple[str, bytes], NewFile] = {}
        self.earlier = list(model_pairs(planner.context, planner.record_entry.converted_models))
        """The conversions that migrate-record.json lists, or that this run has already planned."""

    def add(self, source: str, converted: Converted, use: GraphUse, in_place_of: str | None = None) -> NewFile:
        """Adds a converted model to the plan and returns its file. An earlier file with the same content is reused.

        Nothing is overwritten except `in_place_of`, an outdated conversion. That keeps its GUID, so references to it
        still work.
        """
        key = (source, converted.content)
        if in_place_of or key not in self._files:
            if in_place_of:
                self._planner.edit_file(in_place_of, converted.content, [(1, f"Converted {source} again")])
            path = (
                in_place_of or self._recorded_path(source, converted) or self._plan_files(source, converted, use.scope)
            )
            file = self._files[key] = self.file_at(path)
            self._record_conversion(source, file, converted, use)
            if converted.assumption:
                message = (
                    f"This recurrent model takes one input for each sensor. It assumes that {converted.assumption}."
                )
                help = (
                    f"If that is not so, declare the sensors in migrate.toml, give the agent {source} again, and run "
                    f"{upgrade_command(self._planner.context)}."
                )
                self._planner.report(warning("conversion-assumed", Location(file.path), message, help))
        return self._files[key]

    def successor_of(self, source: str, brain: str | None) -> str | None:
        """Returns the path of a model that this run or an earlier one converted from `source`, for any agent."""
        stem, project = _stem(source, brain), self._project
        planned = (file.path for (old, _), file in self._files.items() if old == source)
        earlier = (path for path in project.with_suffix(".onnx") if path.startswith(stem))
        recorded = (pair.converted for pair in self.earlier if pair.original == source)
        made = itertools.chain(planned, recorded, (path for path in earlier if self._is_converted_from(source, path)))
        return next((path for path in made if re.fullmatch(r"(-v\d(-\d+)?)?\.onnx", path.removeprefix(stem))), None)

    def _is_converted_from(self, source: str, path: str) -> bool:
        try:
            return self._project.guid_of(path) == next(self._candidate_guids(source, self._project.read(path)))
        except AssetError:
            return False

    def _recorded_path(self, source: str, converted: Converted) -> str | None:
        wanted = source, digest(converted.content)
        return next(
            (pair.converted for pair in self.earlier if (pair.original, pair.entry.converted_sha256) == wanted), None
        )

    def _plan_files(self, source: str, converted: Converted, brain: str | None) -> str:
        """Chooses the model's path and GUID, adds it and its `.meta` unless they exist, and returns the path."""
        guid = next(
            guid for guid in self._candidate_guids(source, converted.content) if self._is_guid_usable(guid, converted)
        )
        names = _candidate_paths(source, converted.version, brain)
        path = self._planned_files.path_of(guid) or next(name for name in names if self._is_path_free(name, guid))
        self._taken.add(path.casefold())
        meta = f"{path}.meta"
        if not self._planned_files.exists(meta):
            content = meta_file(guid, self._planner.context.target.release)
            self._planner.add_file(meta, content, "Added the .meta of a converted model")
        if not self._planned_files.exists(path):
            self._planner.add_file(path, converted.content, f"Added a converted model of version {converted.version}")
        self._planner.add_dependency(path, [meta])
        self._planner.add_dependency(meta, [path])
        return path

    def file_at(self, path: str) -> NewFile:
        meta = self._planner.context.files.read(f"{path}.meta")
        return NewFile(path, Reference(main_object_ids(meta)[0], guid_in(meta), IMPORTED_ASSET))

    def _record_conversion(self, source: str, file: NewFile, converted: Converted, use: GraphUse) -> None:
        """Adds a conversion to the report and to the record."""
        planner = self._planner
        difference = converted.largest_difference
        planner.conversions.append(Conversion(source, file.path, converted.version, difference, converted.steps))
        original = source, self._project.guid_of(source), model_digest(planner.context, source)
        new = file.path, file.reference.guid, digest(converted.content)
        planner.record_entry.converted_models.append(ConvertedModel(*original, *new, use.scope, dict(use.renamed)))

    def _candidate_guids(self, source: str, content: bytes) -> Iterator[str]:
        for attempt in itertools.count():
            seed = f"{self._project.guid_of(source)} {attempt} ".encode()
            yield digest(seed + content)[:32]

    def _is_guid_usable(self, guid: str, converted: Converted) -> bool:
        """Tells whether the GUID is unused, or belongs to a file that holds this same model."""
        path = self._planned_files.path_of(guid)
        try:
            return (
                not (path and self._planned_files.exists(path)) or self._planned_files.read(path) == converted.content
            )
        except AssetError:
            return False

    def _is_path_free(self, path: str, guid: str) -> bool:
        """Tells whether the path is unused, or holds this same model because another run has just written it."""
        if path.casefold() in self._taken:
            return False
        file = self._project.root / path
        return not file.exists() or guid_in(content_of(Path(f"{file}.meta")) or b"") == guid


def _stem(source: str, brain: str | None) -> str:
    stem = str(PurePosixPath(source).with_suffix(""))
    return stem + "-" + re.sub(r"\W+", "-", brain).strip("-") if brain else stem


def _candidate_paths(source: str, version: int, brain: str | None) -> Iterator[str]:
    stem = _stem(source, brain)
    yield f"{stem}.onnx"
    yield f"{stem}-v{version}.onnx"
    yield from (f"{stem}-v{version}-{number}.onnx" for number in itertools.count(2))
