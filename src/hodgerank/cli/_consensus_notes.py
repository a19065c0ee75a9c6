"""What `hodgerank consensus` says beside its table."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from hodgerank.words import counted

if TYPE_CHECKING:
    from hodgerank.pairwise.consensus.borda import BordaResult
    from hodgerank.pairwise.consensus.condorcet import CondorcetResult
    from hodgerank.pairwise.consensus.kemeny import KemenyResult
    from hodgerank.pairwise.consensus.posterior import PosteriorResult
    from hodgerank.pairwise.consensus.result import Consensus
    from hodgerank.pairwise.consensus.tally import Tally

MAX_STANDARD_ERROR = 0.02


def notes(rule: str, result: Consensus, tally: Tally) -> Iterator[str]:
    """Yield the sentences for the result of one of the rules."""
    yield (
        f"{counted(len(result.table), 'item')}; the ranking agrees with "
        f"{result.agreements:,.12g} of {counted(tally.total, 'comparison')}"
    )
    yield from _BY_RULE[rule](result, tally)


def _on_kemeny(result: KemenyResult, tally: Tally) -> Iterator[str]:
    if not result.optimal:
        yield (
            "Not proved optimal within the time limit: the upper bound is "
            f"{result.upper_bound:,.12g}, "
            f"a gap of {result.gap:,.12g} ({result.gap / result.upper_bound:.2%})."
        )
    elif result.unique is None:
        yield "Proved optimal. Time ran out before it was known whether another ranking is too."
    elif result.unique:
        yield "Proved optimal, and unique."
    else:
        yield "Proved optimal, but not unique: another ranking agrees with as many."


def _on_borda(result: BordaResult, tally: Tally) -> Iterator[str]:
    if not result.balanced:
        yield (
            "Pairs were not all compared equally often, so Borda's winner need not be the "
            "likeliest best."
        )


def _on_condorcet(result: CondorcetResult, tally: Tally) -> Iterator[str]:
    if result.looped:
        yield (
            "The heuristic came back to an earlier state and was stopped: the ranking is by "
            "majorities won."
        )


def _on_posterior(result: PosteriorResult, tally: Tally) -> Iterator[str]:
    if result.accuracy is None:
        model = "ballots from a sample of voters" if tally.ballots else "each source's reliability"
    else:
        model = f"an accuracy of {result.accuracy:.6g}"
        if tally.ballots and tally.ballots.design_effect() > 1:
            yield (
                "On ballots, --accuracy is that of neighbours in the true ranking. Leave it "
                "out if unsure."
            )
    yield f"The chances are {'exact' if result.exact else 'sampled'}, for {model}."

    error = result.table["standard_error"].max()
    if error > MAX_STANDARD_ERROR:
        yield (
            f"The runs disagree, with standard errors up to {error:.2f}: raise --sweeps before "
            "relying on them."
        )


_BY_RULE: dict[str, Callable[[Any, Tally], Iterator[str]]] = {
    "kemeny": _on_kemeny,
    "borda": _on_borda,
    "condorcet": _on_condorcet,
    "posterior": _on_posterior,
}
