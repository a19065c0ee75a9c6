from dataclasses import replace

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.font_manager import findfont, fontManager
from matplotlib.text import Text
from report_cases import lettering

from hodgerank.io import fonts
from hodgerank.study.report.figures import DRAWINGS
from hodgerank.study.report.figures.bank import extremes
from hodgerank.study.report.figures.calibration import merged
from hodgerank.study.report.figures.canvas import house_style, labelled_rows, outline, render
from hodgerank.study.report.figures.ratings import broken_at_gaps

pytestmark = pytest.mark.xdist_group("report")


def drawn(name, contents):
    with house_style():
        return DRAWINGS[name](contents)


def rendered(name, contents):
    with house_style():
        return render(DRAWINGS[name](contents), contents.study["simulated"])


def test_every_figure_of_a_simulated_study_says_so(full, bare):
    for folder, count in ((full, len(DRAWINGS)), (bare, 0)):
        assert (
            sum("SIMULATED DATA" in lettering(path.read_bytes()) for path in folder.glob("*.svg"))
            == count
        )


def test_the_pdfs_are_drawings_one_column_wide_that_need_no_font(full):
    for name in DRAWINGS:
        pdf = (full / f"{name}.pdf").read_bytes()
        assert b"/MediaBox [ 0 0 244.8 " in pdf
        assert b"/Subtype /Image" not in pdf
        assert b"/BaseFont" not in pdf


def test_a_figure_is_the_same_every_time_whatever_the_users_style(full, contents):
    with mpl.rc_context({"text.usetex": True, "font.size": 30, "savefig.bbox": "tight"}):
        again = rendered("gains", contents)
    assert again == ((full / "gains.svg").read_bytes(), (full / "gains.pdf").read_bytes())


def test_a_name_that_no_font_can_letter_leaves_its_number():
    plain, unknown = Text(text="No. 1: Überflieger"), Text(text="No. 2: \U000e0fff")
    for text in (plain, unknown):
        outline(text)
    assert (plain.get_text(), unknown.get_text()) == ("No. 1: Überflieger", "No. 2")


@pytest.mark.filterwarnings("error")
def test_a_chinese_name_is_drawn_without_warnings(contents, caplog):
    assert "No. 4: 金鎗六十" in lettering(rendered("horses", contents).svg)
    assert not caplog.text


@pytest.fixture
def fonts_installed_later(monkeypatch):
    """Matplotlib's cached list has one font, and the system has another, with a script A that the first lacks."""
    regular, other = (findfont(family) for family in ("DejaVu Sans Mono", "STIXGeneral"))
    monkeypatch.setattr(
        fontManager, "ttflist", [font for font in fontManager.ttflist if font.fname == regular]
    )
    monkeypatch.setattr(fonts, "findSystemFonts", lambda: [other, __file__])
    fonts.installed_fonts.cache_clear()
    yield
    fonts.installed_fonts.cache_clear()


@pytest.mark.usefixtures("fonts_installed_later")
def test_a_font_installed_after_matplotlibs_first_run_draws_only_the_missing_letters():
    text = Text(text="No. 1: \U0001d49c", family="DejaVu Sans Mono")
    outline(text)
    assert (text.get_text(), text.get_fontfamily()) == (
        "No. 1: \U0001d49c",
        ["DejaVu Sans Mono", "STIXGeneral"],
    )


def test_long_chinese_labels_leave_room_for_the_axes():
    with house_style():
        assert labelled_rows(["評分" * 20]).get_position().width > 0.3


def test_the_gains_are_those_of_the_table(contents):
    (axes,) = drawn("gains", contents).axes
    models = contents.models.set_index("model").loc[
        ["odds+" + label.get_text() for label in axes.get_yticklabels()]
    ]
    marks = dict(zip(*reversed(axes.get_legend_handles_labels()), strict=True))
    assert marks["this study"].get_xdata().tolist() == models["delta_r2"].tolist()
    plain, joint = (
        np.array(marks[name].get_segments())[..., 0]
        for name in ("95% interval", "allowing for 4 tries")
    )
    assert plain == pytest.approx(models[["delta_r2_low", "delta_r2_high"]].to_numpy())
    assert np.diff(joint) / np.diff(plain) == pytest.approx(
        2.587 / 2.007, abs=1e-3
    )  # t, at 53 days


def test_the_bank_and_drawdown_are_those_of_the_table(contents):
    beside, fall, alone = drawn("bank", contents).axes
    kelly = contents.betting.query("strategy == 'kelly'").set_index("model")
    ratings = contents.study["ratings"]
    with_odds = kelly.loc[["odds", *(f"odds+{rating}" for rating in ratings)]]
    assert [line.get_ydata()[-1] for line in beside.lines] == with_odds["final_bank"].tolist()
    assert [line.get_ydata().max() / 100 for line in fall.lines] == pytest.approx(
        with_odds["drawdown_share"].tolist()
    )
    assert [line.get_ydata()[-1] for line in alone.lines] == kelly.loc[
        ratings, "final_bank"
    ].tolist()


def test_a_bank_that_explodes_or_is_lost_is_drawn(contents):
    growth = np.geomspace(1e3, 1e240, len(contents.bank))
    bank = contents.bank.assign(
        **{"kelly_odds+hodge": growth, "kelly_odds+local": 0.0, "kelly_hodge": 0.0}
    )
    assert "Bank: the odds and a rating (log)" in lettering(
        rendered("bank", replace(contents, bank=bank)).svg
    )


def test_the_search_shows_intervals_and_a_small_difference_as_small(contents):
    (axes,) = drawn("search", contents).axes
    marks = dict(zip(*reversed(axes.get_legend_handles_labels()), strict=True))
    assert (len(marks["chosen"].get_xdata()), len(marks["95% interval"].get_segments())) == (3, 12)
    assert min(marks["not chosen"].get_xdata()) == pytest.approx(-0.00027)
    assert np.ptp(axes.get_xlim()) > 30 * 0.0003


def test_the_coverage_counts_each_race_once(contents):
    everything, _, holdout = (
        layer.get_data().values.sum() for layer in drawn("coverage", contents).axes[0].patches
    )
    assert (everything, holdout) == (
        contents.counts["races"][0],
        contents.periods["races"].iloc[-1],
    )


def test_thinning_keeps_the_ends_and_every_spike():
    values = np.zeros(9000)
    values[[1234, 1235, 7777]] = 5, -3, 2
    kept = extremes(values)
    assert {0, 1234, 1235, 7777, 8999} <= set(kept)
    assert len(kept) < 400


def test_merged_bins_weigh_each_runner_alike():
    bins = pd.DataFrame(
        {"runners": [10, 30] * 10, "probability": [0.1, 0.5] * 10, "win_rate": [0, 0.4] * 10}
    )
    assert merged(bins).to_numpy() == pytest.approx(
        np.tile([0.4, 0.3, 2 * np.sqrt(0.24 / 40)], (10, 1))
    )


def test_no_line_crosses_a_break_in_racing():
    dates = pd.to_datetime(["2020-01-01", "2020-01-05", "2020-01-08", "2020-04-01", "2020-04-05"])
    assert broken_at_gaps(pd.DataFrame({"date": dates, "edges": 1}))["edges"].fillna(
        0
    ).tolist() == [1, 1, 1, 0, 1, 1]


def test_a_study_with_no_rated_horse_says_so(contents):
    unrated = replace(
        contents.competitors, histories=contents.competitors.histories.assign(hodge=np.nan)
    )
    assert "No horse has a rating to compare" in lettering(
        rendered("horses", replace(contents, competitors=unrated)).svg
    )


def test_a_large_study_makes_small_figures(contents):
    random = np.random.default_rng(0)
    windows = pd.DataFrame(
        random.random((1800, 4)), columns=["vertices", "edges", "cyclicity", "seconds"]
    )
    windows["date"] = pd.date_range("2010-01-01", periods=len(windows))
    banks = contents.bank.filter(like="kelly_").columns
    bank = pd.DataFrame(
        1000 * np.exp(random.normal(0, 0.01, (9000, len(banks))).cumsum(axis=0)), columns=banks
    )
    bank["date"] = pd.date_range("2014-01-01", periods=360).repeat(25)
    for name in ("windows", "bank"):
        assert (
            max(map(len, rendered(name, replace(contents, windows=windows, bank=bank)))) < 200_000
        ), name
