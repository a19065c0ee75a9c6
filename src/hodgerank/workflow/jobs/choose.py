"""Compare the search's candidates, and name the winner."""

from hodgerank.io.stored_tables import load_tables
from hodgerank.market.parameters import BootstrapParameters
from hodgerank.study.stages.choose import choose_settings
from hodgerank.workflow.job import Job
from hodgerank.workflow.jobs._files import finish, load_history


def run(job: Job) -> None:
    candidates = job.params["candidates"]
    names = {name for candidate in candidates for name in candidate["trials"]}
    trials = {name: load_tables(job.input(f"{name}.h5"), "trial").tables for name in names}
    search = choose_settings(
        [candidate["settings"] for candidate in candidates],
        [[trials[name]["logliks"] for name in candidate["trials"]] for candidate in candidates],
        BootstrapParameters(**job.params["settings"]),
    )
    finish(job, search, load_history(job).sport)
