"""Each page can be reached, and each link leads somewhere."""

import re

import pytest

from support.build import SOURCE, run
from system.docs.manual import PAGES, name_of


def links_of(page):
    """Pairs of a file and an anchor in it."""
    links = re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", page.read_text())
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in links]


def anchors_of(page):
    """As GitHub makes them from headings."""
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.S)
    headings = re.findall(r"^#+ (.*)", prose, re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, SOURCE / "CHANGELOG.md"], ids=name_of)
def test_every_link_leads_to_a_file_and_a_heading(page):
    broken = [
        f"{file}#{anchor}"
        for file, anchor in links_of(page)
        if not file.exists() or (anchor and anchor not in anchors_of(file))
    ]
    assert broken == []


def test_the_readme_links_to_every_page():
    assert set(PAGES[1:]) - {file for file, _ in links_of(PAGES[0])} == set()


def test_every_page_and_example_that_is_named_anywhere_exists():
    folders = ["README.md", "build-aux", "doc", "include", "src", "tests", "tools"]
    pattern = r"\bdoc/([a-z/-]+\.md|examples/\w+\.\w+)"
    paths = set(run(["grep", "-rIohE", pattern, *folders], cwd=SOURCE).stdout.split())
    assert paths and [path for path in paths if not (SOURCE / path).exists()] == []
