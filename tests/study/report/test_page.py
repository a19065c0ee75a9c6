import base64
import re
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from form_studies import InProcess, ridden_races
from report_cases import finished_stages, html_of, lettering, page_without_pictures, with_win, words

from hodgerank.contests.history import History
from hodgerank.contests.sport import TENNIS
from hodgerank.study.layout import TABLES, Layout

pytestmark = pytest.mark.xdist_group("report")


@pytest.mark.parametrize("study", ["full", "bare"])
def test_the_page_holds_each_figure_file_and_refers_to_nothing_else(request, study):
    report = request.getfixturevalue(study)
    page = html_of(report)
    figures = [path.as_posix() for path in Layout(Path()).figures(searched=study == "full")]
    assert set(report.files) == {"report.html", *figures}

    sources = re.findall('src="(.*?)"', page)
    held = [base64.b64decode(text.removeprefix("data:image/svg+xml;base64,")) for text in sources]
    assert sorted(held) == sorted(report.files[path] for path in figures if path.endswith(".svg"))
    assert not re.search(r"url\(|@import", page)

    tables = [f"{name}.csv" for names in TABLES.values() for name in names]
    links = set(re.findall('href="(?!#|data:)(.*?)"', page))
    assert set(figures) <= links <= {*figures, *tables}
    linked_captions = re.findall(r'<caption>.*href="\w+\.csv".*</caption>', page)
    assert page.count("<table>") == len(linked_captions)

    assert not re.search(r"\b(nan|None|NaT|inf)\b|[{}]", words(page))
    assert not re.search(r"\de[-−+]\d|−0(\.0*)?(?![.\d])", words(page))
    assert "Final odds are not known when a bet is placed" in page


def test_the_tables_show_the_stages_figures_beside_the_thesis(full, full_stages):
    text = words(html_of(full)).replace("−", "-")
    model = full_stages.fit.tables["models"].set_index("model").loc["odds+local"]
    cells = [
        "odds+local",
        f"{model.r2:.5f}",
        f"{model.r2_low:.4f} to {model.r2_high:.4f}",
        f"{model.delta_r2:+.5f}",
        f"{model.delta_r2_low:+.5f} to {model.delta_r2_high:+.5f}",
        f"{model.holdout_loglik:,.2f}",
        f"{model.log_loss:.4f}",
        f"{model.brier:.4f}",
        "0.16585",
        "+0.00037",
    ]
    assert " | ".join(cells) in text

    betting = full_stages.bets.tables["betting"].set_index(["model", "strategy"])
    bet = betting.loc["odds+local", "kelly"]
    assert f"odds+local | {bet.contests_bet:.0f} | {bet.staked:,.2f} | {bet.profit:+,.2f} |" in text
    assert f"| {bet.drawdown_share:.1%} | – | 9,852.15 | +48.51 | +0.5% | 41.8%" in text


def test_the_page_says_which_study_it_is_and_explains_its_ratings_before_their_figures(full):
    page = html_of(full)
    title = r"<title>Simulated data: &lt;i&gt;races.csv, hodge, .* · \d{4}-\d\d-\d\d at \d\d:"
    assert re.search(title, page)
    assert re.search(r"hodgerank \d\.\S+ · solved with SciPy", page)
    assert page.index("HodgeRank, with less trust") < page.index("<figure")


def test_the_counts_add_up_and_the_holdout_is_dated_by_its_contests(bare, bare_stages):
    periods = bare.tables["periods"]
    assert periods["period"].tolist() == ["train", "holdout", "after"]
    assert periods["contests"].sum() == bare.tables["counts"]["contests"][0]
    assert periods["used"][1] == bare_stages.fit.tables["models"]["holdout_contests"][0]
    (day,) = bare_stages.bets.tables["bank"]["date"].dt.date.unique()
    assert f"from {day} to {day}" in words(html_of(bare))


def test_the_terminals_summary_gives_the_answer_and_its_figures(full, full_stages):
    models = full_stages.fit.tables["models"]
    best_gain = models.loc[models["model"].str.startswith("odds+"), "delta_r2"].max()
    assert len(full.summary) <= 3
    assert full.summary[0].startswith("SIMULATED data. The ")
    figures = full.summary[-1].replace("−", "-")
    assert f"R² of {models['r2'][0]:.4f}. The best gain was {best_gain:+.5f}" in figures


def test_the_page_allows_for_the_number_of_comparisons(full):
    text = words(html_of(full))
    assert "With 4 ratings tried" in text
    assert "1.29 times as wide" in text
    assert "this table's 8 comparisons" in text
    assert "hodge_rank over hodge" in text
    assert "hodge_rank over local" not in text


def test_the_search_names_its_winner_and_those_as_good(full, bare):
    text = words(html_of(full))
    assert "The winner has decay_days: 365, ridge: 2," in text
    assert "cannot tell it from 2 other candidates" in text
    assert "decay_days: 365 won at the edge of its range: it is the largest value tried" in text
    assert text.count("won at the edge") == 2  # a list of factors has no edge
    assert 'id="search"' not in html_of(bare)


def test_only_a_simulated_study_says_so_and_before_its_answer(full, bare):
    page = html_of(full)
    assert page.index("Simulated data") < page.index("<h1>")
    assert not re.search("Simulated data|simulated races", words(html_of(bare)))


def test_a_short_holdout_with_no_bets_claims_nothing(bare):
    assert "<h1>The study has too few races" in html_of(bare)
    assert "no model placed a bet" in html_of(bare)


def test_one_day_of_training_gives_no_verdict():
    train = (date(2020, 6, 22), date(2020, 6, 24))
    report = finished_stages(["hodge"], simulated=False, train=train).report()
    text = words(html_of(report))
    assert "The study has too few races to say" in text
    assert "could be chance |" not in text


def test_another_sport_has_its_own_words_but_the_users_text_is_left_alone(bare_stages):
    racing = bare_stages.history
    standings = bare_stages.standings.tables["standings"].assign(kind="player")
    standings.loc[0, "name"] = "Race {horse}"
    counts = bare_stages.counts.head(1).assign(what="matches in the files")
    stages = bare_stages._replace(
        history=History(racing.contests, racing.entries, racing.outcomes, TENNIS),
        counts=counts,
        standings=bare_stages.standings._replace(tables={"standings": standings}),
    )
    report = stages.report()

    text = words(html_of(report))
    assert "| too few matches to say |" in text
    assert "The best players" in text
    assert "Race {horse}" in text
    assert report.summary[0].startswith("The study has too few matches")
    drawn = [lettering(data) for path, data in report.files.items() if path.endswith(".svg")]
    everything = f"{text} {report.summary} {drawn} {list(report.files)}"
    own_words = re.sub(r"Race \{horse\}|races\.csv", "", everything)
    assert not re.findall(r"(?i)\b(?:race|horse|runner)s?\b", own_words)


def test_a_study_that_solves_no_window_has_no_section_on_them_and_names_no_solver(tmp_path):
    layout = InProcess(tmp_path, ridden_races(), ratings=["elo"], factors=[]).run().layout
    page = layout.report.read_text(encoding="utf-8")
    assert "Who is best now" in page
    before_settings, _, _ = page.partition('<section id="settings">')
    assert not re.search("(?i)window|solved with|linked by meetings", words(before_settings))
    figure = layout.outdir / "figures" / "windows.svg"
    assert "No window was solved" in lettering(figure.read_bytes())


@pytest.mark.parametrize(("hours", "shown"), [(0.1234, "0.12"), (0.00042, "0.00042"), (0, "0")])
def test_the_settings_section_gives_the_core_hours(bare_stages, hours, shown):
    page = html_of(bare_stages.report(core_hours=hours))
    _, _, settings = page.partition('<section id="settings">')
    assert f"The jobs behind these tables used {shown} core-hours." in settings


def test_unknown_core_hours_go_unmentioned(bare):
    assert "core-hours" not in html_of(bare)


def test_a_gain_beyond_any_published_heads_the_page_and_the_log_with_its_column(tmp_path, caplog):
    as_if_real = {"race_id": {"sim-": ""}, "horse": {"Simulated": "Horse"}}
    runs = ridden_races().replace(as_if_real, regex=True)
    noise = np.random.default_rng(0).normal(size=len(runs))
    won = runs["position"] == "1"
    runs["tip"] = (noise + 0.8 * won > 1).astype(int)
    study = InProcess(tmp_path, runs, ratings=["form"], factors=["jockey", "tip"], market_share=0)
    page = study.run().layout.report.read_text(encoding="utf-8")
    assert re.search("<h1>The form rating.* is likely a leak.*the column “tip”", page)
    assert "added to the market" not in words(page)
    assert re.search("likely a leak.*tip", caplog.text)


def test_the_page_dates_a_ruin(contents):
    ruined = contents.win.betting.assign(
        ruin_date=pd.Timestamp("2020-08-05"), ruin_contest_id="7", return_low=float("nan")
    )
    text = words(page_without_pictures(with_win(contents, betting=ruined)))
    assert re.search(r"\| few or uneven bets \| [^|]+ \| [^|]+ \| 2020-08-05", text)


@pytest.mark.parametrize(
    ("profit", "expected"), [(1, "models that bet ended ahead"), (-1, "no model made a profit")]
)
def test_no_profit_is_promised(contents, profit, expected):
    betting = contents.win.betting.assign(profit=profit)
    page = page_without_pictures(with_win(contents, betting=betting))
    header = words(page.partition("</header>")[0])
    assert expected in header
    assert header.endswith("no promise of profit.")
