"""Put the verdicts into sentences, for the report's headline and the terminal."""

from collections.abc import Sequence

import pandas as pd

from hodgerank.market.names import MARKET, ODDS
from hodgerank.study.report import thesis
from hodgerank.study.report.contents import Contents
from hodgerank.study.report.formats import MISSING, in_words, interval, number
from hodgerank.study.report.verdicts import BETTER, PERHAPS_BETTER, PERHAPS_WORSE, UNCLEAR, UNKNOWN, WORSE

GAIN_SOUGHT = thesis.MODELS["odds+local"]["delta_r2"]  # the larger of the thesis's two


def summary(contents: Contents) -> list[str]:
    """Give the answer in two or three lines, for the terminal."""
    say, base = contents.sport.say, contents.models.set_index("model").loc[contents.baseline]
    headline, *rest = map(say, answer(contents.tested, contents.leaks))
    best = contents.tested.sort_values("delta_r2").iloc[-1]
    bounds = interval(best, "delta_r2", "+.5f")
    figures = say(
        "On {:,} holdout races, the model {} had an R² of {}. The best gain was {}, by {} over {}{}.",
        *(base["holdout_races"], contents.baseline, number(base["r2"], ".4f")),
        *(number(best["delta_r2"], "+.5f"), best["model"], best["baseline"]),
        f" (95% interval {bounds})" * (bounds != MISSING),
    )
    mark = "SIMULATED data. " if contents.study["simulated"] else ""
    return list(filter(None, [mark + headline, " ".join(rest), figures]))


def answer(tested: pd.DataFrame, leaks: Sequence[str]) -> list[str]:
    """Say in sentences, the headline first, what the `judged` rows of "adds" show. `leaks` has their warnings."""
    if not tested["with_odds"].any():
        return answer_without_odds(tested)
    if UNKNOWN in set(tested["verdict"]):
        return [
            *leaks,
            "The study has too few races to say whether the ratings added to the market.",
        ]
    if set(tested["verdict"]) == {UNCLEAR} and tested["term"].nunique() > 1:
        return ["The ratings added nothing to the market that can be told from chance."]
    doubt = f"but with {len(tested)} {tried(tested)} tried that could be chance"
    outcomes = {
        BETTER: "added to {base}, by more than chance readily explains",
        PERHAPS_BETTER: f"seemed to add to {{base}}, {doubt}",
        WORSE: "made the forecasts worse than {alone} alone, by more than chance readily explains",
        PERHAPS_WORSE: f"seemed to make the forecasts worse than {{alone}} alone, {doubt}",
        UNCLEAR: "added nothing to {base} that can be told from chance",
    }
    sentences = list(leaks)
    for baseline in tested["baseline"].unique():
        base, alone = (
            ("the market", "the odds") if baseline == ODDS else (f"the model {baseline}",) * 2
        )
        for kind, outcome in outcomes.items():
            if names := tested["term"][
                (tested["baseline"] == baseline) & (tested["verdict"] == kind)
            ].tolist():
                subject = (
                    "odds"
                    if names == [MARKET]
                    else f"{in_words(names)} rating{'s' * (len(names) > 1)}"
                )
                sentences.append(f"The {subject} {outcome.format(base=base, alone=alone)}.")
    return sentences


def answer_without_odds(tested: pd.DataFrame) -> list[str]:
    """Say which models forecast better than their baselines, the best first."""
    if UNKNOWN in set(tested["verdict"]):
        return ["The study has too few races to say which rating forecasts best."]
    outcomes = {
        BETTER: "forecast better than {}, by more than chance readily explains",
        PERHAPS_BETTER: "seemed to forecast better than {}, but that could be chance",
        UNCLEAR: "could not be told from {}",
        PERHAPS_WORSE: "seemed to forecast worse than {}, but that could be chance",
        WORSE: "forecast worse than {}, by more than chance readily explains",
    }
    found = (
        tested.reset_index(drop=True)
        .groupby(["verdict", "baseline"], sort=False)["model"]
        .agg(list)
    )
    return [
        f"The {in_words(names)} model{'s' * (len(names) > 1)} {outcome.format(baseline)}."
        for kind, outcome in outcomes.items()
        for (judgement, baseline), names in found.items()
        if judgement == kind
    ]


def tried(tested: pd.DataFrame) -> str:
    """Name what was tried: ratings, unless some are in joint models."""
    return "ratings" if tested["baseline"].nunique() == 1 else "models"


def power(tested: pd.DataFrame, needed: float, like_thesis: bool = True) -> list[str]:
    """Say how small a gain could have been detected, and whether the thesis's could be missed. See `gain_needed`."""
    if UNKNOWN in set(tested["verdict"]):
        return []
    least, most = (number(gain, ".5f") for gain in tested["detectable_gain"].agg(["min", "max"]))
    sentences = [
        f"Four times in five, a holdout of this size would detect a true gain of {needed:.5f} from any rating.",
        f"For the forecasts fitted here, the smallest gain that it could have detected is {least}"
        f"{f' to {most}' * (least != most)}. The first figure is the safer guide, since the second shrinks as a model "
        "nears its baseline.",
    ]
    null = tested[tested["verdict"].isin([UNCLEAR, PERHAPS_BETTER, PERHAPS_WORSE])]
    if like_thesis and len(null) and max(needed, null["detectable_gain"].max()) > GAIN_SOUGHT:
        sentences.append(
            "A real gain of the thesis's size could easily be missed, so a null result here says little."
        )
    return sentences


def label(model: str, baseline: str) -> str:
    """Name a tested model: by its rating, if it is that rating beside the odds."""
    return model.removeprefix(f"{ODDS}+") if baseline == ODDS else model
