"""The examples in the docs run, and the reference names every setting."""

import re
import shlex
from pathlib import Path

import pytest

from support import run_python
from swarmlf._cli import main
from swarmlf._models.estimator import ESTIMATORS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run_python("\n".join([*blocks(page, "python"), "print('done')"])).endswith("done\n")
    if page.name == "quickstart.md":
        for line in blocks(page, "sh")[0].splitlines():
            assert main(shlex.split(line)[1:]) == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_names_every_setting():
    reference = (ROOT / "docs/api.md").read_text()
    names = {name for cls in ESTIMATORS.values() for name in cls().get_params()}
    assert {name for name in names if f"`{name}`" not in reference} == set()
