from dataclasses import replace

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.dates import date2num
from matplotlib.font_manager import findfont, fontManager
from matplotlib.text import Text
from report_cases import lettering, with_win

from hodgerank.io import fonts
from hodgerank.study.report.figures import MARKET_DRAWINGS, STUDY_DRAWINGS
from hodgerank.study.report.figures.bank import extremes
from hodgerank.study.report.figures.calibration import merged
from hodgerank.study.report.figures.canvas import house_style, labelled_rows
from hodgerank.study.report.figures.rendering import outline, render
from hodgerank.study.report.figures.windows import broken_at_gaps
from hodgerank.study.report.trends import spells

pytestmark = pytest.mark.xdist_group("report")


DRAWINGS = STUDY_DRAWINGS | MARKET_DRAWINGS


def drawn(name, contents):
    with house_style():
        return DRAWINGS[name](contents.win if name in MARKET_DRAWINGS else contents)


def rendered(name, contents):
    with house_style():
        return render(drawn(name, contents), contents.simulated)


def marks_by_label(axes):
    handles, labels = axes.get_legend_handles_labels()
    return dict(zip(labels, handles, strict=True))


def count_marked_as_simulated(report):
    pictures = [data for path, data in report.files.items() if path.endswith(".svg")]
    return sum("SIMULATED DATA" in lettering(svg) for svg in pictures)


def test_every_figure_of_a_simulated_study_says_so(full, bare):
    assert count_marked_as_simulated(full) == len(DRAWINGS)
    assert count_marked_as_simulated(bare) == 0


def test_the_pdfs_are_drawings_one_column_wide_that_need_no_font(full):
    for name in DRAWINGS:
        pdf = full.files[f"figures/{name}.pdf"]
        assert b"/MediaBox [ 0 0 244.8 " in pdf
        assert b"/Subtype /Image" not in pdf
        assert b"/BaseFont" not in pdf


def test_a_figure_is_the_same_every_time_whatever_the_users_style(full, contents):
    with mpl.rc_context({"text.usetex": True, "font.size": 30, "savefig.bbox": "tight"}):
        again = rendered("gains", contents)
    assert again.svg == full.files["figures/gains.svg"]
    assert again.pdf == full.files["figures/gains.pdf"]


@pytest.mark.parametrize(
    ("label", "expected"),
    [("No. 1: Überflieger", "No. 1: Überflieger"), ("No. 2: \U000e0fff", "No. 2")],
)
def test_a_name_that_no_font_can_letter_leaves_its_number(label, expected):
    text = Text(text=label)
    outline(text)
    assert text.get_text() == expected


@pytest.mark.filterwarnings("error")
def test_a_chinese_name_is_drawn_without_warnings(contents, caplog):
    assert "No. 4: 金鎗六十" in lettering(rendered("leaders", contents).svg)
    assert not caplog.text


@pytest.fixture
def fonts_installed_later(monkeypatch):
    """Matplotlib's cached list has one font. The system has another, with a script A."""
    regular = findfont("DejaVu Sans Mono")
    other = findfont("STIXGeneral")
    cached = [font for font in fontManager.ttflist if font.fname == regular]
    monkeypatch.setattr(fontManager, "ttflist", cached)
    monkeypatch.setattr(fonts, "findSystemFonts", lambda: [other, __file__])
    fonts.installed_fonts.cache_clear()
    yield
    fonts.installed_fonts.cache_clear()


@pytest.mark.usefixtures("fonts_installed_later")
def test_a_font_installed_after_matplotlibs_first_run_draws_only_the_missing_letters():
    text = Text(text="No. 1: \U0001d49c", family="DejaVu Sans Mono")
    outline(text)
    assert text.get_text() == "No. 1: \U0001d49c"
    assert text.get_fontfamily() == ["DejaVu Sans Mono", "STIXGeneral"]


def test_long_chinese_labels_leave_room_for_the_axes():
    with house_style():
        assert labelled_rows(["評分" * 20]).get_position().width > 0.3


def test_the_gains_are_those_of_the_table(contents):
    (axes,) = drawn("gains", contents).axes
    names = ["odds+" + label.get_text() for label in axes.get_yticklabels()]
    models = contents.win.models.set_index("model").loc[names]
    marks = marks_by_label(axes)
    assert marks["this study"].get_xdata().tolist() == models["delta_r2"].tolist()

    plain = np.array(marks["95% interval"].get_segments())[..., 0]
    joint = np.array(marks["allowing for 4 tries"].get_segments())[..., 0]
    assert plain == pytest.approx(models[["delta_r2_low", "delta_r2_high"]].to_numpy())
    ratio_of_t = 2.587 / 2.007  # at 53 days
    assert np.diff(joint) / np.diff(plain) == pytest.approx(ratio_of_t, abs=1e-3)


def last_values(axes):
    return [line.get_ydata()[-1] for line in axes.lines]


def test_the_bank_and_drawdown_are_those_of_the_table(contents):
    beside, fall, alone = drawn("bank", contents).axes
    kelly = contents.win.betting.query("strategy == 'kelly'").set_index("model")
    ratings = contents.study["ratings"]
    with_odds = kelly.loc[["odds", *(f"odds+{rating}" for rating in ratings)]]
    assert last_values(beside) == with_odds["final_bank"].tolist()
    assert last_values(alone) == kelly.loc[ratings, "final_bank"].tolist()
    deepest = [line.get_ydata().max() / 100 for line in fall.lines]
    assert deepest == pytest.approx(with_odds["drawdown_share"].tolist())


def test_a_bank_that_explodes_or_is_lost_is_drawn(contents):
    bank = contents.win.bank.copy()
    bank["kelly_odds+hodge"] = np.geomspace(1e3, 1e240, len(bank))
    bank[["kelly_odds+local", "kelly_hodge"]] = 0.0
    figure = rendered("bank", with_win(contents, bank=bank))
    assert "Bank: the odds and a rating (log)" in lettering(figure.svg)


def test_the_search_shows_intervals_and_a_small_difference_as_small(contents):
    (axes,) = drawn("search", contents).axes
    marks = marks_by_label(axes)
    assert len(marks["chosen"].get_xdata()) == 3
    assert len(marks["95% interval"].get_segments()) == 12
    assert min(marks["not chosen"].get_xdata()) == pytest.approx(-0.00027)
    assert np.ptp(axes.get_xlim()) > 30 * 0.0003


def test_the_coverage_counts_each_contest_once(contents):
    (axes,) = drawn("coverage", contents).axes
    everything, _, holdout = axes.patches
    assert everything.get_data().values.sum() == contents.counts["contests"][0]
    assert holdout.get_data().values.sum() == contents.win.periods["contests"].iloc[-1]


def test_thinning_keeps_the_ends_and_every_spike():
    values = np.zeros(9000)
    values[[1234, 1235, 7777]] = 5, -3, 2
    kept = extremes(values)
    assert {0, 1234, 1235, 7777, 8999} <= set(kept)
    assert len(kept) < 400


def test_merged_bins_weigh_each_entrant_alike():
    bins = pd.DataFrame(
        {"entrants": [10, 30] * 10, "probability": [0.1, 0.5] * 10, "win_rate": [0, 0.4] * 10}
    )
    each_group = [0.4, 0.3, 2 * np.sqrt(0.24 / 40)]
    assert merged(bins).to_numpy() == pytest.approx(np.tile(each_group, (10, 1)))


def test_no_line_crosses_a_break_in_the_results():
    dates = pd.to_datetime(["2020-01-01", "2020-01-05", "2020-01-08", "2020-04-01", "2020-04-05"])
    broken = broken_at_gaps(pd.DataFrame({"date": dates, "edges": 1}))
    assert broken["edges"].fillna(0).tolist() == [1, 1, 1, 0, 1, 1]


def test_a_leaders_line_breaks_at_an_absence_and_averages_a_busy_spell():
    busy = pd.date_range("2010-01-01", periods=200)
    later = pd.to_datetime(["2015-01-01", "2015-05-01"])
    ratings = pd.Series([1.0, -1.0] * 100 + [5, 7], busy.append(later))
    first, second = spells(ratings, span=pd.Timedelta(days=2000))
    assert first.tolist() == [0, 0, 0, 0]
    assert second.to_dict() == dict(zip(later, [5, 7], strict=True))


def test_the_leaders_end_at_the_standings_ratings_on_their_day(contents):
    later = replace(contents.competitors, date="2022-01-01")
    (axes,) = drawn("leaders", replace(contents, competitors=later)).axes
    today = date2num(pd.Timestamp(later.date))
    ends = [mark.get_xydata().tolist() for mark in marks_by_label(axes).values()]
    assert ends == [[[today, rating]] for rating in later.top["hodge"].head(5)]
    assert axes.get_xlim()[1] > today
    steps = [np.diff(line.get_xydata()[:, 0]) for line in axes.lines]
    assert np.concatenate(steps).max() < 200


def test_a_study_with_no_rated_competitor_says_so(contents):
    histories = contents.competitors.histories.assign(hodge=np.nan)
    unrated = replace(contents.competitors, histories=histories)
    figure = rendered("leaders", replace(contents, competitors=unrated))
    assert "No horse has a rating to compare" in lettering(figure.svg)


@pytest.mark.parametrize("name", ["windows", "bank"])
def test_a_large_study_makes_small_figures(contents, name):
    random = np.random.default_rng(0)
    columns = ["vertices", "edges", "cyclicity", "seconds"]
    windows = pd.DataFrame(random.random((1800, 4)), columns=columns)
    windows["date"] = pd.date_range("2010-01-01", periods=len(windows))

    ledgers = contents.win.bank.filter(like="kelly_").columns
    growth = random.normal(0, 0.01, (9000, len(ledgers))).cumsum(axis=0)
    bank = pd.DataFrame(1000 * np.exp(growth), columns=ledgers)
    bank["date"] = pd.date_range("2014-01-01", periods=360).repeat(25)

    figure = rendered(name, with_win(replace(contents, windows=windows), bank=bank))
    assert len(figure.svg) < 200_000
    assert len(figure.pdf) < 200_000


@pytest.mark.parametrize("name", ["calibration", "residuals"])
def test_chances_at_a_line_fill_their_axis(contents, name):
    bins = contents.win.residuals
    near_half = 0.45 + 0.1 * bins["probability"] / bins["probability"].max()
    bins = bins.assign(probability=near_half, win_rate=near_half, entrants=1000)
    assert drawn(name, with_win(contents, residuals=bins)).axes[-1].get_xlim()[0] == 0
    with house_style():
        figure = DRAWINGS[name](replace(contents.win, name="total", residuals=bins))
    low, high = figure.axes[-1].get_xlim()
    assert 0.4 < low < near_half.median() < high < 0.6
