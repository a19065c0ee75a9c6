"""The manual works as it is written."""

import pkgutil
import shutil
import tomllib

import api_manual
import pytest
import yaml
from manual.commands import check_commands
from manual.pages import PAGES, ROOT, blocks, broken_links, links
from manual.reader import Reader, write_programs
from manual.samples import write_data

import hodgerank
from hodgerank import cli

pytestmark = pytest.mark.xdist_group("newcomer")
# Each of these runs a long study of its own.
SLOW = {"cluster.md", "markets.md", "other-sports.md", "predict.md"}


@pytest.fixture
def follow(tmp_path, request):
    def prepare(folder, fresh):
        if fresh:
            folder.mkdir(parents=True)
            write_data(folder)
        else:
            shutil.copytree(request.getfixturevalue("sample_study"), folder, symlinks=True)

    def follow_page(page):
        (tmp_path / "bin").mkdir()
        write_programs(tmp_path / "bin")
        reader = Reader(tmp_path / "page", tmp_path / "bin", prepare)
        for block in blocks(page):
            try:
                reader.follow(block)
            except Exception as error:
                error.add_note(f"in the block at {block.place}")
                raise

    return follow_page


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=[pytest.mark.slow] * (page.name in SLOW))
        for page in PAGES
    ],
)
def test_the_examples_work(page, follow, request):
    if page.name == "cluster.md":
        request.getfixturevalue("petsc")
    follow(page)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    assert list(broken_links(page)) == []


def test_the_readme_lists_every_page():
    listed = {target.partition("#")[0] for target in links(PAGES[0])}
    assert {f"docs/{page.name}" for page in PAGES[1:]} - listed == set()


def test_the_library_page_names_the_whole_api():
    page = (ROOT / "docs" / "library.md").read_text(encoding="utf-8")
    assert [name for name in hodgerank.__all__ if f"`{name}`" not in page] == []


def test_the_python_reference_is_current_and_whole():
    page = api_manual.PAGE.read_text(encoding="utf-8")
    assert page == api_manual.manual(), "run: envs/run python tests/api_manual.py"
    assert [name for name in hodgerank.__all__ if f"### {name}\n" not in page] == []


@pytest.mark.parametrize(
    ("fence", "text", "complaint"),
    [
        ("sh fresh", "false\ntrue", "exit status 1"),
        ("console fresh", "$ echo one\ntwo", "echo one printed"),
        ("sh not-run", "mpiexec -n 2 hodgerank solve a.h5 --fast", "hodgerank refuses"),
        ("sh not-run", "hodgerank study mine.yaml --profil-e slurm", "refuses"),
        ("sh not-run", "envs/run snakemake --config decay=1", "no setting decay"),
        ("sh not-run", "python benchmarks/absent.py", "there is no"),
        ("sh not-run", "python benchmarks/pairs.py --absent", "has no option"),
        ("sh notrun", "true", "unknown mark"),
        ("", "true", "needs one of the languages"),
        ("python", "1 / 0", "division by zero"),
        ("pycon", ">>> 1 + 1\n3", "Expected"),
        ("yaml", "decay: 90", "unknown config key"),
    ],
)
def test_a_wrong_example_is_caught(follow, tmp_path, fence, text, complaint):
    (tmp_path / "page.md").write_text(f"```{fence}\n{text}\n```\n")
    with pytest.raises(Exception, match=complaint):
        follow(tmp_path / "page.md")


def test_a_broken_link_is_caught(tmp_path):
    (tmp_path / "page.md").write_text(
        "# The `a` key\n\n[a](#the-a-key) [b](#b) ![c](c.png) [d](page.md#the-a-key)"
    )
    assert list(broken_links(tmp_path / "page.md")) == ["#b", "c.png"]


@pytest.mark.parametrize(
    "name", ["", *(m.name for m in pkgutil.iter_modules(cli.__path__) if m.name[0] != "_")]
)
def test_each_help_has_an_example_that_parses(name, capsys):
    with pytest.raises(SystemExit, match="0"):
        cli.main([*name.split(), "--help"])
    _, heading, rest = capsys.readouterr().out.partition("\nexample")
    examples = rest.partition("\n")[2].partition("\n\n")[0]
    assert heading and f"hodgerank {name}" in examples
    check_commands(examples)


def test_the_citation_is_of_this_version_and_credits_both_papers():
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text(encoding="utf-8"))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert (citation["version"], citation["license"]) == (project["version"], project["license"])
    assert [paper["authors"][0]["family-names"] for paper in citation["references"]] == [
        "D'Souza",
        "Young",
    ]
