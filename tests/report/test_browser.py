"""The page and its figures in Chromium, opened as local files."""

import shutil
from itertools import combinations

import pytest
from report_cases import NAMES

from hodgerank.report.names import FIGURES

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
        yield playwright.chromium.launch(executable_path=chromium, args=["--host-resolver-rules=MAP * ~NOTFOUND"])


@pytest.fixture
def page(browser):
    """A tab that must end with no error, and no request but for the files that it was sent to."""
    faults = []
    with browser.new_context(offline=True) as context:
        tab = context.new_page()
        tab.on("console", lambda message: faults.append(message.text))
        tab.on("pageerror", faults.append)
        tab.on(
            "request", lambda sent: sent.is_navigation_request() or sent.url.startswith("data:") or faults.append(sent)
        )
        yield tab
    assert faults == []


@pytest.mark.parametrize(("study", "figures"), [("full", len(FIGURES)), ("bare", len(FIGURES) - 1)])
def test_the_page_alone_fits_any_screen_and_shows_its_figures(request, page, tmp_path, study, figures):
    shutil.copy(request.getfixturevalue(study) / "report.html", tmp_path)
    page.goto((tmp_path / "report.html").as_uri())
    for width in (1400, 768, 320):
        page.set_viewport_size({"width": width, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth - document.documentElement.clientWidth") == 0
        answer = page.locator("h1").bounding_box()
        assert answer["y"] + answer["height"] < 700
    inked = page.eval_on_selector_all("img", INK)
    assert len(inked) == figures
    assert all(0.01 < share < 0.3 for share in inked), inked
    for link in page.locator("nav a").all():
        assert page.locator(link.get_attribute("href")).count() == 1


def test_names_stay_text(page, full):
    page.goto((full / "report.html").as_uri())
    assert page.locator("#horses bdi").all_inner_texts()[: len(NAMES)] == NAMES
    assert page.locator("bdi *, i, u").count() == 0
    assert "<i>races.csv" in page.inner_text("#data")
    assert "[<u>draw, $x$, jockey, trainer]" in page.inner_text("#search")

    page.goto((full / "horses.svg").as_uri())
    labels = [f"No. {place}: {name}" for place, name in enumerate([*NAMES[:-1], NAMES[-1][:27] + "…"], 1)]
    assert set(labels) <= set(page.locator("text").all_text_contents())


@pytest.mark.parametrize("study", ["full", "bare"])
def test_no_lettering_is_cut_off_or_overlaps(request, page, study):
    for path in sorted(request.getfixturevalue(study).glob("*.svg")):
        page.goto(path.as_uri())
        (_, sheet), *texts = page.eval_on_selector_all("svg, text", BOXES)
        assert len(texts) > 5
        for text, box in texts:
            assert shared_size(box, sheet) == pytest.approx((box["width"], box["height"]), abs=1), (path.name, text)
        for (text, box), (other, other_box) in combinations(texts, 2):
            assert min(shared_size(box, other_box)) < 2, (path.name, text, other)


def shared_size(first, second):
    sides = (("left", "right"), ("top", "bottom"))
    return tuple(min(first[end], second[end]) - max(first[start], second[start]) for start, end in sides)
