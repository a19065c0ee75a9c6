"""Score `form`'s forecast of the two scores beside the market and Dixon-Coles: docs/results.md.

    python benchmarks/lines.py [CONFIG ...]    # about five minutes; needs the `bench` extra

It also checks that the distribution is calibrated at every line, and at each size of margin.
"""

import argparse
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import poisson

from hodgerank import run_study
from hodgerank.config import load_config, read_settings
from hodgerank.contests.history import History
from hodgerank.contests.markets.handicap import HANDICAP
from hodgerank.contests.markets.interface import standing_shares
from hodgerank.contests.markets.total import TOTAL
from hodgerank.contests.names import WIN
from hodgerank.contests.scorelines import Distribution, Scorelines, final_scores, is_low_scoring
from hodgerank.contests.usable import usable_outcomes
from hodgerank.ratings.rated import Ratings, rate_here
from hodgerank.ratings.registry import make_raters
from hodgerank.study.prediction.finished_study import FinishedStudy, finished_study
from hodgerank.study.prediction.scores import scorer_of
from hodgerank.study.scores import EXPECTED, WinFits, forecasts, rated_matches, summary
from hodgerank.study.settings import FitSettings
from hodgerank.study.stages.fit import fit_models
from hodgerank.study.trust import find_trust

ROOT = Path(__file__).parents[1]
EXAMPLES = [Path("examples/football.yaml"), Path("examples/nfl.yaml")]
# Its defaults are those that the search of benchmarks/matches.py chose.
DIXON_COLES = {"function": f"{ROOT}/examples/dixon_coles.py:rate", "every_days": 7}
GOALS = np.arange(16)
FEWEST_EXPECTED = 10  # results on each side of a line, for it to be checked


def days_of(history: History) -> list[date]:
    return sorted(set(history.contests["date"].dt.date))


def rate_form(study: FinishedStudy, history: History, **settings: object) -> Ratings:
    raters = make_raters(["form"], dict(study.config) | settings)
    return rate_here(history, days_of(history.during(*study.config.periods)), raters)


def on_results_alone(study: FinishedStudy) -> pd.DataFrame:
    """Rate and fit with no line or price of any match, and no further measure such as shots."""
    history = study.history
    blank = dict.fromkeys(history.outcomes.filter(regex="odds|line"), np.nan)
    outcomes = history.outcomes.assign(**blank)
    unpriced = History(history.contests, history.entries, outcomes, history.sport)
    changes = {"ratings": ("form",), "market_share": 0.0, "after_race": ()}
    rated = rate_form(study, unpriced, **changes)
    settings = study.config.group(FitSettings).model_copy(update=changes)
    return fit_models(history, rated, settings, WIN).tables["score_summaries"].set_index("contest")


def dixon_coles(study: FinishedStudy, holdout: History) -> pd.DataFrame:
    """Rebuild its chances of each score from its expected goals and its chance of a draw."""
    raters = make_raters(["peer"], {"functions": {"peer": DIXON_COLES}})
    rated = rate_here(study.history, days_of(holdout), raters)["peer"].entries
    rated = rated.loc[holdout.entries.index]
    of_sides = poisson.pmf(GOALS, rated.filter(like="goals").to_numpy())
    chances = of_sides[::2, :, None] * of_sides[1::2, None, :]
    draw = 1 - rated["peer"].to_numpy().reshape(-1, 2).sum(axis=1)
    # The model moves the same chance from each of 1-0 and 0-1 to each of 0-0 and 1-1.
    moved = (draw - np.trace(chances, axis1=1, axis2=2)) / 2
    chances[:, :2, :2] += moved[:, None, None] * np.array([[1, -1], [-1, 1]])
    return summary(holdout, Scorelines(GOALS, chances))


def of_market(holdout: History) -> pd.DataFrame:
    """Take the lines as the expected scores, and the odds without their margin as the chances."""
    table = pd.DataFrame(index=holdout.contests.index)
    for market, expected, sign in zip((HANDICAP, TOTAL), EXPECTED, (-1, 1), strict=True):
        outcomes = holdout.market(market).set_index("contest")
        first, second = outcomes.iloc[::2], outcomes.iloc[1::2]
        table[expected] = sign * first["line"]
        table[market] = second["odds"] / (first["odds"] + second["odds"])
    return table


def losses(holdout: History, summaries: pd.DataFrame) -> dict[str, pd.Series]:
    """Return each match's squared errors, and its log losses scaled to a mean weight of 1."""
    first, second = final_scores(holdout).T
    own = summaries.reindex(holdout.contests.index)
    found = {
        "margin": (own["expected_margin"] - (first - second)) ** 2,
        "sum": (own["expected_total"] - (first + second)) ** 2,
    }
    for market in (HANDICAP, TOTAL):
        bets = usable_outcomes(holdout, market).iloc[::2].set_index("contest")
        chance = own[market][bets.index]
        weight = standing_shares(bets)
        found[market] = -np.log(chance.where(bets["won"] == 1, 1 - chance)) * weight / weight.mean()
    return found


def print_scores(holdout: History, forecasts: dict[str, pd.DataFrame]) -> None:
    print("| | margin, RMSE | total, RMSE | handicap, log loss | total, log loss |")
    own = losses(holdout, forecasts["form"])
    for name, summaries in forecasts.items():
        found = losses(holdout, summaries)
        cells = [f"{found[key].mean() ** 0.5:.3f}" for key in ("margin", "sum")]
        for market in (HANDICAP, TOTAL):
            behind = found[market] - own[market]
            cells.append(f"{found[market].mean():.4f} ({behind.mean():+.4f} ± {behind.sem():.4f})")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def surprises(chances: np.ndarray, happened: np.ndarray) -> np.ndarray:
    """Return for each column how many standard errors more often it happened than forecast."""
    return (happened - chances).sum(axis=0) / np.sqrt((chances * (1 - chances)).sum(axis=0))


def check_lines(name: str, distribution: Distribution, results: np.ndarray) -> None:
    above = 1 - distribution.chances.cumsum(axis=1)
    checked = np.minimum(above.sum(axis=0), (1 - above).sum(axis=0)) >= FEWEST_EXPECTED
    values = distribution.values[checked]
    z = surprises(above[:, checked], results[:, None] > values)
    worst = np.abs(z).argmax()
    print(
        f"{name}: {np.sum(np.abs(z) > 2)} of {len(z)} half lines are over two standard errors out; "
        f"the worst is over {values[worst] + 0.5}, at {z[worst]:+.1f}"
    )


def print_calibration(study: FinishedStudy, holdout: History) -> None:
    scorer = scorer_of(study)
    tables = study.fit.tables
    trust = find_trust(study.history, holdout.market(WIN), study.config.raters)
    win_fits = WinFits(tables["first_stage"], tables["fits"])
    data = rated_matches(scorer, holdout, rate_form(study, study.history), trust, win_fits)
    parts = [part for _, part in forecasts(scorer, tables["score_fits"]["model"].item(), data)]
    results = final_scores(holdout)
    is_played = ~np.isnan(results[:, 0])
    first, second = results[is_played].T
    chances = np.concatenate([part.chances for part in parts])[is_played]
    scorelines = Scorelines(parts[0].scores, chances)

    margins = scorelines.margins()
    check_lines("margin", margins, first - second)
    check_lines("total", scorelines.totals(), first + second)
    for size in range(4 if is_low_scoring(holdout) else 11):
        chance = margins.chances[:, np.abs(margins.values) == size].sum(axis=1)
        happened = np.abs(first - second) == size
        z = surprises(chance, happened)
        print(
            f"  by {size}: forecast {chance.mean():.1%}, happened {happened.mean():.1%}, z {z:+.1f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("configs", type=Path, nargs="*", default=EXAMPLES)
    for path in parser.parse_args().configs:
        settings = read_settings(path)
        del settings["outdir"]
        ran = run_study(**settings)
        study = finished_study(load_config(ran.settings))
        holdout = study.history.during(study.config.holdout)
        found = {
            "market": of_market(holdout),
            "form": study.fit.tables["score_summaries"].set_index("contest"),
            "form, results alone": on_results_alone(study),
        }
        if is_low_scoring(holdout):
            found["Dixon-Coles"] = dixon_coles(study, holdout)
        print(f"\n{path}")
        print_scores(holdout, found)
        print_calibration(study, holdout)


if __name__ == "__main__":
    main()
