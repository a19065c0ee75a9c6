"""Try to fool the verdict, and then to hide a real edge from it: docs/results.md.

    python benchmarks/fooling.py [--studies 20] [--contests 2400] [--ratings noise of_chance ...]

The markets are those of tests/biased_markets.py. Their odds know all that can be known, but are
biased. A study is fooled if any of its ratings is called better than the odds.

Rating is the slow part, so twenty studies share a schedule, its odds and the built-in ratings of
one set of its results. Each draws results and noise of its own, and fits every model afresh.
"""

import argparse
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from hodgerank.contests.history import History
from hodgerank.contests.markets import MARKETS
from hodgerank.contests.names import WIN
from hodgerank.contests.usable import usable_outcomes
from hodgerank.market.gains import book_logliks, compare_models
from hodgerank.market.longshots import twin_chances, with_twins_gains
from hodgerank.market.names import MARKET, tested_pairs
from hodgerank.market.parameters import BootstrapParameters
from hodgerank.market.verdicts import BETTER, PERHAPS_BETTER, judged
from hodgerank.market.walk_forward import Sample, book_dates, fold_starts, rows_before
from hodgerank.ratings.column import ColumnRater
from hodgerank.ratings.rated import Ratings, rate_here
from hodgerank.study.model_inputs import feature_table, walk_forward, with_dates
from hodgerank.study.settings import FitSettings

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from biased_markets import BIASES, KINDS, OF_ODDS, Market, days_of, rated_for, settings_for

RATINGS = ("noise", *OF_ODDS, "hodge", "local", "elo", "form")
SHARED_BY = 20  # studies
EDGE = 0.3  # about the size of Benter's


def applies(kind: str, bias: str) -> bool:
    if bias == "draw":
        return KINDS[kind].draw is not None
    return bias != "home" or kind != "racing"


def verdicts_beside_odds(history: History, rated: Ratings, settings: FitSettings) -> pd.DataFrame:
    """Take just those steps of `fit_models` that lead to these verdicts, in a third of its time."""
    outcomes = with_dates(history, usable_outcomes(history))
    first_scored = settings.periods[1][0]
    (trained,) = rows_before(outcomes["date"], [first_scored])
    train = outcomes[:trained]
    starts = [*fold_starts(book_dates(train)), first_scored]
    forecasts, _ = walk_forward(settings.forecasters(WIN), history, outcomes, rated, starts)
    features = feature_table(history, outcomes, rated, settings.features, MARKETS[WIN], forecasts)

    sample = Sample(outcomes, features)
    models = {name: each for name, each in settings.model_features.items() if MARKET in each}
    cuts = [trained, len(outcomes)]
    chances = {name: np.exp(sample.forecast(each, cuts)) for name, each in models.items()}
    logliks = book_logliks(outcomes[trained:], pd.DataFrame(chances))
    tested = tested_pairs(models)
    gains = compare_models(tested, logliks, BootstrapParameters())
    twins = twin_chances(sample, models, cuts)
    gains = with_twins_gains(gains, outcomes[trained:], twins, BootstrapParameters())
    dates = [book_dates(train), logliks["date"]]
    periods = pd.DataFrame([{"contests": len(each), "days": each.nunique()} for each in dates])
    return judged(gains, models, periods, tested, simulated=True)


def studies(
    kind: str, bias: str, count: int, contests: int, ratings: Sequence[str], edge: float = 0.0
) -> Iterator[pd.DataFrame]:
    """Yield each study's verdicts on its ratings beside the odds, with the gain `planted`."""
    factors = ("tip",) if edge else ()
    case = [list(KINDS).index(kind), BIASES.index(bias)]
    for study in range(count):
        if study % SHARED_BY == 0:
            market = Market(kind, bias, [0, study, *case], contests, edge)
            rated = None
        history = market.history([1, study, *case])
        settings = settings_for(history, ratings, factors=factors)
        rated = rated or rated_for(history, settings)
        columns = [rater for rater in settings.raters if isinstance(rater, ColumnRater)]
        rated |= rate_here(history, days_of(history), columns)

        tested = verdicts_beside_odds(history, rated, settings)
        planted = market.planted_gain(history, contests // 2)
        yield tested.assign(kind=kind, bias=bias, study=study, planted=planted)


def try_to_fool(
    cases: Iterable[tuple[str, str]], count: int, contests: int, ratings: Sequence[str]
) -> None:
    """Run `count` studies of each kind of market and bias in `cases`."""
    print("| market | bias | studies fooled | by |\n|---|---|---|---|")
    tables = []
    for kind, bias in cases:
        if applies(kind, bias):
            table = pd.concat(studies(kind, bias, count, contests, ratings))
            found = table[table["verdict"] == BETTER]
            fooled = found["study"].nunique()
            culprits = ", ".join(found["term"].unique())
            print(f"| {kind} | {bias} | {fooled} of {count} | {culprits} |", flush=True)
            tables.append(table)

    table = pd.concat(tables)
    is_found = table["verdict"] == BETTER
    fooled = is_found.groupby([table["kind"], table["bias"], table["study"]]).any()
    print(f"\nIn all, {fooled.sum()} of {len(fooled)} studies were fooled.")
    print("\nThe most studies of one market that a rating would have fooled, if tested alone:")
    alone = table["verdict"].isin([BETTER, PERHAPS_BETTER])
    counts = alone.groupby([table["term"], table["kind"], table["bias"]]).sum()
    print(counts.groupby("term").agg(["max", "sum"]).to_string())


def plant_edges(kinds: Sequence[str], count: int, contests: int) -> None:
    """Test the edge as a rating of its own, `tip`, and as a factor of `form`."""
    print("\n| market | rating | found in | share of the planted gain |\n|---|---|---|---|")
    for kind in kinds:
        bias = next(bias for bias in BIASES if applies(kind, bias))
        table = pd.concat(studies(kind, bias, count, contests, ("tip", "form"), EDGE))
        for rating, rows in table.groupby("term"):
            found = (rows["verdict"] == BETTER).sum()
            share = rows["delta_loglik"].sum() / rows["planted"].sum()
            print(f"| {kind} | {rating} | {found} of {count} | {share:.0%} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--studies", type=int, default=20, help="of each market with no edge")
    parser.add_argument("--planted", type=int, default=8, help="of each market with one")
    parser.add_argument("--contests", type=int, default=2400, help="half of them for training")
    parser.add_argument("--ratings", nargs="+", default=RATINGS)
    parser.add_argument("--kinds", nargs="+", default=list(KINDS), choices=KINDS)
    parser.add_argument("--biases", nargs="+", default=BIASES, choices=BIASES)
    arguments = parser.parse_args()
    if arguments.studies:
        cases = product(arguments.kinds, arguments.biases)
        try_to_fool(cases, arguments.studies, arguments.contests, arguments.ratings)
    if arguments.planted:
        plant_edges(arguments.kinds, arguments.planted, arguments.contests)


if __name__ == "__main__":
    main()
