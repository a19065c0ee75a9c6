"""Turn the arguments of the study's public functions into settings."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

ResultsSource: TypeAlias = pd.DataFrame | str | PathLike[str] | Sequence[str | PathLike[str]]


def plain(value: Any) -> Any:
    """Turn arrays, ranges, NumPy scalars and timestamps into what a config file holds."""
    if isinstance(value, Mapping):
        return {key: plain(each) for key, each in value.items()}
    if is_list_like(value):
        return [plain(each) for each in value]
    if isinstance(value, datetime | np.datetime64):
        return str(pd.Timestamp(value).date())
    if isinstance(value, np.generic):
        return value.item()
    return value
