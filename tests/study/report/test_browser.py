"""The page and its figures in Chromium, opened as local files."""

import csv
import re
import shutil
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from report_cases import NAMES, page_without_pictures

from hodgerank.io.tables.writing import guard
from hodgerank.study.report.names import MARKET_FIGURES, STUDY_FIGURES

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("report")]

RATINGS = ("hodge", "local", "global")
FIGURES = (*STUDY_FIGURES, *MARKET_FIGURES)
# The share of each picture's pixels that are inked.
INK = """pictures => pictures.map(picture => {
    const canvas = new OffscreenCanvas(picture.width, picture.height).getContext("2d");
    canvas.drawImage(picture, 0, 0, picture.width, picture.height);
    const {data} = canvas.getImageData(0, 0, picture.width, picture.height);
    const inked = data.filter((value, at) => at % 4 == 0 && value < 200 && data[at + 3]);
    return inked.length / (data.length / 4);
})"""
BOXES = "nodes => nodes.map(node => [node.textContent, node.getBoundingClientRect().toJSON()])"
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
HEIGHTS = "marks => marks.map(mark => mark.cy.baseVal.value)"
COPY = "table => (getSelection().selectAllChildren(table), getSelection().toString())"


@pytest.fixture(scope="module")
def browser(require):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    require(chromium, "no chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        # Chromium would otherwise look up its maker's hosts.
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--host-resolver-rules=MAP * ~NOTFOUND"]
        )


@pytest.fixture
def page(browser):
    """A tab that must end with no error, and no request but for the files that it was sent to."""
    faults = []

    def check_request(sent):
        if not sent.is_navigation_request() and not sent.url.startswith("data:"):
            faults.append(sent)

    with browser.new_context(offline=True) as context:
        tab = context.new_page()
        tab.on("console", lambda message: faults.append(message.text))
        tab.on("pageerror", faults.append)
        tab.on("request", check_request)
        yield tab
    assert faults == []


@pytest.fixture
def visit(page, tmp_path):
    """Open one of a report's files, from a folder that lacks the rest."""

    def open_file(report, name="report.html"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(report.files[name])
        page.goto(path.as_uri())

    return open_file


@pytest.fixture
def visit_with(page, tmp_path, contents):
    """Open the page of a study whose competitors differ in some of their fields."""

    def open_page(**changes):
        competitors = replace(contents.competitors, **changes)
        path = tmp_path / "changed.html"
        text = page_without_pictures(replace(contents, competitors=competitors))
        path.write_text(text, encoding="utf-8")
        page.goto(path.as_uri())

    return open_page


def look_up(page, name):
    page.fill("#lookup-box", name)
    page.keyboard.press("Enter")


@pytest.mark.parametrize(("study", "figures"), [("full", len(FIGURES)), ("bare", len(FIGURES) - 1)])
def test_the_page_alone_fits_any_screen_and_shows_its_figures(request, page, visit, study, figures):
    visit(request.getfixturevalue(study))
    for name in NAMES[-2:]:
        look_up(page, name)
    page.fill("#lookup-box", "_A_very")
    for width in (1400, 768, 320):
        page.set_viewport_size({"width": width, "height": 700})
        assert page.evaluate(OVERFLOW) == 0
        page.evaluate("scrollTo(0, 0)")
        answer = page.locator("h1").bounding_box()
        assert answer["y"] + answer["height"] < 700

    inked = page.eval_on_selector_all("img", INK)
    assert len(inked) == figures
    assert all(0.01 < share < 0.3 for share in inked), inked
    for link in page.locator("nav a").all():
        assert page.locator(link.get_attribute("href")).count() == 1


def marked_points(line):
    """The days and the values that a line's marks give as their tips."""
    days = []
    values = []
    for tip in line.locator("title").all_text_contents():
        day, value = tip.rpartition(", ")[2].split(": ")
        days.append(day)
        values.append(float(value.replace("−", "-")))
    return days, values


@pytest.mark.parametrize("width", [375, 1400])
def test_any_competitor_is_found_and_drawn_beside_another(page, visit, full, contents, width):
    page.set_viewport_size({"width": width, "height": 700})
    visit(full)
    standings = contents.competitors.standings
    leader = standings.iloc[3]
    straggler = standings[standings["entries"] > 3].iloc[-1]
    page.fill("#lookup-box", "六十")
    page.locator("#lookup-found button").click()
    look_up(page, straggler["id"].upper())
    page.select_option("#lookup-rating", "local")

    histories = contents.competitors.histories
    rows = page.locator("#lookup tbody tr").all()
    lines = page.locator("#lookup-chart g").all()
    all_scores = []
    for competitor, row, line in zip([leader, straggler], rows, lines, strict=True):
        cells = [cell.replace("−", "-") for cell in row.locator("td").all_inner_texts()]
        assert cells[:2] == [f"{competitor['rank']:,.0f}", f"{competitor['hodge']:.1f}"]
        rank_ends = sorted({competitor["rank_low"], competitor["rank_high"]})
        assert cells[3] == " to ".join(f"{end:,.0f}" for end in rank_ends)
        own = histories[histories["competitor"] == competitor["id"]]
        days, values = marked_points(line)
        scores = [*own["local"], competitor["local"]]
        assert cells[-3:-1] == [str(len(own)), f"{competitor['entries']:.0f}"]
        assert days == [*own["date"].astype(str), contents.competitors.date]
        assert values == pytest.approx(scores, abs=0.06)
        all_scores += scores
    heights = page.eval_on_selector_all("#lookup-chart circle", HEIGHTS)
    assert np.corrcoef(heights, all_scores)[0, 1] == pytest.approx(-1, abs=1e-4)

    page.locator("#lookup tbody button").first.click()
    assert page.locator("#lookup-chart g").count() == 1
    look_up(page, "nobody")
    assert page.inner_text("#lookup-status").startswith("No name is like that.")


def test_a_name_is_found_in_another_spelling(page, visit_with, contents):
    as_typed = {
        "Carlos Alcaraz": "Alcaraz C.",
        "O'Connell": "O Connell C.",
        "OConnell": "O Connell C.",
        "Manchester United": "Man United",
        "manchester city": "Man City",
        "Queens Park Rangers": "QPR",
        "Djokovich": "Đoković N.",
        "Chester": "Chester",
    }
    names = ["Colchester", "Leeds United", *dict.fromkeys(as_typed.values())]
    standings = contents.competitors.standings.copy()
    standings.loc[: len(names) - 1, "name"] = names
    visit_with(standings=standings)
    for typed, name in as_typed.items():
        page.fill("#lookup-box", typed)
        assert page.locator("#lookup-found button").first.inner_text().startswith(f"{name} (")
    page.fill("#lookup-box", "Carlos Alcaraz")
    assert "The nearest are" in page.inner_text("#lookup-status")


def test_ids_are_called_ids_and_kept_apart_from_ranks(page, visit_with, contents):
    standings = contents.competitors.standings
    visit_with(standings=standings.assign(name=(standings.index + 7).astype(str)))
    assert "add a column name to the results" in page.inner_text("#standings .caveat")
    rows = page.locator("#standings table").first.locator("tr")
    assert rows.nth(0).locator("> *").all_inner_texts()[:2] == ["Rank (simulated)", "Horse id"]
    assert rows.nth(1).locator("> *").all_inner_texts()[:2] == ["1", "7"]
    look_up(page, "Lewis Hamilton")
    assert "only ids" in page.inner_text("#lookup-status")


def test_the_whole_ranking_can_be_browsed_and_chosen_from(page, visit_with, contents):
    standings = contents.competitors.standings.copy()
    standings.loc[120:, "rank"] = np.nan
    standings.loc[100:119, ["rank", "group"]] = np.column_stack([range(1, 21), [1] * 20])
    visit_with(standings=standings)
    page.click("summary")
    rows = page.locator("#lookup-ranking tbody tr")
    rows.first.wait_for()
    while page.is_visible("#lookup-more"):
        page.click("#lookup-more")
    ranks = rows.locator("> :first-child").all_inner_texts()
    assert list(map(int, ranks)) == [*range(1, 101), *range(1, 21)]
    assert rows.locator("> :nth-child(3)").all_inner_texts() == ["0"] * 100 + ["1"] * 20

    best = page.locator("#standings tbody tr").first
    assert best.locator("td").all_inner_texts() == rows.first.locator("td").all_inner_texts()
    rows.last.locator("button").click()
    assert page.inner_text("#lookup-shown tbody bdi") == standings["name"][119]


def test_a_line_breaks_at_an_absence_and_no_labels_overlap(page, visit_with, contents):
    standings = contents.competitors.standings.assign(**{"now hodge": -0.001})
    days = pd.date_range("2005-01-01", periods=300).append(pd.date_range("2020-01-01", periods=300))
    histories = pd.DataFrame({"date": days}).merge(standings["id"].head(5), how="cross")
    scores = np.random.default_rng(0).normal(size=len(histories))
    histories = histories.assign(competitor=histories["id"], **dict.fromkeys(RATINGS, scores))
    visit_with(standings=standings, histories=histories)
    for name in NAMES:
        look_up(page, name)

    lines = page.locator("#lookup-chart g").first.locator(".spell").all()
    assert [len(line.get_attribute("points").split()) for line in lines] == [2, 2]
    assert "−0.00" not in page.locator("#lookup-shown td").all_inner_texts()
    (_, sheet), *texts = page.eval_on_selector_all("#lookup-chart, #lookup-chart text", BOXES)
    assert_legible(texts, sheet, "the chart")


def test_the_result_is_on_a_phones_first_screen_and_the_definitions_follow(page, visit, full):
    page.set_viewport_size({"width": 375, "height": 667})
    visit(full)
    result = page.locator("header table").bounding_box()
    assert result["y"] + result["height"] < 667
    assert result["x"] + result["width"] <= 375
    row = r"hodge\tseems worse, but could be chance\t−[\d.]+%\t\w+ often"
    assert re.search(row, page.inner_text("header"))
    assert page.locator("#terms").bounding_box()["y"] > result["y"]


def saved_rows(page, table):
    with page.expect_download() as download:
        table.get_by_text("Save as CSV").dispatch_event("click")
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_a_saved_table_has_the_columns_shown_and_no_formula(page, visit, full, contents):
    visit(full)
    table = page.locator("#standings table").first
    heads, *rows = saved_rows(page, table)
    assert heads == table.locator("thead th").all_inner_texts()
    assert [row[1] for row in rows[: len(NAMES)]] == list(map(guard, NAMES))

    heads, *rows = saved_rows(page, page.locator("#models table").first)
    logliks = [float(row[heads.index("Log-likelihood")]) for row in rows]
    assert logliks == contents.win.models["holdout_loglik"].round(2).tolist()
    assert page.locator("caption button").count() == page.locator("table").count()


def test_tables_and_figures_are_numbered_in_text_and_copy_whole(page, visit, full):
    visit(full)
    for number, table in enumerate(page.locator("table:visible").all(), 1):
        caption, *lines = table.evaluate(COPY).strip().splitlines()
        assert re.match(rf"Table {number}\. .*simulated data", caption)
        heads, *rows = [line.split("\t") for line in lines if line]
        assert heads[0].endswith("(simulated)")
        assert len(rows[0]) == len(heads)
        if "The models on the holdout" in caption:
            assert rows[0][heads.index("Thesis: R²")] == "0.16548"
    figure_numbers = re.findall(r"Figure (\d+)\.", page.inner_text("main"))
    assert list(map(int, figure_numbers)) == list(range(1, len(FIGURES) + 1))


def test_every_table_fits_a_printed_page(page, visit, full):
    visit(full)
    look_up(page, NAMES[-1])
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 700, "height": 1000})  # A4, less its margins
    assert page.evaluate("document.documentElement.scrollWidth") == 700
    assert page.locator("#lookup-chart").is_visible()
    assert not page.locator("#lookup-box").is_visible()


def test_names_stay_text(page, visit, full):
    visit(full)
    assert page.locator("#standings tbody bdi").all_inner_texts()[: len(NAMES)] == NAMES
    for name in NAMES:
        look_up(page, name)
    labels = page.locator("#lookup th > bdi").all_inner_texts()
    assert [label.rpartition(" (")[0] for label in labels] == NAMES
    assert page.locator("bdi *, i, u").count() == 0
    assert "<i>races.csv" in page.inner_text("#data")
    assert "[<u>draw, $x$, jockey, trainer]" in page.inner_text("#search")

    visit(full, "figures/leaders.svg")
    shown = [*NAMES[:-1], NAMES[-1][:27] + "…"]
    legend = {f"No. {place}: {name}" for place, name in enumerate(shown, 1)}
    assert legend <= set(page.locator("text").all_text_contents())


@pytest.mark.parametrize("study", ["full", "bare"])
def test_no_lettering_is_cut_off_or_overlaps(request, page, visit, study):
    report = request.getfixturevalue(study)
    pictures = [name for name in report.files if name.endswith(".svg")]
    for name in pictures:
        visit(report, name)
        (_, sheet), *texts = page.eval_on_selector_all("svg, text", BOXES)
        assert_legible(texts, sheet, name)


def assert_legible(texts, sheet, name):
    assert len(texts) > 5
    for text, box in texts:
        whole = (box["width"], box["height"])
        assert shared_size(box, sheet) == pytest.approx(whole, abs=1), (name, text)
    for (text, box), (other, other_box) in combinations(texts, 2):
        assert min(shared_size(box, other_box)) < 2, (name, text, other)


def shared_size(first, second):
    """The width and the height of what two boxes share."""
    width = min(first["right"], second["right"]) - max(first["left"], second["left"])
    height = min(first["bottom"], second["bottom"]) - max(first["top"], second["top"])
    return width, height
