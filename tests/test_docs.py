"""The links between the pages lead somewhere."""

import re
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parent.parent
PAGES = sorted([*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md")])


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    links = (link.partition("#") for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)))
    targets = {(page.parent / name if name else page, anchor) for name, _, anchor in links}
    assert [
        (file, anchor) for file, anchor in targets if not file.is_file() or (anchor and anchor not in anchors(file))
    ] == []
