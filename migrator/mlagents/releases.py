"""The releases of com.unity.ml-agents, and how a version's text maps to one of them."""

import functools
import re
from dataclasses import dataclass

BARRACUDA, SENTIS, INFERENCE_ENGINE = "com.unity.barracuda", "com.unity.sentis", "com.unity.ai.inference"
EXTENSIONS = "com.unity.ml-agents.extensions"
ENGINES = (BARRACUDA, SENTIS, INFERENCE_ENGINE)
"""Unity's inference engines, oldest first. Each claims the .onnx extension, so a project can hold only one."""

_VERSION = re.compile(r"v?(\d{1,4})\.(\d{1,4})(?:\.(\d{1,4}))?(-[0-9A-Za-z.-]+|[a-z])?")


@dataclass(frozen=True)
class Release:
    """One release. Before 0.12 the engine was part of the SDK, so `engine` is empty."""

    name: str
    min_unity: str = ""
    engine: str = ""
    engine_version: str = ""
    numbers: tuple[int, ...] = ()
    """The N of the repository's `release_N` tags."""
    fault: str = ""
    """What is known to be wrong with it in every project, as the end of a sentence that starts with its name."""

    def __str__(self) -> str:
        return self.name

    def __hash__(self) -> int:
        return hash(self.name)

    def since(self, version: str) -> bool:
        """Tells whether this is `version` or later.

        A version without a suffix includes its previews: "2.0", "3.0.0".
        """
        return _is_since(self.name, version)

    def __lt__(self, other: "Release") -> bool:
        return _sort_key(self.name) < _sort_key(other.name)


def version_numbers(version: object) -> tuple[int, int, int, str] | None:
    """Returns a package's or an editor's version in a form that sorts, or None for anything else, such as a path.

    A release sorts after its own previews, since "~" stands in for the missing suffix.
    """
    found = _VERSION.fullmatch(str(version).strip())
    return (int(found[1]), int(found[2]), int(found[3] or 0), found[4] or "~") if found else None


def is_older(version: object, other: object) -> bool:
    """Tells whether both are versions and the first is the older one, whatever their suffixes."""
    first, second = version_numbers(version), version_numbers(other)
    return first is not None and second is not None and first[:3] < second[:3]


def is_before(version: object, other: object) -> bool:
    """Works like `is_older`, but a preview also comes before its own release."""
    first, second = version_numbers(version), version_numbers(other)
    return first is not None and second is not None and first < second


@functools.cache
def _is_since(name: str, version: str) -> bool:
    *numbers, suffix = _sort_key(version)
    return _sort_key(name) >= (*numbers, suffix.removeprefix("~"))


@functools.cache
def _sort_key(version: str) -> tuple[int, int, int, str]:
    numbers = version_numbers(version)
    if numbers is None:
        raise ValueError(version)
    return numbers


RELEASES = (
    *(Release(f"0.{minor}.0") for minor in range(3, 12)),
    Release("0.12.0", "2017.4", BARRACUDA, "0.3.2-preview"),
    Release("0.13.0", "2018.4", BARRACUDA, "0.3.2-preview"),
    Release("0.14.0", "2018.4", BARRACUDA, "0.5.0-preview"),
    Release("0.14.1", "2018.4", BARRACUDA, "0.5.0-preview"),
    Release("0.15.0", "2018.4", BARRACUDA, "0.6.1-preview"),
    Release("0.15.1", "2018.4", BARRACUDA, "0.6.1-preview"),
    Release("0.16.0-preview", "2018.4", BARRACUDA, "0.6.3-preview"),
    Release("1.0.0-preview", "2018.4", BARRACUDA, "0.7.0-preview", (1,)),
    Release("1.0.1-preview", "2018.4", BARRACUDA, "0.7.1-preview"),
    Release("1.0.2-preview", "2018.4", BARRACUDA, "0.7.1-preview", (2,)),
    Release("1.0.2", "2018.4", BARRACUDA, "1.0.0"),
    Release("1.0.3", "2018.4", BARRACUDA, "1.0.1"),
    Release("1.0.4", "2018.4", BARRACUDA, "1.0.2"),
    Release("1.0.5", "2018.4", BARRACUDA, "1.0.3"),
    Release("1.0.6", "2018.4", BARRACUDA, "1.0.4"),
    Release("1.0.7", "2018.4", BARRACUDA, "1.0.4"),
    Release("1.0.8", "2018.4", BARRACUDA, "1.0.4"),
    Release("1.1.0-preview", "2018.4", BARRACUDA, "0.7.1-preview", (3,)),
    Release("1.2.0-preview", "2018.4", BARRACUDA, "1.0.1", (4, 5)),
    Release("1.3.0-preview", "2018.4", BARRACUDA, "1.0.2", (6,)),
    Release("1.4.0-preview", "2018.4", BARRACUDA, "1.1.1-preview", (7,)),
    Release("1.5.0-preview", "2018.4", BARRACUDA, "1.1.1-preview", (8, 9)),
    Release("1.6.0-preview", "2018.4", BARRACUDA, "1.1.2-preview", (10,)),
    Release("1.7.0-preview", "2018.4", BARRACUDA, "1.2.1-preview", (11,)),
    Release("1.7.2-preview", "2018.4", BARRACUDA, "1.2.1-preview", (12,)),
    Release("1.8.0-preview", "2018.4", BARRACUDA, "1.3.1-preview", (13,)),
    Release("1.8.1-preview", "2018.4", BARRACUDA, "1.3.1-preview", (14,)),
    Release("1.9.0-preview", "2018.4", BARRACUDA, "1.3.2-preview", (15,)),
    Release("1.9.1-preview", "2018.4", BARRACUDA, "1.3.2-preview", (16,)),
    Release("2.0.0-exp.1", "2019.4", BARRACUDA, "1.4.0-preview", (17,)),
    Release("2.0.0-pre.3", "2019.4", BARRACUDA, "2.0.0-pre.3"),
    Release("2.0.0", "2019.4", BARRACUDA, "2.0.0"),
    Release("2.0.1", "2019.4", BARRACUDA, "2.0.0"),
    Release("2.0.2", "2019.4", BARRACUDA, "2.0.0"),
    Release("2.1.0-exp.1", "2019.4", BARRACUDA, "2.0.0-pre.3", (18,)),
    Release("2.2.1-exp.1", "2020.3", BARRACUDA, "2.3.1-preview", (19,)),
    Release("2.3.0-exp.2", "2020.3", BARRACUDA, "3.0.0"),
    Release("2.3.0-exp.3", "2021.3", BARRACUDA, "3.0.0", (20,)),
    Release("3.0.0-exp.1", "2022.3", SENTIS, "1.2.0-exp.2", (21,)),
    Release("3.0.0", "2023.2", SENTIS, "2.1.0", (22,)),
    Release("4.0.0", "6000.0", INFERENCE_ENGINE, "2.2.1", (23,)),
    Release("4.0.1", "6000.0", INFERENCE_ENGINE, "2.4.1"),
    Release("4.0.2", "6000.0", INFERENCE_ENGINE, "2.5.0"),
    Release("4.0.3", "6000.0", INFERENCE_ENGINE, "2.6.1", fault="works in the editor, but makes player builds fail"),
    Release("4.1.0", "6000.0", INFERENCE_ENGINE, "2.6.1"),
    Release("4.2.0", "6000.0", INFERENCE_ENGINE, "2.6.1"),
)
NEEDS_AGENT_AWAKE = "2.3.0-exp.2"
"""The release whose Academy throws unless `Agent.Awake` has run first. It is never recommended."""
AGENTS_ORDER = -50
"""The place of Agent and its subclasses in Unity's execution order, from 2.3.0-exp.2 on."""
LAST_CONFIRMED = "4.0.1"
"""The last release whose source was read."""
LAST_DESCRIBED = "4.1.0"
"""The last release whose release notes were read. Of a later one, only the number is known."""


def sound_releases() -> list[Release]:
    """Returns the releases that can be recommended as a target, oldest first."""
    last = release(LAST_DESCRIBED)
    described = (known for known in RELEASES if known.since("1.0") and not last < known)
    return [known for known in described if not known.fault and known.name != NEEDS_AGENT_AWAKE]


def recommended_release() -> Release:
    """Returns the release that messages suggest, and that `latest` stands for."""
    return sound_releases()[-1]


def tagged_release(number: int) -> Release | None:
    """Returns the release that the repository's tag `release_N` holds."""
    return next((known for known in RELEASES if number in known.numbers), None)


def throws_on_gpu(release: Release) -> bool:
    """Tells whether it reads a model's outputs while they are still on the GPU. No release notes name a fix."""
    return release.since("3.0.0-exp.2")


def is_listed(version: str) -> bool:
    """Tells whether the version names a release, with or without its suffix."""
    found = release_for(version)
    return found is not None and version.strip().removeprefix("v") in _spellings(found)


def release_for(version: str) -> Release | None:
    """Returns the release of that name, or else the nearest earlier one.

    Returns None if the text is not a version, or is one before 0.3.
    """
    if version_numbers(version) is None:
        return None
    plain = version.strip().removeprefix("v")
    exact = [release for release in RELEASES if release.name == plain]
    spelled = [release for release in RELEASES if plain in _spellings(release)]
    earlier = [release for release in RELEASES if _sort_key(release.name) <= _sort_key(plain)]
    return max(exact or spelled or earlier, default=None)


@functools.cache
def _spellings(release: Release) -> set[str]:
    """Returns the names by which a release may be given: with its suffix, without the suffix's number, and without it.

    The first release of a series also goes by the series alone, such as `2.2`.
    """
    bare, dash, suffix = release.name.partition("-")
    series = bare.rpartition(".")[0]
    spellings = {release.name, bare, bare + dash + suffix.partition(".")[0]}
    if first_release_with(series).name.partition("-")[0] == bare:
        spellings.add(series)
    if suffix.startswith(("preview", "exp")) or bare.startswith("0."):
        spellings |= {f"{bare}-preview", f"{bare}-exp"}
    return spellings


@functools.cache
def first_release_with(version: str) -> Release:
    """Returns the earliest release that is `since` that version."""
    return next(release for release in RELEASES if release.since(version))


def release(name: str) -> Release:
    """Works like `release_for`, for a name that is known to be good. Raises `ValueError` otherwise."""
    found = release_for(name)
    if found is None:
        raise ValueError(name)
    return found


def exact_version(version: str) -> str:
    """Returns a version as the Package Manager spells it: a listed release's full name, or else three numbers."""
    numbers = version_numbers(version)
    if numbers is None or is_listed(version):
        return release(version).name
    return "{}.{}.{}{}".format(*numbers).removesuffix("~")


def superseded(target: Release) -> list[str]:
    """Returns the packages that the target replaces."""
    packages = list(ENGINES[: ENGINES.index(target.engine)])
    if target.since("4.0"):
        packages.append(EXTENSIONS)
    return packages
