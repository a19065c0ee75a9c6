import base64
import re
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
from form_studies import InProcess, ridden_races
from report_cases import report_on

from hodgerank.study.report.findings import summary
from hodgerank.study.report.names import FIGURES, figure_files
from hodgerank.study.report.page import fill_page
from hodgerank.study.plan import STAGE_FILES

pytestmark = pytest.mark.xdist_group("report")


def words(page):
    """What a reader sees, with a bar between cells."""
    return " ".join(
        re.sub(
            r"<style>.*</style>|<script.*</script>|<[^>]*>",
            "",
            page.replace("<td", " | <td"),
            flags=re.DOTALL,
        ).split()
    )


def read(folder):
    return (folder / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("study", ["full", "bare"])
def test_the_page_holds_each_figure_file_and_refers_to_nothing_else(request, study):
    folder = request.getfixturevalue(study)
    page, names = read(folder), figure_files(searched=study == "full")
    assert {path.name for suffix in ("svg", "pdf") for path in folder.glob(f"*.{suffix}")} == set(
        names
    )
    held = [
        base64.b64decode(source.removeprefix("data:image/svg+xml;base64,"))
        for source in re.findall('src="(.*?)"', page)
    ]
    assert held == [(folder / name).read_bytes() for name in names if name.endswith(".svg")]
    assert not re.search(r"url\(|@import", page)
    files = {f"figures/{name}" for name in names} | {
        name for each in STAGE_FILES.values() for name in each
    }
    assert set(re.findall('href="(?!#|data:)(.*?)"', page)) <= files
    assert page.count("<table>") == len(re.findall(r'<caption>.*href="\w+\.csv".*</caption>', page))
    assert all(f'href="figures/{name}"' in page for name in names)
    assert not re.search(r"\b(nan|None|NaT|inf)\b", words(page))
    assert "Final odds are not known when a bet is placed" in page


def test_the_tables_show_the_stored_figures_beside_the_thesis(full):
    text = words(read(full)).replace("−", "-")
    model = pd.read_csv(full / "models.csv", index_col="model").loc["odds+local"]
    bounds = f"{model.delta_r2_low:+.5f} to {model.delta_r2_high:+.5f}"
    figures = f"{model.r2:.5f} | {model.r2_low:.4f} to {model.r2_high:.4f}"
    figures += f" | {model.delta_r2:+.5f} | {bounds} | {model.holdout_loglik:,.2f}"
    figures += f" | {model.log_loss:.4f} | {model.brier:.4f}"
    assert f"odds+local | {figures} | 0.16585 | +0.00037" in text
    bet = pd.read_csv(full / "betting.csv", index_col=["model", "strategy"]).loc[
        "odds+local", "kelly"
    ]
    assert f"odds+local | {bet.races_bet:.0f} | {bet.staked:,.2f} | {bet.profit:+,.2f} |" in text
    assert f"| {bet.drawdown_share:.1%} | – | 9,852.15 | +48.51 | +0.5% | 41.8%" in text


def test_the_page_says_which_study_it_is_and_explains_its_ratings_before_their_figures(full):
    page = read(full)
    assert re.search(
        r"<title>Simulated data: &lt;i&gt;races.csv, hodge, .* · \d{4}-\d\d-\d\d at \d\d:", page
    )
    assert re.search(r"hodgerank \d\.\S+ · solved with SciPy", page)
    assert page.index("HodgeRank, with less trust") < page.index("<figure")


def test_the_counts_add_up_and_the_holdout_is_dated_by_its_races(bare):
    counts, periods = (pd.read_csv(bare / f"{name}.csv") for name in ("counts", "periods"))
    assert periods["period"].tolist() == ["train", "holdout", "after"]
    assert periods["races"].sum() == counts["races"][0]
    assert periods["used"][1] == pd.read_csv(bare / "models.csv")["holdout_races"][0]
    (day,) = pd.read_csv(bare / "bank.csv")["date"].unique()
    assert f"from {day} to {day}" in words(read(bare))


def test_the_terminals_summary_gives_the_answer_and_its_figures(contents):
    lines, best = (
        summary(contents),
        contents.models.query("model.str.contains('odds.')")["delta_r2"].max(),
    )
    assert len(lines) <= 3
    assert lines[0].startswith("SIMULATED data. The ")
    assert f"R² of {contents.models['r2'][0]:.4f}. The best gain was {best:+.5f}" in lines[
        -1
    ].replace("−", "-")


def test_the_page_allows_for_the_number_of_comparisons(full):
    text = words(read(full))
    assert "With 4 ratings tried" in text
    assert "1.29 times as wide" in text
    assert "this table's 8 comparisons" in text
    assert "hodge_rank over hodge" in text
    assert "hodge_rank over local" not in text


def test_the_search_names_its_winner_and_those_as_good(full, bare):
    text = words(read(full))
    assert "The winner has decay_days: 365, ridge: 2," in text
    assert "cannot tell it from 2 other candidates" in text
    assert 'id="search"' not in read(bare)


def test_only_a_simulated_study_says_so_and_before_its_answer(full, bare):
    assert read(full).index("Simulated data") < read(full).index("<h1>")
    assert not re.search("Simulated data|simulated races", read(bare))


def test_a_short_holdout_with_no_bets_claims_nothing(bare):
    assert "<h1>The study has too few races" in read(bare)
    assert "no model placed a bet" in read(bare)


def test_one_day_of_training_gives_no_verdict(tmp_path):
    text = words(
        read(
            report_on(
                tmp_path, ["hodge"], simulated=False, train=(date(2020, 6, 22), date(2020, 6, 24))
            )
        )
    )
    assert "The study has too few races to say" in text
    assert "could be chance |" not in text


def test_a_gain_beyond_any_published_heads_the_page_and_the_log_with_its_column(tmp_path, caplog):
    runs = ridden_races().replace(
        {"race_id": {"sim-": ""}, "horse": {"Simulated": "Horse"}}, regex=True
    )
    runs["tip"] = (
        np.random.default_rng(0).normal(size=len(runs)) + 0.8 * (runs["position"] == "1") > 1
    ).astype(int)
    InProcess(tmp_path, runs, ratings=["form"], factors=["jockey", "tip"], market_share=0).run(
        "report"
    )
    (page,) = (path.read_text(encoding="utf-8") for path in tmp_path.rglob("report.html"))
    assert re.search("<h1>The form rating.* is likely a leak.*the column “tip”", page)
    assert "added to the market" not in page
    assert "likely a leak" in caplog.text
    assert "tip" in caplog.text


def test_the_page_dates_a_ruin(contents):
    ruined = contents.betting.assign(
        ruin_date=pd.Timestamp("2020-08-05"), ruin_race_id="7", return_low=float("nan")
    )
    page = words(fill_page(replace(contents, betting=ruined), dict.fromkeys(FIGURES, b""), {}))
    assert re.search(r"\| few or uneven bets \| [^|]+ \| [^|]+ \| 2020-08-05", page)


@pytest.mark.parametrize(
    ("profit", "expected"), [(1, "models that bet ended ahead"), (-1, "no model made a profit")]
)
def test_no_profit_is_promised(contents, profit, expected):
    page = fill_page(
        replace(contents, betting=contents.betting.assign(profit=profit)),
        dict.fromkeys(FIGURES, b""),
        {},
    )
    header = words(page.partition("</header>")[0])
    assert expected in header
    assert header.endswith("no promise of profit.")
