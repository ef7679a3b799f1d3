"""The manual's commands and queries work, and its links lead somewhere."""

import importlib
import re
import shlex

import pytest

from app.services.models.registry import binding_of
from app.settings import Settings
from app.vocabulary import MODELS
from tests.support.needs import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
GUIDES = ["lab.md", "plant.md", "analyst.md", "operations.md", "planning.md"]


def blocks(page):
    """Each fenced block's language, file name if it has one, and text."""
    return re.findall(r"^```(\w+) ?(\S*)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("name", GUIDES)
def test_every_command_of_a_guide_runs_on_the_demo(demo, name):
    ran = 0
    for language, file_name, text in blocks(ROOT / "docs" / name):
        if file_name:
            demo.file(text, file_name)
        for line in text.replace("\\\n", " ").splitlines() if language == "sh" else ():
            program, *arguments = shlex.split(line, comments=True)
            assert program == "ashcast", line
            if arguments == ["run"]:
                demo.run()
            else:
                ran += bool(demo.do(*arguments))
    assert ran


def test_every_query_gives_rows_on_both_engines(demo, plant_on, postgresql_database):
    demo.do("move", postgresql_database.address)
    for _, _, query in blocks(ROOT / "docs" / "sql.md"):
        on_sqlite, on_postgresql = (p.sql(query) for p in (demo, plant_on(postgresql_database)))
        assert len(on_sqlite) == len(on_postgresql) > 0, query


def test_every_setting_is_in_the_manual():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    assert [name for name in Settings.model_fields if f"ASHCAST_{name.upper()}" not in manual] == []


def test_the_table_of_the_papers_methods_names_code_and_methods_that_exist():
    rows = re.findall(r"\| `(app/\S+)`(.*?)\|(.*)\|", (ROOT / "docs/papers.md").read_text("utf-8"))
    methods = {method.name for name in MODELS for method in binding_of(name).model.methods}
    assert len(rows) > 25
    for path, names, listed in rows:
        module = importlib.import_module(path.removesuffix(".py").replace("/", "."))
        assert all(hasattr(module, name) for name in re.findall(r"`(\w+)`", names)), path
        assert set(re.findall(r"`(\w+)`", listed)) <= methods


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_pages_and_headings_that_exist(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
