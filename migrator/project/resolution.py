"""Works out which packages, and which version of the inference engine, Unity's Package Manager would install."""

from dataclasses import dataclass, field, replace

from migrator.mlagents.releases import BARRACUDA, Release, version_numbers
from migrator.project.manifest import DEPENDENCIES, LOCK, PACKAGE, Packages


@dataclass
class ResolvedPackage:
    """What the project's files say about one package's version."""

    versions: list[str] = field(default_factory=list)
    """Each version that the manifest, the lock file or another package names. Unity takes the highest."""
    needed_by: list[str] = field(default_factory=list)
    """The packages that depend on it."""
    own_version: str = ""
    """The version of an embedded or local copy, which Unity uses whatever version is asked for."""

    @property
    def version(self) -> str:
        """The version that Unity installs, or an empty string if it is unknown."""
        return self.own_version or max(self.versions, key=lambda version: version_numbers(version) or (), default="")

    def ask_for(self, spec: object) -> None:
        version = str(spec).rpartition("#")[2]  # A git URL may end in a version's tag.
        if version_numbers(version):
            self.versions.append(version)


def resolve(packages: Packages, release: Release | None) -> dict[str, ResolvedPackage]:
    """Returns the packages that the project has with this release of ML-Agents, as far as its files tell.

    An entry of the lock file counts only while something still asks for that package.
    """
    resolved = {name: ResolvedPackage() for name in (*packages.wanted, *packages.embedded)}
    if release:
        resolved.setdefault(PACKAGE, ResolvedPackage())
    pending = list(resolved)
    while pending:
        name = pending.pop()
        description, locked = packages.description(name), packages.table(LOCK, DEPENDENCIES, name)
        resolved[name].ask_for(packages.wanted.get(name))
        resolved[name].ask_for(locked.get("version"))
        if version_numbers(description.get("version")):
            resolved[name].own_version = description["version"]
        needs = (description or locked).get(DEPENDENCIES)
        if name == PACKAGE and release:
            needs = {release.engine: release.engine_version} if release.engine else {}
        if not isinstance(needs, dict):
            continue
        for needed, version in needs.items():
            if needed not in resolved:
                resolved[needed] = ResolvedPackage()
                pending.append(needed)
            resolved[needed].ask_for(version)
            resolved[needed].needed_by.append(name)
    if BARRACUDA in resolved and packages.editor and packages.editor.since("2022.3"):
        resolved[BARRACUDA].ask_for("3.0.0")  # These editors install no earlier version.
    return resolved


def with_resolved_engine(release: Release, packages: Packages) -> Release:
    """Returns the release with the engine version that it runs on in this project."""
    if not release.engine:
        return release
    engine = resolve(packages, release)[release.engine]
    return replace(release, engine_version=engine.version)
