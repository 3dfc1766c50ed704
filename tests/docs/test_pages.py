"""The generated pages are current, and every reference to a page leads somewhere."""

import re

import pytest

from edge.section import Section
from tests.docs import generate
from tests.docs.manual import PAGES, ROOT, prose

SOURCES = ("edge", "hw_sim", "benchmarks", "firmware_config", "systemd")
TEXT = (".py", ".js", ".html", ".toml", ".conf", ".acl", ".rules", ".service", ".sh")


class Undescribed(Section):
    colour: str = "red"


def anchors(path):
    headings = re.findall(r"(?m)^#+ (.*)", prose(path.read_text("utf-8")))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(link, page):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("name", generate.PAGES)
def test_a_generated_page_is_current(name):
    assert PAGES[f"docs/{name}"] == generate.PAGES[name](), "run `make docs`"


def test_a_setting_without_a_description_is_refused():
    with pytest.raises(LookupError, match=r"Undescribed\.colour"):
        generate.Reference().add_table(2, "[paint]", Undescribed)


@pytest.mark.parametrize("name", PAGES)
def test_every_link_leads_somewhere(name):
    links = re.findall(r"]\((?!https://)([^)]+)\)", prose(PAGES[name]))
    assert [link for link in links if not leads_somewhere(link, ROOT / name)] == []


def test_every_page_that_the_code_names_exists():
    files = [path for folder in SOURCES for path in (ROOT / folder).rglob("*") if path.suffix in TEXT]
    named = {
        link for path in files for link in re.findall(r"docs/[\w-]+\.md(?:#[\w-]+)?", path.read_text("utf-8"))
    }
    assert named
    assert {link for link in named if not leads_somewhere(link, ROOT / "README.md")} == set()


def test_the_readme_lists_every_page():
    assert [
        name for name in PAGES if name.startswith("docs/") and f"({name})" not in PAGES["README.md"]
    ] == []
