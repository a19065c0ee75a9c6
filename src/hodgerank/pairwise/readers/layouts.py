"""Say which columns of a table of pairs hold the two items, and which the result."""

from typing import Any, NamedTuple, TypedDict

from hodgerank.errors import InputError
from hodgerank.io.tables import TableOptions


class PairsOptions(TypedDict, total=False):
    """The columns of a table of pairs. With none given, the usual headings are looked for."""

    winner: str
    """The winner's name. With `names`, it may instead hold a side, such as `model_a`, or `tie`."""
    loser: str
    """The loser's name."""
    names: tuple[str, str]
    """The two items of a row, in no order of merit. Other columns give the result."""
    scores: tuple[str, str]
    """The two items' scores, whose difference is the margin."""
    wins: tuple[str, str]
    """How often each of the two items won."""
    margin: str
    """How much the first item beat the second by."""
    outcome: str
    """1 if the first item won, 0 if the second did, and 0.5 for a tie."""
    weight: str
    """The number of votes that a row stands for, or the precision of its margin."""
    date: str
    """The row's date, which `decay_days` needs."""
    reliability: str
    """For voting rules: the chance, between 0.5 and 1, that the row's source is right."""
    table: TableOptions
    """A file's encoding, decimal mark, date order and sheet."""


class Layout(NamedTuple):
    sides: tuple[str, str]
    kind: str
    """One of `RESULTS`, `winner`, or `vote` if the sides alone say who won."""
    result: tuple[str, ...] = ()
    winner_first: bool = False

    @property
    def needs(self) -> tuple[str, ...]:
        """The columns that every row must reach. A fixture's row may end before its scores."""
        return self.sides if self.kind == "scores" else self.sides + self.result


RESULTS = ("scores", "wins", "margin", "outcome")
SIDES = [("a", "b"), ("model_a", "model_b"), ("left", "right")]
USUAL = [
    Layout(("a", "b"), "margin", ("margin",)),
    Layout(("winner", "loser"), "vote", winner_first=True),
    Layout(("a", "b"), "outcome", ("outcome",)),
    *(Layout(sides, "winner", ("winner",)) for sides in SIDES),
    Layout(("model_a", "model_b"), "outcome", ("winner_model_a",)),
]


def possible_layouts(options: PairsOptions) -> list[Layout]:
    """Return the layouts that the options allow, in the order in which to try them."""
    columns = _given_columns(options)
    kinds = [kind for kind in RESULTS if kind in columns]
    if len(kinds) > 1:
        raise InputError(f"give {kinds[0]} or {kinds[1]}, not both")
    winner_first = Layout(
        (str(options.get("winner", "winner")), str(options.get("loser", "loser"))),
        kinds[0] if kinds else "vote",
        columns[kinds[0]] if kinds else (),
        winner_first=True,
    )
    is_signed = winner_first.kind in ("wins", "outcome")  # such a result says which side won
    if "loser" in columns or ("winner" in columns and kinds):
        if "names" in columns or is_signed:
            raise InputError("give names with a result, or a winner and a loser, not both")
        return [winner_first]

    if "winner" in columns:
        kinds = ["winner"]
    if "names" in columns:
        first, second = columns["names"]
        return [
            Layout((first, second), kind, columns.get(kind, (kind,)))
            for kind in kinds or ["margin", "outcome", "winner"]
        ]
    if not kinds:
        return USUAL
    layouts = [Layout(sides, kinds[0], columns[kinds[0]]) for sides in SIDES]
    if not is_signed:  # in the same order as in USUAL
        layouts.insert(1 if kinds == ["margin"] else 0, winner_first)
    return layouts


def _given_columns(options: PairsOptions) -> dict[str, tuple[str, ...]]:
    """Return the names of the columns as text, since a DataFrame's may be numbers."""
    unknown = options.keys() - PairsOptions.__annotations__.keys()
    if unknown:
        raise TypeError(f"unknown option {', '.join(sorted(unknown))}")
    given: dict[str, Any] = dict(options)
    columns: dict[str, tuple[str, ...]] = {}
    for role, names in given.items():
        if role not in ("names", "scores", "wins"):
            columns[role] = (str(names),)
        elif isinstance(names, str) or len(names) != 2 or names[0] == names[1]:
            raise InputError(f"{role} must be two different columns")
        else:
            columns[role] = (str(names[0]), str(names[1]))
    return columns
