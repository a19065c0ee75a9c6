"""Find the harmonic share of one day's window."""

from datetime import date

from hodgerank.contests.stored_history import StoredHistory
from hodgerank.io.stored_tables import Tables, store_tables
from hodgerank.ratings.windows.harmonic import window_share
from hodgerank.ratings.windows.parameters import WindowSettings
from hodgerank.workflow.job import Job


def run(job: Job) -> None:
    (output,) = job.outputs
    history = StoredHistory(job.input("history.h5"))
    settings = WindowSettings.taken_from(job.settings())
    share = window_share(history, date.fromisoformat(output.stem), settings)
    store_tables(output, "harmonic", Tables({"share": list(map(float, share))}, {}))
    job.record_usage()
