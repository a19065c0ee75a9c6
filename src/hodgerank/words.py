"""Nouns and their numbers, for messages."""


def plural(noun: str) -> str:
    """Give the plural of a regular noun."""
    return f"{noun}es" if noun.endswith("ch") else f"{noun}s"


def counted(count: float, noun: str) -> str:
    """Write a number of things.

    >>> counted(1, "usable match"), counted(0, "day"), counted(1200, "match"), counted(1.5, "vote")
    ('1 usable match', '0 days', '1,200 matches', '1.5 votes')
    """
    return f"{count:,.12g} {noun if count == 1 else plural(noun)}"
