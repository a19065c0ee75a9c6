"""Convert the columns of polars frames to `Cells`."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from hodgerank.io.tables.cells import Cells


def to_cells(blocks: Iterable[pl.DataFrame], names: Sequence[str]) -> list[Cells]:
    """Return the named columns of consecutive blocks of rows as tidied text. Only one block is held at a time."""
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
        texts = kind.categories.to_series()
        order = texts.arg_sort()  # far quicker here than in Python
        rank, ordered = Cells.compact(np.argsort(order.to_numpy()), texts.gather(order).to_numpy())
        columns.append(Cells(rank[codes], ordered).tidied())
    return columns
