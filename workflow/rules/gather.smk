from hodgerank.study.settings import Periods, RatingChoice


rule gather_ratings:
    """Join the batches into ratings.csv and windows.csv."""
    input:
        history=session.history,
        batches=all_batches,
        harmonic=[layout.harmonic(day) for day in session.given.harmonic_days or ()],
        search=SEARCH,
    output:
        ratings=layout.stored("gather"),
        tables=layout.tables("gather"),
    log:
        messages=layout.logs / "gather.log",
        benchmark=layout.benchmarks / "gather.tsv",
    priority: -1  # the fit reads the batches itself, and goes first
    localrule: session.is_small
    resources:
        **session.site,
        **costs.requests(table_cost),
    params:
        hodgerank=hodgerank,
        settings=lambda _: as_params.settings(session.config, RatingChoice, Periods),
        digest=lambda _: as_params.digest(session.plan.studied_digest, session.plan.search_digest),
    shell:
        "{params.hodgerank} stage gather --params {params.settings:q} {params.digest:q}"
        " --benchmark={log.benchmark:q}"
        " -- {input:q} --to {output:q} 2>&1 | tee -- {log.messages:q}"
