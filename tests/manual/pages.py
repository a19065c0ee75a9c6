"""The manual's pages as code blocks, links and anchors."""

import re
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@dataclass(frozen=True)
class Block:
    place: str
    language: str
    marks: tuple[str, ...]
    file: str | None
    text: str


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def blocks(page):
    for fence in (token for token in tokens(page) if token.type == "fence"):
        language, *words = fence.info.split() or [""]
        file = next(
            (word.removeprefix("file=") for word in words if word.startswith("file=")), None
        )
        marks = tuple(word for word in words if not word.startswith("file="))
        yield Block(f"{page.name}:{fence.map[0] + 1}", language, marks, file, fence.content)


def links(page):
    inline = (child for token in tokens(page) for child in token.children or [])
    return [
        target for child in inline if (target := child.attrs.get("href") or child.attrs.get("src"))
    ]


def anchors(page):
    """As GitHub makes them from the headings."""
    found = tokens(page)
    headings = [
        found[index + 1] for index, token in enumerate(found) if token.type == "heading_open"
    ]
    titles = ["".join(child.content for child in heading.children) for heading in headings]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def broken_links(page):
    for target in links(page):
        name, _, anchor = target.partition("#")
        path = page.parent / name if name else page
        if ":" not in name and not (path.exists() and (not anchor or anchor in anchors(path))):
            yield target
