import shlex
import sys
from datetime import date

from hodgerank.ratings.forecaster import FIT_THREADS

THREAD_LIMITS = "OMP_NUM OPENBLAS_NUM GOTO_NUM MKL_NUM VECLIB_MAXIMUM NUMBA_NUM"


def hodgerank(wildcards, threads):
    """The command. Snakemake redoes no job for a change in a param that takes `threads`."""
    return shlex.join([sys.executable, "-P", "-m", "hodgerank"])


def table_resources():
    """What a stage that only joins and writes tables asks of a cluster."""
    requests = costs.requests(lambda _: costs.table_cost(session.config, session.plan.entries))
    return session.site | requests


def fit_resources():
    """What a stage that fits models asks of a cluster."""
    requests = costs.requests(lambda _: costs.fit_cost(session.config, session.plan.entries))
    return session.site | requests


def launch(wildcards, resources):
    """What starts a job's ranks. Its cores are for them, so each gets one thread."""
    limits = " ".join(f"{name}_THREADS=1" for name in THREAD_LIMITS.split())
    launcher = f"{resources.launcher} -n {RANKS}" if RANKS > 1 else ""
    return f"export {limits}; {launcher}"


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


def fit_threads(wildcards, attempt):
    """A queued job asks for one core, since not every site would grant more."""
    has_forecaster = not wildcards.market and session.config.forecasters("win")
    return FIT_THREADS if has_forecaster and not session.on_cluster else 1


def figure(path):
    """Show each SVG figure in Snakemake's own report too."""
    if path.suffix != ".svg":
        return path
    name = path.relative_to(layout.outdir).with_suffix("")
    return report(path, category="Figures", labels={"figure": str(name)})
