"""Pack the finished study into one file."""

from hodgerank.config import load_config
from hodgerank.contests.reading.paths import result_files
from hodgerank.study.archive.pack import pack_study
from hodgerank.study.layout import Layout
from hodgerank.workflow.job import Job


def run(job: Job) -> None:
    config = load_config(job.settings())
    results = result_files(config.results) if config.results else []
    published = Layout(config.outdir).published(config.markets, bool(config.search))
    outputs = {str(path.relative_to(config.outdir)): path for path in published}
    pack_study(job.outputs[0], config, results, outputs)
