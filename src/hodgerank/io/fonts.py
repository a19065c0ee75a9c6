"""Letter names in scripts, such as Chinese, that Matplotlib's own font lacks."""

import warnings
from pathlib import Path

from matplotlib.font_manager import findfont, fontManager, get_font
from matplotlib.text import Text


def choose_font(text: Text) -> bool:
    """Give a text an installed font that has its letters, if its own does not. Return whether there is one."""
    words = text.get_text().replace("\n", "")
    if words.isascii() or has_letters(findfont(text.get_fontproperties()), words):
        return True
    fonts = (font for font in fontManager.ttflist if "Last Resort" not in font.name and Path(font.fname).exists())
    if family := next((font.name for font in fonts if has_letters(font.fname, words)), None):
        text.set_fontfamily(family)
    return bool(family)


def has_letters(font: str, words: str) -> bool:
    return all(get_font(font).get_char_index(ord(letter)) for letter in words)


def ignore_missing_letters() -> None:
    """Silence Matplotlib's warning for each letter. Call this inside `warnings.catch_warnings`."""
    warnings.filterwarnings("ignore", "Glyph .* missing from font|Matplotlib currently does not support")
