import re

import numpy as np
import pytest

from hodgerank.study.report.formats import compact, number, percent

SIZES = np.geomspace(1e-18, 1e30, 200)
VALUES = [0.0, -0.0, *SIZES, *-SIZES]
EXPONENT_OR_SIGNED_ZERO = re.compile(r"e|^[−+]0(\.0*)?%?$")


@pytest.mark.parametrize("style", [",.0f", ",.2f", "+,.2f", "+.5f", ".1%", "+.1%"])
def test_no_number_has_an_exponent_or_is_a_signed_zero(style):
    texts = [number(value, style) for value in VALUES]
    assert list(filter(EXPONENT_OR_SIGNED_ZERO.search, texts)) == []


@pytest.mark.parametrize("write", [compact, percent])
def test_nor_has_a_label_or_a_percentage(write):
    assert list(filter(EXPONENT_OR_SIGNED_ZERO.search, map(write, VALUES))) == []


def test_a_small_gain_keeps_its_side_of_zero_and_its_size():
    for size in SIZES[(SIZES > 1e-9) & (SIZES < 1)]:
        written = float(number(-size, "+.5f").replace("−", "-"))
        assert size / 2 <= -written <= size * 2
