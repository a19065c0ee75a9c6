"""Draw names in scripts, such as Chinese, that Matplotlib's own font lacks."""

import warnings
from contextlib import suppress
from functools import cache
from pathlib import Path

from matplotlib.font_manager import FontEntry, findfont, findSystemFonts, fontManager, get_font
from matplotlib.text import Text


def choose_font(text: Text) -> bool:
    """Give a text an installed font for the letters that its own lacks. Say if there is one."""
    words = text.get_text().replace("\n", "")
    if words.isascii() or has_letters(findfont(text.get_fontproperties()), words):
        return True
    for font in installed_fonts():
        if has_letters(font.fname, words):
            text.set_fontfamily([*text.get_fontfamily(), font.name])
            return True
    return False


@cache
def installed_fonts() -> list[FontEntry]:
    """List the fonts, sans-serif first."""
    # Matplotlib's own list is cached for good, and lacks any font installed since.
    for path in set(findSystemFonts()) - {font.fname for font in fontManager.ttflist}:
        with suppress(OSError, RuntimeError):  # a bitmap font, or a damaged one
            fontManager.addfont(path)
    fonts = [font for font in fontManager.ttflist if "Last Resort" not in font.name]
    fonts = [font for font in fonts if Path(font.fname).exists()]
    return sorted(fonts, key=lambda font: ("Sans" not in font.name, font.name))


def has_letters(font: str, words: str) -> bool:
    return all(get_font(font).get_char_index(ord(letter)) for letter in words)


def ignore_missing_letters() -> None:
    """Silence Matplotlib's warning for each letter. Call this in `warnings.catch_warnings`."""
    warnings.filterwarnings(
        "ignore", "Glyph .* missing from font|Matplotlib currently does not support"
    )
