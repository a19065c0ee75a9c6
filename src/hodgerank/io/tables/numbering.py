"""Convert the columns of polars frames to `Cells`."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice

import numpy as np
import pandas as pd
import polars as pl

from hodgerank.io.tables.cells import Cells

SMALL_ROWS = 50_000


def to_cells(blocks: Iterable[pl.DataFrame], names: Sequence[str]) -> list[Cells]:
    """Return the named columns of consecutive blocks of rows as tidied text. Only one block is held at a time."""
    blocks = iter(blocks)
    head = list(islice(blocks, 2))
    if len(head) == 1 and len(head[0]) <= SMALL_ROWS:
        return _by_hash(head[0].select(map(_text, names)))
    blocks = chain(iter(head), blocks)
    del head
    kinds = {name: pl.Categorical(pl.Categories.random()) for name in names}
    _holders = [pl.Series(dtype=kind) for kind in kinds.values()]  # or polars forgets the numbers between blocks
    pieces: dict[str, list[np.ndarray]] = {name: [] for name in names}
    for block in blocks:
        for numbers in block.select(_text(name).cast(kind).to_physical() for name, kind in kinds.items()):
            codes = numbers.to_numpy()
            pieces[numbers.name].append(codes.astype(np.min_scalar_type(codes.max(initial=0))))
    columns = []
    for name, kind in kinds.items():
        codes = np.concatenate(pieces.pop(name))
        used = np.arange(int(codes.max(initial=0)) + bool(len(codes)), dtype=np.uint32)
        texts = pl.Series(used).cat.to(kind).cast(pl.String)  # `categories.to_series` loops in Python
        order = texts.arg_sort()  # far quicker here than in Python
        rank, ordered = Cells.compact(np.argsort(order.to_numpy()), texts.gather(order).to_numpy())
        columns.append(Cells(rank[codes], ordered).tidied())
    return columns


def _text(column: str) -> pl.Expr:
    return pl.col(column).cast(pl.String).fill_null("")


def _by_hash(block: pl.DataFrame, seed: int = 0) -> list[Cells]:
    """Encode a small file, in half the time that setting up its categories takes. Each call to polars is costly."""
    distinct, hashes = block.select(pl.all().unique(maintain_order=True).implode()), block.select(pl.all().hash(seed))
    columns = []
    for name in block.columns:
        (codes, seen), texts = pd.factorize(hashes[name].to_numpy()), distinct[name][0].to_numpy()
        if len(seen) < len(texts):  # two texts share a hash
            return _by_hash(block, seed + 1)
        columns.append(Cells.compact(codes, texts).tidied())
    return columns
