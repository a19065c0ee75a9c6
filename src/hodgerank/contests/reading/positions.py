"""What the `position` column can say."""

import re
from enum import IntEnum

import numpy as np
import pandas as pd

from hodgerank.io.tables.spellings import MISSING


class Outcome(IntEnum):
    FINISHED = 0
    DISQUALIFIED = 1
    DID_NOT_FINISH = 2
    UNKNOWN_CODE = 3
    NOT_GIVEN = 4
    WITHDRAWN = 5
    VOID = 6


_CODES = {
    Outcome.DISQUALIFIED: "D DQ DIS DSQ DISQ DISQUALIFIED",
    Outcome.DID_NOT_FINISH: "B BD BROUGHTDOWN C CO CARRIEDOUT DNF DIDNOTFINISH F FE FELL LFT LR NF P PU PULLEDUP "
    "R REF REFUSED RO RANOUT RR RTR REFUSEDTORACE S SU SLIPPEDUP TNP U UR UNSEATED UNSEATEDRIDER",
    Outcome.WITHDRAWN: "NR NONRUNNER NONSTARTER DNS NP SCR SCRATCHED LSCR W WD WDN WDR WITHDRAWN WR WV WVA WX WXA WXNR",
    Outcome.VOID: "V VOI VOID VOIDRACE ABD ABN ABANDONED",
}
_OUTCOMES = {code: outcome for outcome, codes in _CODES.items() for code in codes.split()}
_PLACE = re.compile(r"(?:=|DH)?\s*(\d{1,4})(?:[.,]0*|ST|ND|RD|TH)?\s*(?:=|DH|\(DH\))?")


def read_position(text: str) -> tuple[str, Outcome] | None:
    """The position in its plain spelling, and what it means; None if it is neither a place nor a code.

    >>> [read_position(text)[0] for text in ["1st", "=2", "3.0", "p.u."]]
    ['1', '2', '3', 'PU']
    """
    if text.lower() in MISSING:
        return "", Outcome.NOT_GIVEN
    if place := _PLACE.fullmatch(text.upper()):
        return (str(int(place[1])), Outcome.FINISHED) if int(place[1]) else ("", Outcome.NOT_GIVEN)
    code = _code(text)
    if code in ("WO", "WALKOVER", "WALKEDOVER"):
        return "1", Outcome.FINISHED
    if code in _OUTCOMES:
        return code, _OUTCOMES[code]
    return (code, Outcome.UNKNOWN_CODE) if re.fullmatch(r"[A-Z]{1,4}", code) else None


def is_non_runner(text: str) -> bool:
    return text[:1].isalpha() and _OUTCOMES.get(_code(text)) == Outcome.WITHDRAWN


def _code(text: str) -> str:
    return re.sub(r"[-\s./_]", "", text.upper())


def places(positions: pd.Categorical) -> np.ndarray:
    """The place that each plain position stands for, NaN for a code."""
    return np.array([float(text) if text.isdigit() else np.nan for text in positions.categories])[positions.codes]
