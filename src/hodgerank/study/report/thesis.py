"""The figures that D'Souza (2020) reports in sections 5.4 and 5.5, tables 2 to 5."""

MODELS = {
    "odds": {"r2": 0.165476},
    "odds+hodge": {"r2": 0.165699, "delta_r2": 0.165699 - 0.165476, "wald_p": 1.45847e-6},
    "odds+local": {"r2": 0.165848, "delta_r2": 0.165848 - 0.165476, "wald_p": 1.15638e-6},
}
KELLY_BETS = {
    "odds": {
        "staked": 4205.24,
        "profit": -328.40,
        "return": -0.0780934,
        "share_won": 0.401079,
    },
    "odds+hodge": {
        "staked": 7775.66,
        "profit": -162.60,
        "return": -0.0209111,
        "share_won": 0.394631,
    },
    "odds+local": {
        "staked": 9852.15,
        "profit": 48.51,
        "return": 0.00492332,
        "share_won": 0.417824,
    },
}
CONTESTS = {"train": 21_915, "holdout": 7_395}
