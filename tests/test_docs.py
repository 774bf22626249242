"""The examples in the docs run, and the reference names every setting."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

from support import run_python
from swarmlf._cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run_python("\n".join([*blocks(page, "python"), "print('done')"])).endswith("done\n")
    if page.name == "quickstart.md":
        commands = blocks(page, "sh")[0] + blocks(ROOT / "docs/command-line.md", "sh")[0]
        for line in commands.splitlines():
            assert main(shlex.split(line)[1:]) == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_page_of_settings_is_as_they_are_declared():
    page = runpy.run_path(ROOT / "docs/write_settings.py")["page"]()
    assert (ROOT / "docs/settings.md").read_text(encoding="utf-8") == page
