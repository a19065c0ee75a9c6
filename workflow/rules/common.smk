import shlex
import sys
from datetime import date

from hodgerank.study.layout import market_of
from hodgerank.workflow import forking
from hodgerank.workflow.variables import ONE_THREAD


def hodgerank(wildcards, threads):
    """The command. Snakemake redoes no job for a change in a param that takes `threads`."""
    return shlex.join([sys.executable, "-P", "-m", "hodgerank"])


def table_cost(wildcards):
    """The cost of a stage that only joins and writes tables."""
    return costs.table_cost(session.config, session.plan.entries)


def fit_cost(wildcards):
    return costs.fit_cost(session.config, session.plan.entries)


def launch(wildcards, resources):
    """What starts a job's ranks. Its cores are for them, so each gets one thread."""
    limits = " ".join(f"{name}={value}" for name, value in ONE_THREAD.items())
    if RANKS == 1:
        return f"export {limits};"
    # MPI joins only the processes that its launcher has started, so these cannot be forks.
    return f"export {limits}; unset {forking.ADDRESS}; {resources.launcher} -n {RANKS}"


def batch_cost(wildcards):
    return session.plan.batch_costs[f"{wildcards.rater}/{wildcards.day}"]


def batch_priority(wildcards, attempt):
    """The longest go first, so that the cores end together."""
    return round(batch_cost(wildcards).seconds)


def batch_memory(wildcards, attempt):
    return costs.memory_mb(batch_cost(wildcards), attempt)


def harmonic_cost(wildcards):
    return session.plan.harmonic_costs[date.fromisoformat(wildcards.day)]


def harmonic_digest(wildcards):
    of_results = session.plan.harmonic_digests[date.fromisoformat(wildcards.day)]
    return as_params.digest(of_results, session.plan.search_digest)


def all_batches(wildcards):
    return [layout.batch(name) for name in session.plan.batches]


def trial_batches(wildcards):
    parts = session.plan.trials[wildcards.trial].parts
    return [layout.batch(part.batch) for part in parts]


def fit_origin():
    """All that the fit depends on."""
    return session.config.fit_origin(session.plan.studied_digest)


def search_if_awaited(wildcards):
    batch = session.plan.batches[f"{wildcards.rater}/{wildcards.day}"]
    return SEARCH if batch.after_search else []


def fit_of_win(wildcards):
    """The other markets take their forecasts of the scores from it."""
    return [layout.stored("fit")] if wildcards.market else []


def fit_cores(wildcards):
    return costs.fit_cores(session.config, market_of(wildcards.market), session.most_threads)


def fit_threads(wildcards, attempt):
    return fit_cores(wildcards)


def figure(path):
    """Show each SVG figure in Snakemake's own report too."""
    if path.suffix != ".svg":
        return path
    name = path.relative_to(layout.outdir).with_suffix("")
    return report(path, category="Figures", labels={"figure": str(name)})
