import numpy as np
import pandas as pd
import pytest

from hodgerank.report.findings import headline, judged


@pytest.mark.parametrize(
    ("hodge", "local", "expected"),
    [
        ((-1, 9), (0, 1), "The ratings added nothing to the market that can be told from chance."),
        ((1, 2), (1, 2), "The hodge and local ratings added to the market, by more than chance"),
        ((-1, 1), (1, 2), "The local rating added to the market, by more than chance readily explains. The hodge"),
        ((-2, -1), (-1, 1), "chance. The hodge rating made the forecasts worse"),
        ((np.nan, np.nan), (np.nan, np.nan), "too few race days"),
    ],
)
def test_the_headline_claims_only_what_the_intervals_show(hodge, local, expected):
    comparisons = pd.DataFrame(
        [("odds+hodge", "odds", *hodge), ("odds+local", "odds", *local)],
        columns=["model", "baseline", "delta_r2_low", "delta_r2_high"],
    )
    assert expected in headline(judged(comparisons), ["hodge", "local"])
