"""The names of models and their features. A model is a list of features, and is named by joining them with `+`."""

from collections.abc import Container, Sequence

MARKET = "market"  # the feature that the odds give
ODDS = "odds"  # that feature, in the name of a model
UNIFORM = (
    "uniform"  # the model with no features, which gives every runner of a race the same chance
)
CORRECTION = (
    "+correction"  # follows a rating's name, for the column that stands for it beside the odds
)

ELO = "elo"  # the rating that the others are tested against, where there are no odds
DRAW = "(draw)"  # the name of a match's third outcome
# The terms of a model that knows only ratings. No user's column has a space in its name.
AT_HOME, IS_DRAW = TERMS = "at home", "is draw"

PAID, CLOSING = (
    "paid_odds",
    "closing_odds",
)  # prices that settle and judge bets, and that no model sees

Models = dict[str, list[str]]  # the features of each model, by its name


def model_name(features: Sequence[str]) -> str:
    """Name a model.

    >>> model_name([MARKET, "form", "elo"]), model_name([])
    ('odds+form+elo', 'uniform')
    """
    return "+".join(ODDS if feature == MARKET else feature for feature in features) or UNIFORM


def beside_odds(rating: str) -> str:
    """Name the model of the odds and one rating."""
    return model_name([MARKET, rating])


def features_of(model: str) -> list[str]:
    """List the features in a model's name."""
    return [MARKET if term == ODDS else term for term in model.split("+")]


def model_features(
    ratings: Sequence[str], joint: Sequence[str] = (), baseline: str = ODDS
) -> Models:
    """List a study's models: the odds, each rating beside the odds, each rating alone, and the `joint` ones.

    A joint model brings those that it is built up from, so that each of its terms can be tested. With another
    `baseline`, no model has the odds.

    >>> list(model_features(["a"], ["odds+a+b+c"]))
    ['odds', 'odds+a', 'a', 'odds+a+b', 'odds+a+b+c']
    """
    models = (
        [[MARKET], *([MARKET, rating] for rating in ratings)] if baseline == ODDS else [[baseline]]
    )
    models += [[rating] for rating in ratings]
    models += [
        features[:size]
        for features in map(features_of, joint)
        for size in range(1, len(features) + 1)
    ]
    return {model_name(features): features for features in models}


def baseline_of(models: Container[str]) -> str:
    """Name the model over which gains are measured."""
    return ODDS if ODDS in models else ELO


def tested_pairs(models: Models) -> list[tuple[str, str]]:
    """List each model of several terms with the model that lacks its last, against which it is judged.

    Without odds, each rating is also judged against `elo`, or `elo` against `uniform` if it is the only one.
    """
    joint = [
        (name, model_name(features[:-1])) for name, features in models.items() if len(features) > 1
    ]
    if ODDS in models:
        return joint
    return [(name, ELO) for name in ratings_in(models) if name != ELO] + joint or [(ELO, UNIFORM)]


def ratings_in(models: Models) -> list[str]:
    """List the features of the models once each, without the market's."""
    return [
        name
        for name in dict.fromkeys(name for each in models.values() for name in each)
        if name != MARKET
    ]


def columns_of(features: Sequence[str], columns: Container[str]) -> list[str]:
    """Name the column behind each of a model's features: beside the odds, a rating's correction if it has one.

    >>> columns_of([MARKET, "form", "elo"], ["form" + CORRECTION]), columns_of(["form"], ["form" + CORRECTION])
    (['market', 'form+correction', 'elo'], ['form'])
    """
    return [
        name + CORRECTION if MARKET in features and name + CORRECTION in columns else name
        for name in features
    ]


def with_corrections(ratings: Sequence[str], columns: Container[str]) -> list[str]:
    """List the ratings, and then those of their corrections that are among the `columns`."""
    return [*ratings, *(name + CORRECTION for name in ratings if name + CORRECTION in columns)]
