# The study: results -> history -> ratings of each day -> models -> bets -> report.
#
# `read_results` is a checkpoint: it stores the results, and plans the batches of days to rate.
# Every later rule has among its params a digest of the results that it reads, so Snakemake redoes
# just what a change reaches. See docs/workflow.md.

from hodgerank.cli._display import show_notes_and_progress
from hodgerank.study.layout import market_prefix
from hodgerank.workflow import params as as_params
from hodgerank.workflow import resources as costs
from hodgerank.workflow.session import Session

show_notes_and_progress()
session = Session(workflow, config)
layout = session.layout

RANKS = session.given.ranks
SEARCHED = bool(session.given.search)
SEARCH = [layout.stored("search")] if SEARCHED else []


wildcard_constraints:
    # The files of `win` are at the top of `outdir`, and those of another market in its own folder.
    market="(?:" + "|".join(map(market_prefix, session.given.markets)) + ")",


rule all:
    input:
        session.published,


include: "workflow/rules/common.smk"
include: "workflow/rules/read.smk"
include: "workflow/rules/rate.smk"
include: "workflow/rules/search.smk"
include: "workflow/rules/gather.smk"
include: "workflow/rules/standings.smk"
include: "workflow/rules/fit.smk"
include: "workflow/rules/bet.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/archive.smk"


onstart:
    session.begin()


onsuccess:
    session.finish(succeeded=True)


onerror:
    session.finish(succeeded=False)
