"""The results formats. The last that fits a table's header reads it, or else the first."""

from hodgerank.contests.formats.interface import Format
from hodgerank.contests.formats.matches.football_data import FootballData
from hodgerank.contests.formats.matches.match_format import MatchFormat
from hodgerank.contests.formats.matches.nflverse import Nflverse
from hodgerank.contests.formats.matches.sackmann import Sackmann
from hodgerank.contests.formats.matches.side_rows import SideRows
from hodgerank.contests.formats.matches.tennis_data import TennisData
from hodgerank.contests.formats.races.betfair import Betfair
from hodgerank.contests.formats.races.ergast import Ergast
from hodgerank.contests.formats.races.hkjc import Hkjc
from hodgerank.contests.formats.races.hkracing import Hkracing
from hodgerank.contests.formats.races.native import Native
from hodgerank.contests.formats.races.raceform import Raceform
from hodgerank.contests.formats.races.rpscrape import Rpscrape

FORMATS: list[type[Format]] = [
    Native,
    Rpscrape,
    Raceform,
    Hkracing,
    Hkjc,
    Betfair,
    Ergast,
    MatchFormat,
    SideRows,
    Nflverse,
    Sackmann,
    TennisData,
    FootballData,
]
