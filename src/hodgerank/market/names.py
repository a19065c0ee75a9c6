"""The names of models and their features.

A model is a list of features, and is named by joining them with `+`. The config imports this
module, so it does not import pandas.
"""

from collections.abc import Container, Iterable, Sequence

MARKET = "market"  # the feature that the odds give
ODDS = "odds"  # that feature, in the name of a model
UNIFORM = "uniform"  # the model with no features, in which a book's outcomes are equally likely
NO_RATING = "no rating"  # the model of a market's terms alone, such as the home side and the draw
ELO = "elo"  # the rating that the others are tested against, where there are no odds
CORRECTION = "+correction"  # follows a rating's name, for what stands for it beside the odds
# Likewise for a rating that gives chances, whose coefficient is fitted beside the odds alone.
BLEND = "+blend"

Models = dict[str, list[str]]  # the features of each model, by its name


def model_name(features: Sequence[str]) -> str:
    """Name a model.

    >>> model_name([MARKET, "form", "elo"]), model_name([])
    ('odds+form+elo', 'uniform')
    """
    if not features:
        return UNIFORM
    return "+".join(ODDS if feature == MARKET else feature for feature in features)


def beside_odds(rating: str) -> str:
    """Name the model of the odds and one rating."""
    return model_name([MARKET, rating])


def features_of(model: str) -> list[str]:
    """List the features in a model's name."""
    return [MARKET if part == ODDS else part for part in model.split("+")]


def model_features(
    ratings: Sequence[str], joint: Sequence[str] = (), baseline: str = ODDS
) -> Models:
    """List a study's models: the odds, each rating beside them, each alone, and the `joint` ones.

    A joint model brings those that it is built up from, so that each of its features can be tested.
    With another `baseline`, no model has the odds.

    >>> list(model_features(["a"], ["odds+a+b+c"]))
    ['odds', 'odds+a', 'a', 'odds+a+b', 'odds+a+b+c']
    """
    models = [features_of(baseline)]
    if baseline == ODDS:
        models += [[MARKET, rating] for rating in ratings]
    models += [[rating] for rating in ratings]
    for model in joint:
        features = features_of(model)
        models += [features[:size] for size in range(1, len(features) + 1)]
    return {model_name(features): features for features in models}


def baseline_of(models: Container[str]) -> str:
    """Name the model over which gains are measured."""
    return ODDS if ODDS in models else ELO


def tested_pairs(models: Models, bare: str = UNIFORM) -> list[tuple[str, str]]:
    """Pair each model of several features with the one that lacks its last, which it must beat.

    Without odds, each rating is also judged against `elo`, or `elo`, if it is the only one, against
    the `bare` model, which has no rating.
    """
    joint = []
    for name, features in models.items():
        if len(features) > 1:
            joint.append((name, model_name(features[:-1])))
    if ODDS in models:
        return joint
    alone = [(name, ELO) for name in ratings_in(models) if name != ELO]
    pairs = alone + joint
    return pairs or [(ELO, bare)]


def ratings_in(models: Models) -> list[str]:
    """List the features of the models once each, without the market's."""
    ratings = []
    for features in models.values():
        ratings += [name for name in features if name != MARKET]
    return list(dict.fromkeys(ratings))


def terms_in(features: Iterable[str]) -> list[str]:
    """List the features that came from `Market.terms`, which alone have a space in their names.

    >>> terms_in(["at home", "elo", MARKET])
    ['at home']
    """
    return [name for name in features if " " in name]


def columns_of(features: Sequence[str], columns: Container[str]) -> list[str]:
    """Name the column behind each of a model's features: beside the odds, any stand-in.

    >>> columns_of([MARKET, "form", "elo"], ["form+correction"])
    ['market', 'form+correction', 'elo']
    >>> columns_of(["form"], ["form+correction"])
    ['form']
    """
    if MARKET not in features:
        return list(features)
    return [_stand_in(name, columns) or name for name in features]


def _stand_in(rating: str, columns: Container[str]) -> str | None:
    """Name the column that stands for a rating beside the odds, if it has one."""
    names = [rating + suffix for suffix in (CORRECTION, BLEND)]
    return next((name for name in names if name in columns), None)


def with_corrections(ratings: Sequence[str], columns: Container[str]) -> list[str]:
    """List the ratings, and then those of their stand-ins that are among the `columns`."""
    stand_ins = [_stand_in(name, columns) for name in ratings]
    return [*ratings, *filter(None, stand_ins)]
