from hodgerank.study.settings import BetSettings


rule place_bets:
    """Stake on one market's outcomes in the holdout, by each model and strategy."""
    input:
        history=session.history,
        # A match's stakes share a limit, so each market's depend on the others' forecasts.
        fits=[layout.stored("fit", market_prefix(name)) for name in session.given.markets],
    output:
        bets=layout.stored("bet", "{market}"),
        tables=layout.tables("bet", "{market}"),
    log:
        messages=layout.logs / "{market}bet.log",
        benchmark=layout.benchmarks / "{market}bet.tsv",
    localrule: session.is_small
    resources:
        **session.site,
        **costs.requests(table_cost),
    params:
        hodgerank=hodgerank,
        market=lambda wildcards: as_params.market(wildcards.market),
        settings=lambda _: as_params.settings(session.config, BetSettings),
        digest=lambda _: as_params.digest(fit_origin()),
    shell:
        "{params.hodgerank} stage bet"
        " --params {params.market:q} {params.settings:q} {params.digest:q}"
        " --benchmark={log.benchmark:q}"
        " -- {input:q} --to {output:q} 2>&1 | tee -- {log.messages:q}"
