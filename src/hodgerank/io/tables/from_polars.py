"""Convert the columns of polars frames to `Cells`."""

from collections.abc import Iterable
from itertools import chain, islice

import numpy as np
import pandas as pd
import polars as pl

from hodgerank.io.tables.cells import Cells

SMALL_ROWS = 50_000
_TEXT = pl.all().cast(pl.String).fill_null("")


def to_cells(blocks: Iterable[pl.DataFrame]) -> list[Cells]:
    """Return the columns of consecutive blocks of rows as tidied text, holding one at a time."""
    blocks = iter(blocks)
    head = list(islice(blocks, 2))
    if len(head) == 1 and len(head[0]) <= SMALL_ROWS:
        return _by_hash(head[0])
    kinds = {name: pl.Categorical(pl.Categories.random()) for name in head[0].columns}
    blocks = chain(iter(head), blocks)
    del head
    # Without a series of each kind, polars forgets the texts' numbers between blocks.
    _holders = [pl.Series(dtype=kind) for kind in kinds.values()]
    pieces: dict[str, list[np.ndarray]] = {name: [] for name in kinds}
    for block in blocks:
        encoded = block.lazy().select(_TEXT).cast(pl.Schema(kinds))
        for numbers in encoded.select(pl.all().to_physical()).collect():
            codes = numbers.to_numpy()
            pieces[numbers.name].append(codes.astype(np.min_scalar_type(codes.max(initial=0))))
    return [_decoded(np.concatenate(pieces.pop(name)), kind) for name, kind in kinds.items()]


def _decoded(codes: np.ndarray, kind: pl.Categorical) -> Cells:
    """Return a column with its texts in order, given polars' number for each row."""
    count = int(codes.max()) + 1 if len(codes) else 0
    # `categories.to_series` would loop in Python.
    texts = pl.Series(np.arange(count, dtype=np.uint32)).cat.to(kind).cast(pl.String)
    order = texts.arg_sort()  # far quicker here than in Python
    rank, ordered = Cells.compact(np.argsort(order.to_numpy()), texts.gather(order).to_numpy())
    return Cells(rank[codes], ordered).tidied()


def _by_hash(block: pl.DataFrame, seed: int = 0) -> list[Cells]:
    """Encode a small file in few calls to polars, in half the time that categories take."""
    distinct = block.select(_TEXT.unique(maintain_order=True).implode()).row(0)
    columns = []
    for hashes, texts in zip(block.select(_TEXT.hash(seed)), distinct, strict=True):
        codes, seen = pd.factorize(hashes.to_numpy())  # also in order of first appearance
        if len(seen) < len(texts):  # two texts share a hash
            return _by_hash(block, seed + 1)
        columns.append(Cells.compact(codes, np.array(texts, dtype=object)).tidied())
    return columns
