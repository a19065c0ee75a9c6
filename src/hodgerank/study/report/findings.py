"""Put the verdicts into sentences, for the report's headline and the terminal."""

from collections.abc import Mapping, Sequence

import pandas as pd

from hodgerank.contests.names import WIN
from hodgerank.contests.sport import Sport
from hodgerank.market.models import LESS_OFTEN, MORE_OFTEN
from hodgerank.market.names import MARKET, NO_RATING, ODDS, UNIFORM
from hodgerank.market.verdicts import (
    BETTER,
    MENDS_ODDS,
    NEGLIGIBLE,
    PERHAPS_BETTER,
    PERHAPS_WORSE,
    UNCLEAR,
    UNKNOWN,
    WORSE,
)
from hodgerank.study.report import thesis
from hodgerank.study.report.contents import Contents
from hodgerank.study.report.formats import MISSING, in_words, interval, number, percent
from hodgerank.study.report.markets import MarketContents
from hodgerank.words import counted

GAIN_SOUGHT = thesis.MODELS["odds+local"]["delta_r2"]  # the larger of the thesis's two

# What each verdict says of a rating beside the odds, in the order in which they are given.
BESIDE_ODDS = {
    BETTER: "added to {base}, by more than chance readily explains",
    PERHAPS_BETTER: "seemed to add to {base}, but with {tries} tried that could be chance",
    NEGLIGIBLE: "made a negligible difference to {base}, too small to bet on",
    MENDS_ODDS: (
        "gained only by mending a bias between favourites and longshots, which the odds alone show"
    ),
    WORSE: "made the forecasts worse than {alone} alone, by more than chance readily explains",
    PERHAPS_WORSE: (
        "seemed to make the forecasts worse than {alone} alone, "
        "but with {tries} tried that could be chance"
    ),
    UNCLEAR: "added nothing to {base} that can be told from chance",
}
# The same for a model in a study without odds.
WITHOUT_ODDS = {
    BETTER: "forecast better than {base}, by more than chance readily explains",
    PERHAPS_BETTER: "seemed to forecast better than {base}, but that could be chance",
    NEGLIGIBLE: "made a negligible difference to the forecasts of {base}",
    UNCLEAR: "could not be told from {base}",
    PERHAPS_WORSE: "seemed to forecast worse than {base}, but that could be chance",
    WORSE: "forecast worse than {base}, by more than chance readily explains",
}
NULL_RESULTS = (UNCLEAR, NEGLIGIBLE, MENDS_ODDS, PERHAPS_BETTER, PERHAPS_WORSE)
SIZED = (BETTER, PERHAPS_BETTER, NEGLIGIBLE)  # a rating with such a verdict gets its own sentence

# Which way a gain goes, and how large it is.
DIRECTIONS = {
    MORE_OFTEN: ": the {competitors} that it rated higher won more often than {said} said",
    LESS_OFTEN: (
        ", and in reverse: the {competitors} that it rated higher won less often than {said} said"
    ),
}
SIZE = ", and the winner's chance was {size} {change} with it, on average"
WORTH = (
    "At fair odds, a Kelly bettor's bank would have grown by that {size} a {contest}; a "
    "bookmaker's margin takes some or all of it."
)


def summary(contents: Contents) -> list[str]:
    """Give the answer in a few lines, for the terminal."""
    markets = contents.markets
    top = headline(markets)
    lines = [f"SIMULATED data. {top}" if contents.simulated else top]
    for market in markets:
        rest = [sentence for sentence in answer_of(market) if sentence != top]
        if len(markets) > 1:
            lines.append(" ".join([f"{market.name.capitalize()}:", *rest, _main_figures(market)]))
            continue
        if rest:
            lines.append(" ".join(rest))
        lines.append(_main_figures(market))
    return lines


def _main_figures(market: MarketContents) -> str:
    base = market.models.set_index("model").loc[market.baseline]
    contests = counted(base["holdout_contests"], f"holdout {market.sport.contest}")
    score = f"On {contests}, the model {market.baseline} had an R² of {number(base['r2'], '.4f')}."
    if market.tested.empty:
        return score
    best = market.tested.sort_values("delta_r2").iloc[-1]
    gain = number(best["delta_r2"], "+.5f")
    bounds = interval(best, "delta_r2", "+.5f")
    bounds = "" if bounds == MISSING else f" (95% interval {bounds})"
    return f"{score} The best gain was {gain}, by {best['model']} over {best['baseline']}{bounds}."


def headline(markets: Sequence[MarketContents]) -> str:
    """Say in one sentence what the study shows. What follows a colon is the detail."""
    leaks = [warning for market in markets for warning in market.leaks]
    if leaks:
        return leaks[0]
    if len(markets) == 1:
        return answer_of(markets[0])[0]
    tested = {market.name: market.tested for market in markets if market.priced}
    return across_markets(tested, markets[0].sport)


def across_markets(tested: Mapping[str, pd.DataFrame], sport: Sport) -> str:
    """Say in which markets a rating gained, which way and how much, and in which none did."""
    gains = _with_verdict(tested, BETTER)
    doubtful = _with_verdict(tested, PERHAPS_BETTER)
    doubtful = {name: rows for name, rows in doubtful.items() if name not in gains}
    too_few = [name for name, rows in tested.items() if UNKNOWN in set(rows["verdict"])]
    untested = [name for name, rows in tested.items() if rows.empty]
    null = [name for name in tested if name not in (*gains, *doubtful, *too_few, *untested)]

    clauses = []
    for name, rows in gains.items():
        clauses.append(f"the {_gainers(rows)} added to the {name} market")
    for name, rows in doubtful.items():
        clauses.append(
            f"the {_gainers(rows)} seemed to add to the {name} market, but that could be chance"
        )
    if null:
        nothing = "the ratings added nothing to the {} that can be told from chance"
        clauses.append(nothing.format(_named(null, "market")))
    if too_few:
        template = "the study has too few {contests} to judge the {markets}"
        clauses.append(sport.say(template, markets=_named(too_few, "market")))
    if untested:
        clauses.append(f"no rating forecasts the {_named(untested, 'market')}")

    sentence = "; ".join(clauses)
    if gains:
        lifts = pd.concat(gains.values())["winner_lift"]
        size = ("up to " if len(lifts) > 1 else "") + percent(lifts.max())
        sentence += f": where there was a gain, the winner's chance was {size} higher, on average"
    return f"T{sentence[1:]}."


def _with_verdict(tested: Mapping[str, pd.DataFrame], verdict: str) -> dict[str, pd.DataFrame]:
    """Return the rows that have a verdict, for each market with any."""
    found = {name: rows[rows["verdict"] == verdict] for name, rows in tested.items()}
    return {name: rows for name, rows in found.items() if len(rows)}


def _gainers(rows: pd.DataFrame) -> str:
    """Name the ratings behind some gains, and mark those that gained by being opposed."""
    is_reversed = rows["direction"] == LESS_OFTEN
    terms = rows["term"].mask(is_reversed, rows["term"] + " (in reverse)")
    return _named(terms.unique().tolist(), "rating")


def answer_of(market: MarketContents) -> list[str]:
    """Say in sentences what the study shows of one market, the most important first."""
    sport = market.sport
    if not market.is_win:  # what a rating favours may be no competitor, as in a total
        sport = sport.model_copy(update={"competitor": market.outcome})
    return answer(market.tested, market.leaks, sport, len(market.study["markets"]), market.name)


def answer(
    tested: pd.DataFrame, leaks: Sequence[str], sport: Sport, markets: int = 1, name: str = WIN
) -> list[str]:
    """Say in sentences what the study shows, the headline first.

    Args:
        tested: The rows of `verdicts.judged` that ask whether a term adds to the rest.
        leaks: The warnings of any that are likely leaks.
        sport: The sport whose words to use.
        markets: The number of the study's markets.
        name: This market's name, which the sentences give if there are several.
    """
    if tested.empty:
        return [
            "None of the study's ratings forecasts this market, so it has only the odds' model."
        ]
    if tested["with_odds"].any():
        return [*leaks, *_answer_beside_odds(tested, sport, markets, name)]
    return _answer_without_odds(tested, sport)


def _answer_beside_odds(tested: pd.DataFrame, sport: Sport, markets: int, name: str) -> list[str]:
    """Say what each rating added to its baseline."""
    market = "the market" if markets == 1 else f"the {name} market"
    verdicts = set(tested["verdict"])
    if UNKNOWN in verdicts:
        too_few = "The study has too few {contests} to say whether the ratings added to {market}."
        return [sport.say(too_few, market=market)]
    if verdicts == {UNCLEAR} and tested["term"].nunique() > 1:
        return [f"The ratings added nothing to {market} that can be told from chance."]

    tries = f"{len(tested)} {tried(tested)}" if markets == 1 else f"{markets} markets"
    sentences = []
    for baseline in tested["baseline"].unique():
        rows = tested[tested["baseline"] == baseline]
        base = market if baseline == ODDS else f"the model {baseline}"
        alone = "the odds" if baseline == ODDS else base
        for verdict, phrase in BESIDE_ODDS.items():
            finding = phrase.format(base=base, alone=alone, tries=tries)
            for group in _sentence_groups(rows, verdict):
                terms = group["term"].tolist()
                subject = "odds" if terms == [MARKET] else _named(terms, "rating")
                sentences.append(f"The {subject} {finding}{_way_and_size(group, alone, sport)}.")
                if verdict == BETTER and baseline == ODDS:
                    size = percent(group["winner_lift"].item())
                    sentences.append(sport.say(WORTH, size=size))
    return sentences


def _answer_without_odds(tested: pd.DataFrame, sport: Sport) -> list[str]:
    """Say which models forecast better than their baselines, the best first."""
    if UNKNOWN in set(tested["verdict"]):
        return [sport.say("The study has too few {contests} to say which rating forecasts best.")]

    sentences = []
    for verdict, phrase in WITHOUT_ODDS.items():
        for baseline in tested["baseline"].unique():
            rows = tested[tested["baseline"] == baseline]
            finding = phrase.format(base=baseline)
            said = "chance alone" if baseline in (UNIFORM, NO_RATING) else baseline
            for group in _sentence_groups(rows, verdict):
                subject = _named(group["model"].tolist(), "model")
                sentences.append(f"The {subject} {finding}{_way_and_size(group, said, sport)}.")
    return sentences


def _sentence_groups(rows: pd.DataFrame, verdict: str) -> list[pd.DataFrame]:
    """Divide the rows that have a verdict among sentences, the largest gain first."""
    rows = rows[rows["verdict"] == verdict]
    if verdict in SIZED:
        rows = rows.sort_values("delta_r2", ascending=False, kind="stable")
        return [rows.iloc[[place]] for place in range(len(rows))]
    return [rows] if len(rows) else []


def _way_and_size(group: pd.DataFrame, said: str, sport: Sport) -> str:
    """End the sentence of one of the `_sentence_groups`. `said` names the baseline."""
    gain = group.iloc[0]
    if gain["verdict"] not in SIZED:
        return ""
    size = percent(abs(gain["winner_lift"]))
    if gain["winner_lift"] < 0:
        return SIZE.format(size=size, change="lower")
    way = sport.say(DIRECTIONS[gain["direction"]], said=said)
    return way + SIZE.format(size=size, change="higher")


def _named(names: Sequence[str], noun: str) -> str:
    """Give, say, "elo rating" or "elo and form ratings"."""
    ending = "s" if len(names) > 1 else ""
    return f"{in_words(names)} {noun}{ending}"


def tried(tested: pd.DataFrame) -> str:
    """Name what was tried: ratings, unless some are in joint models."""
    return "ratings" if tested["baseline"].nunique() == 1 else "models"


def power(tested: pd.DataFrame, needed: float, like_thesis: bool = True) -> list[str]:
    """Say how small a gain could have been detected, and whether the thesis's could be missed.

    Args:
        tested: As for `answer`.
        needed: The holdout's `gain_needed`.
        like_thesis: Whether the thesis's gain is one to look for.
    """
    if tested.empty or UNKNOWN in set(tested["verdict"]):
        return []
    least = number(tested["detectable_gain"].min(), ".5f")
    most = number(tested["detectable_gain"].max(), ".5f")
    detectable = least if least == most else f"{least} to {most}"
    sentences = [
        "Four times in five, a holdout of this size would detect a true gain of "
        f"{number(needed, '.5f')} from any rating.",
        "For the forecasts fitted here, the smallest gain that it could have detected is "
        f"{detectable}. The first figure is the safer guide, since the second shrinks as a model "
        "nears its baseline.",
    ]

    null_results = tested[tested["verdict"].isin(NULL_RESULTS)]
    if like_thesis and len(null_results):
        smallest_seen = max(needed, null_results["detectable_gain"].max())
        if smallest_seen > GAIN_SOUGHT:
            sentences.append(
                "A real gain of the thesis's size could easily be missed, "
                "so a null result here says little."
            )
    return sentences


def label(model: str, baseline: str) -> str:
    """Name a tested model: by its rating, if it is that rating beside the odds."""
    return model.removeprefix(f"{ODDS}+") if baseline == ODDS else model
