"""The manual is true: its code runs, its commands exist, and every public name is explained."""

import inspect
import re
import shlex
from pathlib import Path

import pytest

import geometry
from conftest import missing_extra
from docs.reference.hooks import MARK, public_objects
from hurwitz.errors import MissingExtra
from surface_covers.main import covers as command_group

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^(<!-- not run: .*? -->\n+)?```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def blocks(page):
    """Each code block's language and text, and whether it is meant to run."""
    return [(language, text, not excuse) for excuse, language, text in BLOCK.findall(page.read_text("utf-8"))]


def command_lines(text):
    """The arguments of each `covers` command in a shell block."""
    for line in re.split(r"\n|&&", text.replace("\\\n", " ")):
        if line.strip().startswith("covers "):
            yield shlex.split(line, comments=True)[1:]


def page_name(page):
    return str(page.relative_to(ROOT))


@pytest.fixture
def reader_folder(tmp_path, monkeypatch):
    """Where a reader follows the manual: a folder with one mesh in it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COVERS_CACHE", str(tmp_path / ".cache"))
    geometry.io.write_mesh("man.obj", geometry.shapes.figure())


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```python" in page.read_text("utf-8")], ids=page_name
)
def test_the_code_of_a_page_runs(page, reader_folder, covers):
    """Most pages' shell blocks need the reader's own files. The tutorial makes its own, so they run too."""
    namespace = {"__name__": "__main__"}
    for language, text, runs in blocks(page):
        if runs and language == "python":
            try:
                exec(compile(text, page_name(page), "exec"), namespace)
            except ImportError as error:
                if isinstance(error, MissingExtra) or missing_extra(error):
                    pytest.skip(f"the rest of the page needs an extra: {error}")
                raise
        if runs and language == "sh" and page.name == "tutorial.md":
            for arguments in command_lines(text):
                result = covers(*arguments)
                assert result.code == 0, result.err


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```sh" in page.read_text("utf-8")], ids=page_name
)
def test_the_commands_of_a_page_have_the_options_shown(page):
    shell = "\n".join(text for language, text, _ in blocks(page) if language == "sh")
    for name, *arguments in command_lines(shell):
        parameters = command_group.commands[name].params
        known = {flag for parameter in parameters for flag in parameter.opts + parameter.secondary_opts}
        shown = {word.partition("=")[0] for word in arguments if re.match(r"--?[a-z]", word)}
        assert shown <= known | {"--help"}, f"covers {name}"


def test_the_files_that_the_manual_names_exist():
    text = "\n".join(page.read_text("utf-8") for page in PAGES)
    named = re.findall(r"`((?:hurwitz|geometry|learning|surface_covers|benchmarks|examples)/[\w./]*)`", text)
    assert [name for name in named if not (ROOT / name).exists()] == []


def shortcomings(value):
    """What a public function's or class's docstring lacks."""
    text = inspect.getdoc(value) or ""
    if not text or not value.__doc__:
        yield "a docstring"
    if inspect.isclass(value) and issubclass(value, Exception):
        return
    if ">>>" not in text:
        yield "an example"
    if inspect.isfunction(inspect.unwrap(value)):
        yield from (
            name for name in inspect.signature(value).parameters if not re.search(rf"\b{name}\b", text)
        )


@pytest.mark.parametrize("module", [name for page in PAGES for name in MARK.findall(page.read_text("utf-8"))])
def test_every_public_name_has_its_arguments_and_an_example(module):
    if module.startswith("learning"):
        pytest.importorskip("torch")
    lacking = {name: list(shortcomings(value)) for name, value in public_objects(module).items()}
    assert {name: what for name, what in lacking.items() if what} == {}
