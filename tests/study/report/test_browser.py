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
    return data.filter((value, at) => at % 4 == 0 && value < 200 && data[at + 3]).length / (data.length / 4);
})"""
BOXES = "elements => elements.map(element => [element.textContent, element.getBoundingClientRect().toJSON()])"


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
    with browser.new_context(offline=True) as context:
        tab = context.new_page()
        tab.on("console", lambda message: faults.append(message.text))
        tab.on("pageerror", faults.append)
        tab.on(
            "request",
            lambda sent: (
                sent.is_navigation_request() or sent.url.startswith("data:") or faults.append(sent)
            ),
        )
        yield tab
    assert faults == []


def look_up(page, name):
    page.fill("#lookup-box", name)
    page.keyboard.press("Enter")


@pytest.mark.parametrize(("study", "figures"), [("full", len(FIGURES)), ("bare", len(FIGURES) - 1)])
def test_the_page_alone_fits_any_screen_and_shows_its_figures(
    request, page, tmp_path, study, figures
):
    shutil.copy(request.getfixturevalue(study) / "report.html", tmp_path)
    page.goto((tmp_path / "report.html").as_uri())
    for name in NAMES[-2:]:
        look_up(page, name)
    page.fill("#lookup-box", "_A_very")
    for width in (1400, 768, 320):
        page.set_viewport_size({"width": width, "height": 700})
        assert (
            page.evaluate(
                "document.documentElement.scrollWidth - document.documentElement.clientWidth"
            )
            == 0
        )
        page.evaluate("scrollTo(0, 0)")
        answer = page.locator("h1").bounding_box()
        assert answer["y"] + answer["height"] < 700
    inked = page.eval_on_selector_all("img", INK)
    assert len(inked) == figures
    assert all(0.01 < share < 0.3 for share in inked), inked
    for link in page.locator("nav a").all():
        assert page.locator(link.get_attribute("href")).count() == 1


@pytest.mark.parametrize("width", [375, 1400])
def test_any_horse_is_found_and_drawn_beside_another(page, full, contents, width):
    page.set_viewport_size({"width": width, "height": 700})
    page.goto((full / "report.html").as_uri())
    standings, histories = contents.competitors.standings, contents.competitors.histories
    chosen = [standings.iloc[3], standings[standings["runs"] > 3].iloc[-1]]
    page.fill("#lookup-box", "六十")
    page.locator("#lookup-found button").click()
    look_up(page, chosen[1]["id"].upper())
    page.select_option("#lookup-rating", "local")

    runs = [histories[histories["horse"] == horse["id"]] for horse in chosen]
    for horse, own, row, line in zip(
        chosen,
        runs,
        page.locator("#lookup tbody tr").all(),
        page.locator("#lookup-chart g").all(),
        strict=True,
    ):
        cells = [cell.replace("−", "-") for cell in row.locator("td").all_inner_texts()]
        assert cells[:2] == [f"{horse['rank']:,}", f"{horse['hodge']:.2f}"]
        marks = [
            title.rpartition(", ")[2].split(": ")
            for title in line.locator("title").all_text_contents()
        ]
        assert [day for day, _ in marks] == own["date"].astype(str).tolist()
        assert [float(value) for _, value in marks] == pytest.approx(
            own["local"].tolist(), abs=0.01
        )
    heights = page.eval_on_selector_all(
        "#lookup-chart circle", "marks => marks.map(mark => mark.cy.baseVal.value)"
    )
    assert np.corrcoef(heights, np.concatenate([own["local"] for own in runs]))[
        0, 1
    ] == pytest.approx(-1)

    page.locator("#lookup tbody button").first.click()
    assert page.locator("#lookup-chart g").count() == 1
    look_up(page, "nobody")
    assert page.inner_text("#lookup-status") == "No such name."


def test_tables_and_figures_are_numbered_in_text_and_copy_whole(page, full):
    page.goto((full / "report.html").as_uri())
    copy = "table => (getSelection().selectAllChildren(table), getSelection().toString())"
    copies = [
        table.evaluate(copy).strip().splitlines() for table in page.locator("table:visible").all()
    ]
    for number, (caption, *lines) in enumerate(copies, 1):
        assert re.match(rf"Table {number}\. .*simulated data", caption)
        heads, *rows = (line.split("\t") for line in lines if line)
        assert heads[0].endswith("(simulated)")
        assert len(rows[0]) == len(heads)
        if "The models on the holdout" in caption:
            assert dict(zip(heads, rows[0], strict=True))["Thesis: R²"] == "0.16548"
    assert re.findall(r"Figure (\d+)\.", page.inner_text("main")) == [
        str(n + 1) for n in range(len(FIGURES))
    ]


def test_every_table_fits_a_printed_page(page, full):
    page.goto((full / "report.html").as_uri())
    look_up(page, NAMES[-1])
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 700, "height": 1000})  # A4, less its margins
    assert page.evaluate("document.documentElement.scrollWidth") == 700
    assert page.locator("#lookup-chart").is_visible()
    assert not page.locator("#lookup-box").is_visible()


def test_names_stay_text(page, full):
    page.goto((full / "report.html").as_uri())
    assert page.locator("#horses bdi").all_inner_texts()[: len(NAMES)] == NAMES
    for name in NAMES:
        look_up(page, name)
    assert [
        label.rpartition(" (")[0] for label in page.locator("#lookup th > bdi").all_inner_texts()
    ] == NAMES
    assert page.locator("bdi *, i, u").count() == 0
    assert "<i>races.csv" in page.inner_text("#data")
    assert "[<u>draw, $x$, jockey, trainer]" in page.inner_text("#search")

    page.goto((full / "horses.svg").as_uri())
    labels = [
        f"No. {place}: {name}" for place, name in enumerate([*NAMES[:-1], NAMES[-1][:27] + "…"], 1)
    ]
    assert set(labels) <= set(page.locator("text").all_text_contents())


@pytest.mark.parametrize("study", ["full", "bare"])
def test_no_lettering_is_cut_off_or_overlaps(request, page, study):
    for path in sorted(request.getfixturevalue(study).glob("*.svg")):
        page.goto(path.as_uri())
        (_, sheet), *texts = page.eval_on_selector_all("svg, text", BOXES)
        assert len(texts) > 5
        for text, box in texts:
            assert shared_size(box, sheet) == pytest.approx((box["width"], box["height"]), abs=1), (
                path.name,
                text,
            )
        for (text, box), (other, other_box) in combinations(texts, 2):
            assert min(shared_size(box, other_box)) < 2, (path.name, text, other)


def shared_size(first, second):
    sides = (("left", "right"), ("top", "bottom"))
    return tuple(
        min(first[end], second[end]) - max(first[start], second[start]) for start, end in sides
    )
