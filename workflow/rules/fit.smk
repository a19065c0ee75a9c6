rule fit_models:
    """Fit one market's models on the training dates, and score them on the holdout."""
    input:
        history=session.history,
        batches=all_batches,
        search=SEARCH,
        win_fit=fit_of_win,
    output:
        fit=layout.stored("fit", "{market}"),
        tables=layout.tables("fit", "{market}"),
    log:
        messages=layout.logs / "{market}fit.log",
        benchmark=layout.benchmarks / "{market}fit.tsv",
    threads: costs.once_planned(fit_threads, meanwhile=1)
    resources:
        **session.site,
        **costs.requests(fit_cost, fit_cores),
    params:
        hodgerank=hodgerank,
        market=lambda wildcards: as_params.market(wildcards.market),
        settings=lambda _: as_params.as_json(**fit_origin()),
    shell:
        "{params.hodgerank} stage fit --params {params.market:q} {params.settings:q}"
        " --cores {threads} --benchmark={log.benchmark:q}"
        " -- {input:q} --to {output:q} 2>&1 | tee -- {log.messages:q}"
