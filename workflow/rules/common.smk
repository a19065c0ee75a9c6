import shlex
import sys

from hodgerank.ratings.forecaster import FIT_THREADS

THREAD_LIMITS = "OMP_NUM OPENBLAS_NUM GOTO_NUM MKL_NUM VECLIB_MAXIMUM NUMBA_NUM"


def hodgerank(wildcards, threads):
    """The command. Snakemake redoes no job for a change in a param that takes `threads`."""
    return shlex.join([sys.executable, "-P", "-m", "hodgerank"])


def table_resources():
    """What a stage that only joins and writes tables asks of a cluster."""
    return session.site | costs.requests(lambda _: costs.table_cost(session.config, session.plan.entries))


def fit_resources():
    """What a stage that fits models asks of a cluster."""
    return session.site | costs.requests(lambda _: costs.fit_cost(session.config, session.plan.entries))


def launch(wildcards, resources):
    """What starts a job's ranks. Its cores are for them, so each gets one thread."""
    limits = " ".join(f"{name}_THREADS=1" for name in THREAD_LIMITS.split())
    launcher = f"{resources.launcher} -n {RANKS}" if RANKS > 1 else ""
    return f"export {limits}; {launcher}"


def batch_cost(wildcards):
    return session.plan.batch_costs[f"{wildcards.rater}/{wildcards.day}"]


def search_if_awaited(wildcards):
    batch = session.plan.batches[f"{wildcards.rater}/{wildcards.day}"]
    return SEARCH if batch.after_search else []


def fit_threads(wildcards, attempt):
    """A queued job asks for one core, since not every site would grant more."""
    return FIT_THREADS if session.config.forecasters("win") and not session.on_cluster else 1


def figure(path):
    """Show each SVG figure in Snakemake's own report too."""
    return report(path, category="Figures", labels={"figure": path.stem}) if path.suffix == ".svg" else path
