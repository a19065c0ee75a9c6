"""What a study may do to the files in outdir/figures."""

import pytest
from form_studies import InProcess, ridden_races

from hodgerank.errors import InputError

pytestmark = pytest.mark.xdist_group("report")

QUICK = {"ratings": ["elo"], "factors": []}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return InProcess(tmp_path_factory.mktemp("figures"), ridden_races(), **QUICK).run()


def test_a_users_own_figure_is_never_replaced(tmp_path):
    study = InProcess(tmp_path, ridden_races(), **QUICK)
    mine = study.layout.outdir / "figures" / "bank.pdf"
    mine.parent.mkdir(parents=True)
    mine.write_text("my hodgerank picture")
    with pytest.raises(
        InputError, match=r"would replace .*figures/bank\.pdf, which is not its own"
    ):
        study.run()
    assert mine.read_text() == "my hodgerank picture"


def test_the_studys_own_figure_is_replaced_even_if_it_was_cut_short(finished, tmp_path):
    study = finished.copy(tmp_path)
    figure = study.layout.outdir / "figures" / "bank.pdf"
    whole = figure.read_bytes()
    figure.write_bytes(whole[:100])
    study.run()
    assert figure.read_bytes() == whole


def test_the_leaders_under_their_former_name_go_unless_they_are_the_users(finished, tmp_path):
    study = finished.copy(tmp_path)
    figures = study.layout.outdir / "figures"
    (figures / "leaders.pdf").rename(figures / "horses.pdf")
    (figures / "horses.svg").write_text("mine")
    study.run()
    assert [path.name for path in figures.glob("horses.*")] == ["horses.svg"]


@pytest.mark.parametrize(
    ("drawn", "mine"), [("search.svg", "search.pdf"), ("search.pdf", "search.svg")]
)
def test_the_searchs_picture_goes_with_the_search_unless_it_is_the_users(
    finished, full, tmp_path, drawn, mine
):
    study = finished.copy(tmp_path)
    figures = study.layout.outdir / "figures"
    (figures / drawn).write_bytes(full.files[f"figures/{drawn}"])
    (figures / mine).write_text("mine")
    study.run()
    assert [path.name for path in figures.glob("search.*")] == [mine]
