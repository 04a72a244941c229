"""Lists the GUIDs that the package's own files have in each release."""

from pathlib import Path

from migrator.mlagents.releases import Release, release


def package_guids(installed: Release) -> set[str]:
    """Returns the GUIDs of the package's files. A release after 3.0.0 is taken to have kept the files of that one."""
    _, *groups = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").split("\n\n")
    guids = set[str]()
    for group in groups:
        heading, _, listed = group.partition("\n")
        first, *first_without = map(release, heading.split())
        if not installed < first and all(installed < later for later in first_without):
            guids.update(listed.split())
    return guids
