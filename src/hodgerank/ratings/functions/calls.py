"""Call a user's function, and check its answer. Any fault becomes one error that names it."""

import copy
import gc
import re
import traceback
from collections.abc import Callable, Iterable
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from hodgerank.contests.groups import Groups
from hodgerank.contests.sport import Sport
from hodgerank.errors import InputError
from hodgerank.ratings.chances import checked_chances
from hodgerank.ratings.functions.code import find_code, is_given, load_function
from hodgerank.ratings.functions.settings import Function
from hodgerank.ratings.interface import PROBABILITY
from hodgerank.words import counted

RATING = "rating"
SHAPES = "a Series on the card's index, or a DataFrame on it with `rating` or `probability`"


class Caller:
    """A function that is loaded and ready to call.

    Args:
        name: Its name in `ratings`.
        settings: Its entry of `functions`.
        sport: The sport of the results.
    """

    def __init__(self, name: str, settings: Function, sport: Sport) -> None:
        self.name = name
        self._settings = settings
        self._sport = sport
        self._title = f"the function `{name}`"
        if not is_given(settings.function):
            self._title += f" ({settings.function})"
        self._function = self._load()
        self._returns: list[str] = []  # `rating`, `probability` or both, once it has given any

    def __call__(self, past: pd.DataFrame, card: pd.DataFrame) -> pd.DataFrame:
        """Return `rating`, `probability` or both, and any further columns, in the card's order."""
        day: date = card["date"].iloc[0].date()
        parameters = copy.deepcopy(self._settings.parameters)
        only_in_past = past.columns.difference(card.columns)
        try:
            answer = self._function(past, card.copy(), **parameters)
        except (Exception, SystemExit) as error:
            trace = _trace(error) + _hint(error, only_in_past)
            raise InputError(f"{self._title} failed on {day}:\n{trace}") from error
        gc.collect(0)  # a job seldom does, and each call may leave a model behind
        try:
            return self._like_earlier(_checked(answer, card, self._sport))
        except InputError as error:
            raise InputError(f"{self._title}, on {day}, {error}") from None

    def _load(self) -> Callable:
        reference, checksum = self._settings.function, self._settings.checksum
        try:
            if checksum and find_code(reference).checksum != checksum:
                raise InputError("it was edited after this run began, so run the study again")
            return load_function(reference)
        except InputError as error:
            raise InputError(f"{self._title} cannot be loaded: {error}") from None
        except (Exception, SystemExit) as error:
            raise InputError(f"{self._title} cannot be loaded:\n{_trace(error)}") from error

    def _like_earlier(self, answer: pd.DataFrame) -> pd.DataFrame:
        """Refuse ratings after chances, or the reverse. An answer of NaN alone is neither."""
        main = [name for name in (RATING, PROBABILITY) if name in answer]
        if np.isnan([answer[name] for name in main]).all():
            return answer.drop(columns=main)
        self._returns = self._returns or main
        if main != self._returns:
            now, before = ("` and `".join(names) for names in (main, self._returns))
            raise InputError(f"returned `{now}`, though it returned `{before}` before")
        return answer


def _trace(error: BaseException) -> str:
    """Format an error's traceback from the user's first frame on."""
    frames = error.__traceback__
    while frames and Path(frames.tb_frame.f_code.co_filename).parent == Path(__file__).parent:
        frames = frames.tb_next
    # pandas raises its KeyError from another, whose traceback has none of the user's lines.
    chain = not isinstance(error.__cause__, KeyError)
    return "".join(traceback.format_exception(type(error), error, frames, chain=chain)).rstrip()


def _hint(error: BaseException, only_in_past: Iterable[str]) -> str:
    """Explain an error that names a column which the card lacks."""
    if isinstance(error, KeyError | AttributeError):
        for name in only_in_past:
            if name in re.split(r"'|: ", str(error)):
                return f"\nOnly `past` has `{name}`, which is taken to be known only afterwards."
    return ""


def _checked(answer: Any, card: pd.DataFrame, sport: Sport) -> pd.DataFrame:
    """Put an answer in the card's order, or raise an `InputError` that ends a sentence."""
    if isinstance(answer, pd.Series):
        answer = answer.to_frame(RATING)
    if not isinstance(answer, pd.DataFrame):
        raise InputError(f"returned the type {type(answer).__name__}, and not {SHAPES}")
    if len(answer) != len(card):
        raise InputError(f"returned {counted(len(answer), 'row')}, for a card of {len(card):,}")
    if answer.index.nlevels > 1 or not card.index.isin(answer.index).all():
        raise InputError(f"returned rows on another index, and not {SHAPES}")
    if not answer.columns.is_unique:
        raise InputError("returned two columns with one name")
    main = [name for name in (RATING, PROBABILITY) if name in answer]
    if not main:
        names = ", ".join(map(str, answer.columns))
        raise InputError(f"returned the columns {names}, with neither `rating` nor `probability`")

    answer = answer.reindex(card.index)
    columns = {name: _finite_numbers(answer[name]) for name in main}
    if PROBABILITY in columns:
        columns[PROBABILITY] = _chances(columns[PROBABILITY], card, sport)
    for name, values in answer.items():
        if name not in main and name not in card:
            columns[str(name)] = _further(values)
    return pd.DataFrame(columns)


def _finite_numbers(column: pd.Series) -> np.ndarray:
    try:
        values = column.astype(object).fillna(np.nan).to_numpy(float)
    except (TypeError, ValueError):
        raise InputError(f"returned a `{column.name}` that is not all numbers") from None
    if np.isinf(values).any():
        raise InputError(f"returned an infinite `{column.name}`: give NaN where there is none")
    return values


def _further(column: pd.Series) -> np.ndarray:
    column = column.astype(object).infer_objects()
    if is_numeric_dtype(column):
        return column.to_numpy(float)
    return column.astype(str).to_numpy(object)


def _chances(chances: np.ndarray, card: pd.DataFrame, sport: Sport) -> np.ndarray:
    contests = Groups.of(card.groupby(["date", "contest"], sort=False).ngroup())
    ids = card["contest"].to_numpy()[contests.start]
    try:
        return checked_chances(chances, contests, ids, sport)
    except InputError as error:
        raise InputError(f"returned a `probability` that {error}") from None
