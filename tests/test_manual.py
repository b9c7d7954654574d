"""Every `sh` and `python` block of the manual runs, top to bottom, in a folder that holds only the demo files.

So does every block of the released manual.
"""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from scripts.driving import CLAIMSCOPE

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def named(page):
    return page.relative_to(ROOT).as_posix()


def commands_in(text):
    commands = []
    for language, block in BLOCK.findall(text):
        if language == "python":
            commands.append(["python", "-c", block])
        else:
            commands += [shlex.split(line, comments=True) for line in block.replace("\\\n", " ").splitlines()]
    return [command for command in commands if command]


def scripts():
    """Each page's commands. A released page is left out where today's runs the same ones, in the same order."""
    today = {named(page): commands_in(page.read_text("utf-8")) for page in PAGES}
    released = {}
    for page in (ROOT / "tests/fixtures/manual-1.txt").read_text("utf-8").split("\n## ")[1:]:
        name, commands = page.partition("\n")[0], commands_in(page)
        remaining = iter(today.get(name, []))
        if not all(command in remaining for command in commands):
            released[f"released {name}"] = commands
    return [pytest.param(commands, id=name) for name, commands in (today | released).items() if commands]


@pytest.fixture
def run(cli, tmp_path, tmp_path_factory, monkeypatch):
    """Run a command in the test's folder: in this process, unless an installed wheel is under test."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CLAIMSCOPE_HOME", str(tmp_path_factory.getbasetemp() / "manual-home"))

    def run(program, *arguments):
        if program == "claimscope" and "CLAIMSCOPE_TEST_PYTHON" not in os.environ:
            outcome = cli(*arguments)
            assert outcome.status == 0, f"{arguments}\n{outcome.err}"
        else:
            # CI itself runs make's targets, so here they need only exist.
            start = {"claimscope": CLAIMSCOPE, "python": CLAIMSCOPE[:1], "make": ["make", "-C", ROOT, "--dry-run"]}
            subprocess.run([*start[program], *arguments], check=True)

    return run


@pytest.mark.parametrize("commands", scripts())
def test_every_command_and_snippet_runs(commands, run, tmp_path_factory):
    demo = tmp_path_factory.getbasetemp() / "manual-demo"
    if not demo.exists():
        run("claimscope", "simulate", "--out", demo)
    shutil.copytree(demo, "demo")
    for command in commands:
        run(*command)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=named)
def test_every_link_leads_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"
