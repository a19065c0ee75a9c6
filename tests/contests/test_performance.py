import numpy as np
import pandas as pd
import pytest

from hodgerank.contests.performance import performances
from hodgerank.contests.weight_scale import pounds_per_length

NAN = np.nan
MILE = 8 * 201.168


def test_pounds_per_length_is_interpolated_and_flat_beyond_the_ends():
    furlongs = np.array([2, 5, 5.5, 8, 12, 14.5, 32])
    np.testing.assert_allclose(
        pounds_per_length(furlongs * 201.168), [3, 3, 2.75, 2, 1.5, 1.125, 1]
    )


@pytest.mark.parametrize(
    ("beaten", "weight", "distance", "expected"),
    [
        pytest.param([0, 1, 3], [120, 130, 126], MILE, [60, 64, 60], id="weight carried counts"),
        pytest.param([0, 0, 3], [120, 120, 120], MILE, [60, 60, 57], id="dead heat"),
        pytest.param([0, 1, NAN], [120, 130, 126], MILE, [60, 64, NAN], id="non-finisher"),
        pytest.param(
            [0, 1, NAN], [120, 130, NAN], MILE, [60, 64, NAN], id="non-finisher with no weight"
        ),
        pytest.param([0, 1, 3], [120, NAN, 126], MILE, [0, -1, -3], id="finisher with no weight"),
        pytest.param([0, 1, 3], [120, 130, 126], NAN, [0, -1, -3], id="no distance"),
    ],
)
def test_a_race_is_adjusted_whole_or_not_at_all_and_alone(beaten, weight, distance, expected):
    race = pd.DataFrame({"contest": "a", "margin": beaten, "weight": weight, "distance": distance})
    other = pd.DataFrame({"contest": "b", "margin": [0, 2], "weight": 100, "distance": MILE})
    np.testing.assert_allclose(performances(pd.concat([race, other])), [*expected, 50, 48])
