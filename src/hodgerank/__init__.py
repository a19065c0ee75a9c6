"""Rank things from pairwise results, and say how far to trust the ranking.

Each public name is imported on first use, so that starting a command loads no numerical library.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

_MODULES = {
    "rank": "hodge.ranking",
    "predict_pairs": "hodge.forecasts",
    "next_pairs": "hodge.suggestions",
    "outlying_votes": "hodge.outliers",
    "outlying_voters": "hodge.outliers",
    "decompose": "hodge.decomposition",
    "inconsistent_pairs": "hodge.inconsistency",
    "inconsistent_triangles": "hodge.inconsistency",
    "cycle_inconsistency": "hodge.inconsistency",
    "Operators": "hodge.matrices",
    "operators": "hodge.matrices",
    "plot_ranking": "hodge.pictures",
    "plot_decomposition": "hodge.pictures",
    "BordaResult": "consensus.borda",
    "borda": "consensus.borda",
    "CondorcetResult": "consensus.condorcet",
    "condorcet": "consensus.condorcet",
    "KemenyResult": "consensus.kemeny",
    "kemeny": "consensus.kemeny",
    "PosteriorResult": "consensus.posterior",
    "posterior": "consensus.posterior",
    "read_tally": "consensus.sources",
    "Tally": "consensus.tally",
    "Study": "notebook.study",
    "run_study": "notebook.study",
    "rolling_ratings": "notebook.rolling",
    "compare": "notebook.comparison",
    "predict": "prediction.forecast",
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
    from hodgerank.consensus.borda import BordaResult, borda
    from hodgerank.consensus.condorcet import CondorcetResult, condorcet
    from hodgerank.consensus.kemeny import KemenyResult, kemeny
    from hodgerank.consensus.posterior import PosteriorResult, posterior
    from hodgerank.consensus.sources import read_tally
    from hodgerank.consensus.tally import Tally
    from hodgerank.errors import ConvergenceError, HodgerankError, InputError
    from hodgerank.hodge.decomposition import decompose
    from hodgerank.hodge.forecasts import predict_pairs
    from hodgerank.hodge.inconsistency import cycle_inconsistency, inconsistent_pairs, inconsistent_triangles
    from hodgerank.hodge.matrices import Operators, operators
    from hodgerank.hodge.outliers import outlying_voters, outlying_votes
    from hodgerank.hodge.pictures import plot_decomposition, plot_ranking
    from hodgerank.hodge.ranking import rank
    from hodgerank.hodge.suggestions import next_pairs
    from hodgerank.io.tables.options import TableOptions
    from hodgerank.notebook.comparison import compare
    from hodgerank.notebook.rolling import rolling_ratings
    from hodgerank.notebook.study import Study, run_study
    from hodgerank.prediction.forecast import predict
else:

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
