"""Rate one batch of days. Every MPI rank runs this, and the first writes the batch's file."""

import logging

import numpy as np

from hodgerank.contests.stored_history import StoredHistory
from hodgerank.numerics.solvers import open_solver
from hodgerank.study.batch_files import write_batch
from hodgerank.study.plan import Batch
from hodgerank.study.stages.rate import node_name, rate_batch
from hodgerank.study.usage import own_usage
from hodgerank.workflow.job import Job

log = logging.getLogger(__name__)


def run(job: Job) -> None:
    winner, _ = job.search_result()
    batch = Batch(**job.params["batch"]).for_winner(winner)
    history = job.input("history.h5")
    with open_solver(job.params["solver"], job.cores) as solver:
        where = f"rank {solver.rank} of {solver.size} on {node_name()}"
        log.info("%s: rating %s to %s with %s", where, batch.days[0], batch.days[-1], solver.name)
        variants = rate_batch(StoredHistory(history), batch, solver, history.parent)

        cpu_seconds, megabytes = own_usage()
        (cpu_seconds,) = solver.sum(np.array([cpu_seconds]))
        (megabytes,) = solver.max(np.array([megabytes]))
        if solver.rank == 0:
            write_batch(job.outputs[0], batch, variants)
            job.record_usage([cpu_seconds, megabytes])
