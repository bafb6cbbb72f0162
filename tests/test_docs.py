"""The README, the changelog and the manual, against the files and the code that they name."""

import re
from pathlib import Path

import pytest
import typer

from edge_iris.cli import main as pc_tool
from edge_iris.door.cli import main as door_tool

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
EACH_PAGE = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def text_of(path):
    return path.read_text(encoding="utf-8")


def prose(page):
    return re.sub(r"```.*?```", "", text_of(page), flags=re.DOTALL)


def resolves(link, folder):
    name, _, anchor = link.partition("#")
    if not (folder / name).exists():
        return False
    headings = re.findall(r"^#+ (.*)", prose(folder / name), re.MULTILINE) if anchor else [""]
    return anchor in (re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings)


@EACH_PAGE
def test_every_relative_link_and_anchor_resolves(page):
    links = re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', prose(page))
    links = [page.name + link if link.startswith("#") else link for link in links]
    assert [link for link in links if not resolves(link, page.parent)] == []


def test_the_readme_leads_to_every_page():
    readme = text_of(PAGES[0])
    assert [page.name for page in PAGES[1:] if page.name not in readme] == []


def test_the_pages_that_the_code_names_exist():
    sources = [ROOT / "install.sh", *ROOT.glob("installer/*.py"), *ROOT.glob("edge_iris/**/*.py")]
    named = re.findall(r"docs/[\w-]+\.md(?:#[\w-]+)?", "".join(map(text_of, sources)))
    assert named
    assert [link for link in named if not resolves(link, ROOT)] == []


@EACH_PAGE
def test_the_commands_shown_have_the_options_shown(page):
    tools = {
        "edge-iris": typer.main.get_command(pc_tool.app),
        "edge-iris-door": typer.main.get_command(door_tool.app),
    }
    for tool, line in re.findall(
        r"(?:^|`|sudo |\$ )(edge-iris|edge-iris-door) ([a-z-][^`#\n]*)", text_of(page), re.MULTILINE
    ):
        command, words = tools[tool], line.split()
        while hasattr(command, "commands") and words and not words[0].startswith("-"):
            command = command.commands[words.pop(0)]
        options = {name for each in command.params for name in each.opts + each.secondary_opts}
        assert set(re.findall(r"--[a-z-]+", line)) <= options | {"--help"}, line


def test_the_readmes_python_prints_what_it_shows(capsys):
    code, shown = re.search(
        r"```python\n(.*?)```\s*```\n(.*?)```", text_of(PAGES[0]), re.DOTALL
    ).groups()
    exec(code, {})
    printed, figure = capsys.readouterr().out, re.compile(r"\d\.\d+")
    assert figure.sub("", printed) == figure.sub("", shown)
    # Another processor may round a few bits of an iris code the other way.
    assert list(map(float, figure.findall(printed))) == pytest.approx(
        list(map(float, figure.findall(shown))), abs=0.005
    )
