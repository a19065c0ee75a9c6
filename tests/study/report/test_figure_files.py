"""What a study may do to the files in outdir/figures."""

import shutil
from pathlib import Path

import pytest
from studies import TINY, tiny_results

from hodgerank.config import load_config
from hodgerank.errors import InputError
from hodgerank.study.planning.planner import plan_study

pytestmark = pytest.mark.xdist_group("report")


def begin_study():
    study = plan_study(load_config(TINY | {"results": "races.csv", "outdir": "results"}), slots=1)
    study.store()
    return study


@pytest.fixture
def plan(tmp_path, monkeypatch):
    """An outdir that holds a study already, but no figures."""
    monkeypatch.chdir(tmp_path)
    tiny_results().to_csv("races.csv", index=False)
    Path("results/figures").mkdir(parents=True)
    return begin_study().plan


def test_a_users_own_figure_is_never_replaced_but_the_studys_is(plan, full):
    copy = plan.figures / "bank.pdf"
    copy.write_text("my hodgerank picture")
    with pytest.raises(
        InputError, match=r"would replace results/figures/bank\.pdf, which is not its own"
    ):
        begin_study()
    shutil.copy(full / "bank.pdf", copy)
    assert copy in begin_study().plan.published


def test_a_figure_that_was_cut_short_is_made_again(plan, full):
    plan.folder("report").mkdir()
    whole = Path(shutil.copy(full / "bank.pdf", plan.original("bank.pdf"))).read_bytes()
    (plan.figures / "bank.pdf").write_bytes(whole[:100])
    assert plan.figures / "bank.pdf" in begin_study().outdated


@pytest.mark.parametrize(
    ("drawn", "mine"), [("search.svg", "search.pdf"), ("search.pdf", "search.svg")]
)
def test_the_searchs_picture_goes_with_the_search_unless_it_is_the_users(plan, full, drawn, mine):
    shutil.copy(full / drawn, plan.figures)
    (plan.figures / mine).write_text("mine")
    begin_study()
    assert [path.name for path in plan.figures.iterdir()] == [mine]
