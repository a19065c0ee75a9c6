"""The reading and writing that the jobs after the ratings share."""

from collections.abc import Sequence

from hodgerank.contests.history import History
from hodgerank.contests.results import load_results
from hodgerank.contests.sport import Sport
from hodgerank.contests.stored_history import stored_parameters
from hodgerank.io.stored_tables import Tables
from hodgerank.ratings.interface import RatedDays, Rater
from hodgerank.study.batch_files import read_batch
from hodgerank.study.plan import Part, Plan
from hodgerank.study.tables import write_outputs
from hodgerank.workflow.job import Job


def load_history(job: Job) -> History:
    return load_results(job.input("history.h5")).history


def is_simulated(job: Job) -> bool:
    return stored_parameters(job.input("history.h5"))["simulated"]


def load_plan(job: Job) -> Plan:
    return Plan.model_validate_json(job.input("plan.json").read_bytes())


def load_parts(job: Job, plan: Plan, parts: Sequence[Part], winner: int = 0) -> list[RatedDays]:
    """Read a rater's days from the job's batches, which must be those that the plan describes."""
    days = []
    for part in parts:
        key = plan.batches[part.batch].for_winner(winner).key
        days.append(read_batch(job.input(f"{part.batch}.h5"), key, part.variant))
    return days


def load_batches(job: Job, raters: Sequence[Rater]) -> dict[Rater, list[RatedDays]]:
    """Read each rater's days of `train` and `holdout`, as rated with the search's winner."""
    winner, _ = job.search_result()
    plan = load_plan(job)
    parts = plan.candidates[winner].parts
    return {rater: load_parts(job, plan, parts[rater.KIND], winner) for rater in raters}


def finish(job: Job, result: Tables, sport: Sport) -> None:
    """Write a stage's result to the job's CSV and HDF5 outputs."""
    paths = [path for path in job.outputs if path.suffix in (".csv", ".h5")]
    write_outputs(result, paths, sport, is_simulated(job))
    job.record_usage()
