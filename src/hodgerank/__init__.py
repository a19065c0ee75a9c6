"""Rank things from pairwise results, and say how far to trust the ranking.

Each public name is imported on first use, so that starting a command loads no numerical library.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

_MODULES = {
    "rank": "pairwise.hodge.ranking",
    "predict_pairs": "pairwise.hodge.forecasts",
    "next_pairs": "pairwise.hodge.suggestions",
    "outlying_votes": "pairwise.hodge.outliers",
    "outlying_voters": "pairwise.hodge.outliers",
    "decompose": "pairwise.hodge.decomposition",
    "inconsistent_pairs": "pairwise.hodge.inconsistency",
    "inconsistent_triangles": "pairwise.hodge.inconsistency",
    "cycle_inconsistency": "pairwise.hodge.inconsistency",
    "Operators": "pairwise.hodge.matrices",
    "operators": "pairwise.hodge.matrices",
    "plot_ranking": "pairwise.hodge.pictures",
    "plot_decomposition": "pairwise.hodge.pictures",
    "BordaResult": "pairwise.consensus.borda",
    "borda": "pairwise.consensus.borda",
    "CondorcetResult": "pairwise.consensus.condorcet",
    "condorcet": "pairwise.consensus.condorcet",
    "KemenyResult": "pairwise.consensus.kemeny",
    "kemeny": "pairwise.consensus.kemeny",
    "PosteriorResult": "pairwise.consensus.posterior",
    "posterior": "pairwise.consensus.posterior",
    "read_tally": "pairwise.consensus.sources",
    "Tally": "pairwise.consensus.tally",
    "Study": "study.in_memory",
    "run_study": "study.in_memory",
    "rolling_ratings": "study.rolling",
    "compare": "study.comparison",
    "predict": "study.prediction.forecast",
    "ConvergenceError": "errors",
    "HodgerankError": "errors",
    "InputError": "errors",
    "TableOptions": "io.tables.options",
}
__all__ = [
    "BordaResult",
    "CondorcetResult",
    "ConvergenceError",
    "HodgerankError",
    "InputError",
    "KemenyResult",
    "Operators",
    "PosteriorResult",
    "Study",
    "TableOptions",
    "Tally",
    "borda",
    "compare",
    "condorcet",
    "cycle_inconsistency",
    "decompose",
    "inconsistent_pairs",
    "inconsistent_triangles",
    "kemeny",
    "next_pairs",
    "operators",
    "outlying_voters",
    "outlying_votes",
    "plot_decomposition",
    "plot_ranking",
    "posterior",
    "predict",
    "predict_pairs",
    "rank",
    "read_tally",
    "rolling_ratings",
    "run_study",
]

if TYPE_CHECKING:
    from hodgerank.errors import ConvergenceError, HodgerankError, InputError
    from hodgerank.io.tables.options import TableOptions
    from hodgerank.pairwise.consensus.borda import BordaResult, borda
    from hodgerank.pairwise.consensus.condorcet import CondorcetResult, condorcet
    from hodgerank.pairwise.consensus.kemeny import KemenyResult, kemeny
    from hodgerank.pairwise.consensus.posterior import PosteriorResult, posterior
    from hodgerank.pairwise.consensus.sources import read_tally
    from hodgerank.pairwise.consensus.tally import Tally
    from hodgerank.pairwise.hodge.decomposition import decompose
    from hodgerank.pairwise.hodge.forecasts import predict_pairs
    from hodgerank.pairwise.hodge.inconsistency import (
        cycle_inconsistency,
        inconsistent_pairs,
        inconsistent_triangles,
    )
    from hodgerank.pairwise.hodge.matrices import Operators, operators
    from hodgerank.pairwise.hodge.outliers import outlying_voters, outlying_votes
    from hodgerank.pairwise.hodge.pictures import plot_decomposition, plot_ranking
    from hodgerank.pairwise.hodge.ranking import rank
    from hodgerank.pairwise.hodge.suggestions import next_pairs
    from hodgerank.study.comparison import compare
    from hodgerank.study.in_memory import Study, run_study
    from hodgerank.study.prediction.forecast import predict
    from hodgerank.study.rolling import rolling_ratings
else:

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
