"""A format of another sport is one class and one line in the registry."""

import sys
from dataclasses import replace

import numpy as np
import pytest

from hodgerank.contests import formats, history
from hodgerank.contests.reading import read_results
from hodgerank.contests.reading.interface import Format
from hodgerank.errors import InputError
from hodgerank.io.tables.cells import Cells

MATCHES = "Day,Home,Away,For,Against,H,A\n2024-01-06,Ash,Birch,3,1,1.5,2.6\n2024-01-13,Cedar,Ash,0,1,3.0,\n"


class Matches(Format):
    words = "contest=match contests=matches competitor=team competitors=teams entrant=team entrants=teams"
    signatures = ("Day Home Away For Against",)
    reshaped = True

    def reshape(self, table):
        def sides(home, away):
            return Cells.of(np.r_[table[home].spread(), table[away].spread()])

        lead = table.numbers("For") - table.numbers("Against")
        behind = np.maximum(np.r_[-lead, lead], 0)
        cells = {
            "date": sides("Day", "Day"),
            "race_id": Cells.of(np.tile(table.lines, 2).astype(str)),
            "horse": sides("Home", "Away"),
            "position": Cells.of(np.where(behind > 0, "2", "1")),
            "beaten_lengths": Cells.of(behind.astype(str)),
            "odds": sides("H", "A"),
        }
        return replace(table, columns=list(cells.items()), lines=np.tile(table.lines, 2))


@pytest.fixture
def matches(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, f"{formats.__name__}.matches", sys.modules[__name__])
    (tmp_path / "matches.csv").write_text(MATCHES)
    formats.FORMATS.append("matches:Matches")
    yield tmp_path / "matches.csv"
    formats.FORMATS.pop()


def test_matches_are_read_counted_in_their_own_words_and_stored(matches, tmp_path):
    results = read_results([matches])
    assert list(results.runs) == ["date", "race_id", "horse", "position", "won", "beaten_lengths", "odds"]
    assert results.runs["horse"].tolist() == ["Ash", "Birch", "Cedar", "Ash"]
    assert results.runs["won"].tolist() == [1, 0, 0, 1]
    doubts = results.counts.query("status == 'doubted'")
    assert doubts[["what", "example"]].to_numpy().tolist() == [
        ["teams with no odds", "matches.csv, line 3: Ash in match 3"]
    ]
    history.write_history(results, tmp_path / "history.h5", {})
    days = results.runs["date"].dt.date
    assert history.read_span(tmp_path / "history.h5", days.min(), days.max()).performance.tolist() == [0, -2, -1, 0]


def test_two_sports_are_not_mixed(matches, tmp_path):
    header = "date,race_id,horse,position,beaten_lengths,weight_lb,distance_m,odds"
    (tmp_path / "races.csv").write_text(f"{header}\n2024-01-06,r,Ash,1,0,126,1600,2\n")
    with pytest.raises(InputError, match="different sports"):
        read_results([tmp_path])
