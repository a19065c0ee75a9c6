"""The page and its figures in Chromium, opened as local files."""

import re
import shutil
from itertools import combinations

import numpy as np
import pytest
from report_cases import NAMES

from hodgerank.study.report.names import FIGURES

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("report")]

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
        values.append(float(value))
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
        assert cells[:2] == [f"{competitor['rank']:,}", f"{competitor['hodge']:.2f}"]
        assert cells[-3] == f"{competitor['rank_low']:,.0f} to {competitor['rank_high']:,.0f}"
        own = histories[histories["competitor"] == competitor["id"]]
        days, values = marked_points(line)
        assert days == own["date"].astype(str).tolist()
        assert values == pytest.approx(own["local"].tolist(), abs=0.01)
        all_scores += own["local"].tolist()
    heights = page.eval_on_selector_all("#lookup-chart circle", HEIGHTS)
    assert np.corrcoef(heights, all_scores)[0, 1] == pytest.approx(-1)

    page.locator("#lookup tbody button").first.click()
    assert page.locator("#lookup-chart g").count() == 1
    look_up(page, "nobody")
    assert page.inner_text("#lookup-status") == "No such name."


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
    assert page.locator("#horses bdi").all_inner_texts()[: len(NAMES)] == NAMES
    for name in NAMES:
        look_up(page, name)
    labels = page.locator("#lookup th > bdi").all_inner_texts()
    assert [label.rpartition(" (")[0] for label in labels] == NAMES
    assert page.locator("bdi *, i, u").count() == 0
    assert "<i>races.csv" in page.inner_text("#data")
    assert "[<u>draw, $x$, jockey, trainer]" in page.inner_text("#search")

    visit(full, "figures/horses.svg")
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
