"""Opens a project for a run, and holds what the rules and checks know about it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from migrator.findings import Finding
from migrator.mlagents.components import COMPONENTS
from migrator.mlagents.layouts import Layout
from migrator.mlagents.releases import release, version_numbers
from migrator.options import Options, Progress
from migrator.project.installed import Installed, find_installed, release_from_fields
from migrator.project.manifest import PACKAGE, Packages
from migrator.project.package_classes import package_classes
from migrator.project.presence import uses_mlagents
from migrator.project.record import Record, Upgrade, load_record
from migrator.project.script_types import ScriptTypes
from migrator.project.selection import Selection, select
from migrator.project.settings import Settings, load_settings
from migrator.project.target import Target, choose_target, no_target
from migrator.serialization.classes import SavedClasses
from migrator.unity.files.planned_files import PlannedFiles
from migrator.unity.files.project_files import Project
from migrator.unity.prefabs.prefab_graph import PrefabGraph, PrefabTest
from migrator.unity.text.asset import script_guids

_RECOVERED_SCENES = "Assets/_Recovery/"
"""Unity 6 saves the open scenes here after a crash. They are stale copies that no build uses."""


class Retirement(NamedTuple):
    """The files of Unity's examples that an upgrade moves away, and the errors because of which it does."""

    paths: frozenset[str] = frozenset()
    causes: tuple[Finding, ...] = ()


_NO_RETIREMENT = Retirement()


@dataclass(frozen=True, eq=False, repr=False)
class Context:
    """What the rules and checks know about one project in one run."""

    files: PlannedFiles
    """The project's files, with the edits that have been planned so far."""
    script_types: ScriptTypes
    packages: Packages
    """The manifest and the lock file as they are on disk."""
    installed: Installed
    target: Target
    options: Options
    settings: Settings
    record: Record
    selection: Selection
    rewritable: frozenset[str]
    """The assets that this run migrates. Any other is edited only where its overrides would stop working."""
    is_upgrade: bool
    """Whether --to was given for a whole project. Only then are models, scripts and packages changed."""
    uses_mlagents: bool
    """Whether the project has anything of ML-Agents. If not, it has no target, and only its own renames apply."""
    retirement: Retirement = _NO_RETIREMENT
    """The examples that this run moves away. `files` shows the project without them."""

    @cached_property
    def classes(self) -> SavedClasses:
        """The classes of the project's scripts, as Unity serializes them."""
        library = package_classes(self.target.release) if self.uses_mlagents else {}
        return SavedClasses(self.script_types.scripts, library)

    @cached_property
    def prefabs(self) -> PrefabGraph:
        return PrefabGraph(self.files)

    @cached_property
    def has_component(self) -> dict[Layout, PrefabTest]:
        """For each ML-Agents component, a test of whether a prefab has its script or one that derives from it."""

        def test(layout: Layout, path: str) -> bool:
            return any(
                self.script_types.layout_of_script(guid) is layout for guid in self.files.fact(path, script_guids)
            )

        return {layout: partial(test, layout) for layout in COMPONENTS}

    @property
    def progress(self) -> Progress:
        return self.options.progress or (lambda *_: None)

    @property
    def checks_everything(self) -> bool:
        """Whether the run makes every check on the whole project without upgrading it, as a gate in CI does."""
        options = self.options
        return self.selection.names_project and options.validate and not options.skip and not options.to

    @property
    def has_target_on_disk(self) -> bool:
        """Whether ML-Agents is an embedded or local package that is already at the target release."""
        version = self.packages.description(PACKAGE).get("version")
        return version_numbers(version) is not None and release(str(version)) == release(self.target.version)

    def with_contents(self, contents: Mapping[str, bytes]) -> "Context":
        """Returns a context in which these files have this content."""
        files = self.files.with_contents(contents)
        return replace(self, files=files, script_types=ScriptTypes(files))

    def upgrades_past(self, version: str) -> bool:
        """Tells whether this run may take the project from before that release to it or beyond.

        Obsolete objects stay in their files, so only such a run reports them.
        """
        target = self.target
        is_behind = target.origin is not None and not target.origin.since(version)
        return target.release.since(version) and (bool(self.options.to) or target.is_preview or is_behind)

    def has_been_before(self, version: str) -> bool:
        """Tells whether the project is from before that release, was so before an upgrade, or may be."""
        origins = (self.target.origin, *(upgrade.origin for upgrade in self.record.upgrades))
        return not all(origin and origin.since(version) for origin in origins)

    def skips(self, rule: str) -> bool:
        return rule in (*self.options.skip, *self.settings.skip)

    def locate(self, path: str, guid: str) -> str | None:
        """Returns the current path of a file that migrate-record.json names, or None if the file is gone."""
        found = self.files.path_of(guid) or path
        return found if self.files.exists(found) or (self.files.project.root / found).is_dir() else None

    @cached_property
    def left_behind(self) -> dict[str, list[Upgrade]]:
        """The current path of each file that `--force` has left out, with the upgrades that it missed so."""
        missed: dict[str, list[Upgrade]] = {}
        for upgrade in self.record.upgrades:
            for path in filter(None, (self.locate(file.path, file.guid) for file in upgrade.left_behind)):
                missed.setdefault(path, []).append(upgrade)
        return missed

    def is_left_out(self, path: str) -> bool:
        """Tells whether the file is excluded in migrate.toml, part of an embedded ML-Agents, or a recovered scene."""
        return _is_left_out(self.packages, self.settings, path)


def open_project(
    root: Path,
    paths: list[str],
    options: Options,
    has_trainer_files: bool = False,
    retirement: Retirement = _NO_RETIREMENT,
) -> Context:
    """Lists a project's files, and finds its installed release and the target. `paths` are relative to its root."""
    settings = load_settings(root)
    packages = Packages(root)
    project = Project(root, options.use_cache, packages.local_folders(), without=retirement.paths)
    files = PlannedFiles(project)
    script_types = ScriptTypes(files)
    installed = find_installed(packages, files)
    assets = [path for path in project.assets if not _is_left_out(packages, settings, path)]
    has_mlagents = (
        has_trainer_files or bool(retirement.paths) or uses_mlagents(packages, installed, script_types.scripts)
    )
    target = choose_target(
        packages,
        installed,
        options,
        settings.to,
        lambda: release_from_fields(files, assets) if has_mlagents else None,
        names_folder=any((root / path).is_dir() for path in paths),
    )
    if not has_mlagents:
        target = no_target()
    selection = select(project, script_types.scripts, paths, assets)
    is_upgrade = bool(options.to and target.version) and selection.names_project
    return Context(
        files,
        script_types,
        packages,
        installed,
        target,
        options,
        settings,
        load_record(root, joins_conflict=is_upgrade),
        selection,
        selection.rewritten,
        is_upgrade,
        has_mlagents,
        retirement,
    )


def without_upgrade(context: Context) -> Context:
    """Returns the context for checking the project as it stands, on the release that an upgrade starts from."""
    options = replace(context.options, to=None, saved_with=None, force=False, staged=False, lines_as_planned=False)
    installed, origin = context.installed, context.target.origin
    if origin and context.target.origin_is_stated:
        installed = installed._replace(release=origin, version=origin.name)
    shown = partial(release_from_fields, context.files, sorted(context.selection.checked))
    target = choose_target(context.packages, installed, options, None, shown, names_folder=True)
    return replace(context, installed=installed, target=target, options=options, is_upgrade=False)


def _is_left_out(packages: Packages, settings: Settings, path: str) -> bool:
    embedded = packages.embedded.get(PACKAGE)
    is_of_package = embedded is not None and path.startswith(f"{embedded}/")
    return is_of_package or path.startswith(_RECOVERED_SCENES) or settings.excludes(path)
