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
        return [_by_hash(head[0][name].cast(pl.String).fill_null("")) for name in names]
    blocks = chain(iter(head), blocks)
    del head
    kinds = {name: pl.Categorical(pl.Categories.random()) for name in names}
    _holders = [pl.Series(dtype=kind) for kind in kinds.values()]  # or polars forgets the numbers between blocks
    pieces: dict[str, list[np.ndarray]] = {name: [] for name in names}
    # Half of a results file repeats the row above, and comparing is cheaper than looking up.
    is_new = (pl.all().ne_missing(pl.all().shift())) | (pl.row_index() == 0)
    for block in blocks:
        changes = block.select(is_new)
        numbers = block.select(
            pl.col(name).filter(changes[name]).cast(pl.String).fill_null("").cast(kind).to_physical().implode()
            for name, kind in kinds.items()
        )
        for name in names:
            codes = numbers[name].explode().to_numpy() if len(block) else np.zeros(0, np.uint8)
            repeats = np.diff(np.flatnonzero(changes[name].to_numpy()), append=len(block))
            pieces[name].append(np.repeat(codes.astype(np.min_scalar_type(codes.max(initial=0))), repeats))
    columns = []
    for name, kind in kinds.items():
        codes = np.concatenate(pieces.pop(name))
        used = np.arange(int(codes.max(initial=0)) + bool(len(codes)), dtype=np.uint32)
        texts = pl.Series(used).cat.to(kind).cast(pl.String)  # `categories.to_series` loops in Python
        order = texts.arg_sort()  # far quicker here than in Python
        rank, ordered = Cells.compact(np.argsort(order.to_numpy()), texts.gather(order).to_numpy())
        columns.append(Cells(rank[codes], ordered).tidied())
    return columns


def _by_hash(column: pl.Series, seed: int = 0) -> Cells:
    """Encode a small file's column, in a third of the time that setting up and sorting its categories takes."""
    codes, hashes = pd.factorize(column.hash(seed).to_numpy())
    rows = np.empty(len(hashes), dtype=np.uint32)
    rows[codes] = np.arange(len(codes))
    texts = column.gather(rows)
    if not texts.gather(codes).equals(column):  # two texts share a hash
        return _by_hash(column, seed + 1)
    return Cells.compact(codes, texts.to_numpy()).tidied()
