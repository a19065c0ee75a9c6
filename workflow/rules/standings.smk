from hodgerank.study.settings import RatingChoice


rule write_standings:
    """Rate everyone as of the day after the last result."""
    input:
        history=session.history,
        search=SEARCH,
    output:
        standings=layout.stored("standings"),
        table=layout.tables("standings"),
    log:
        messages=layout.logs / "standings.log",
        benchmark=layout.benchmarks / "standings.tsv",
    priority: -1  # only the report needs it, so it waits for a core that would be idle
    localrule: session.is_small
    resources:
        **session.site,
        **costs.requests(table_cost),
    params:
        hodgerank=hodgerank,
        settings=lambda _: as_params.settings(session.config, RatingChoice),
        digest=lambda _: as_params.digest(session.plan.digest, session.plan.search_digest),
    shell:
        "{params.hodgerank} stage standings --params {params.settings:q} {params.digest:q}"
        " --benchmark={log.benchmark:q}"
        " -- {input:q} --to {output:q} 2>&1 | tee -- {log.messages:q}"
