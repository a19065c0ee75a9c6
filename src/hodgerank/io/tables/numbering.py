"""Convert the columns of polars frames to `Cells`."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from hodgerank.io.tables.cells import Cells


class Numbering:
    """Number the distinct texts of some columns, a block of rows at a time."""

    def __init__(self, names: Iterable[str]) -> None:
        self.kinds = {name: pl.Categorical(pl.Categories.random()) for name in names}
        self._holders = [pl.Series(dtype=kind) for kind in self.kinds.values()]  # or polars forgets the numbers
        self._blocks: dict[str, list[np.ndarray]] = {name: [] for name in self.kinds}

    def add(self, frame: pl.DataFrame) -> None:
        # Half of a results file repeats the row above, and comparing is cheaper than looking up.
        changes = frame.select(
            pl.col(name).ne_missing(pl.col(name).shift()) | (pl.row_index() == 0) for name in self.kinds
        )
        numbers = frame.select(
            pl.col(name).filter(changes[name]).cast(pl.String).fill_null("").cast(kind).to_physical().implode()
            for name, kind in self.kinds.items()
        )
        for name, blocks in self._blocks.items():
            codes = numbers[name][0].to_numpy()
            repeats = np.diff(np.flatnonzero(changes[name].to_numpy()), append=len(frame))
            blocks.append(np.repeat(codes.astype(np.min_scalar_type(codes.max(initial=0))), repeats))

    def pop(self, name: str) -> Cells:
        """Remove and return a column. Its texts are sorted here, since polars sorts far quicker than Python."""
        codes = np.concatenate(self._blocks.pop(name))
        numbers = pl.Series(np.arange(int(codes.max()) + 1 if len(codes) else 0, dtype=np.uint32))
        texts = numbers.cat.to(self.kinds[name]).cast(pl.String)
        order = texts.arg_sort()
        rank, ordered = Cells.compact(np.argsort(order.to_numpy()), texts.gather(order).to_numpy())
        return Cells(rank[codes], ordered)
