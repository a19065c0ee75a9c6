"""Users' names as labels in a picture."""


def short_name(item: object, most: int) -> str:
    """On one line of at most `most` characters, and without the control characters that SVG forbids.

    >>> short_name("Golden\\x01\\n Sixty", 20), short_name("Golden Sixty", 7)
    ('Golden Sixty', 'Golden…')
    """
    name = " ".join("".join(letter if letter.isprintable() else " " for letter in str(item)).split())
    return name if len(name) <= most else name[: most - 1] + "…"
