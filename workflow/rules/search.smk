from hodgerank.market.parameters import BootstrapParameters

if SEARCHED:

    rule score_trial:
        """Validate one choice of a rating's settings, walking forward inside the training dates."""
        input:
            history=session.history,
            batches=trial_batches,
        output:
            trial=layout.trial("{trial}"),
        log:
            messages=layout.logs / "trials/{trial}.log",
            benchmark=layout.benchmarks / "trials/{trial}.tsv",
        resources:
            **session.site,
            **costs.requests(fit_cost),
        params:
            hodgerank=hodgerank,
            trial=lambda wildcards: as_params.trial(session.plan, wildcards.trial),
        shell:
            "{params.hodgerank} stage trial --params {params.trial:q} --benchmark={log.benchmark:q}"
            " -- {input:q} --to {output:q} 2>&1 | tee -- {log.messages:q}"

    rule choose_settings:
        """Compare the search's candidates, and name the winner."""
        input:
            history=session.history,
            trials=lambda _: [layout.trial(name) for name in session.plan.trials],
        output:
            search=layout.stored("search"),
            table=layout.tables("search"),
        log:
            messages=layout.logs / "search.log",
            benchmark=layout.benchmarks / "search.tsv",
        localrule: session.is_small
        resources:
            **session.site,
            **costs.requests(table_cost),
        params:
            hodgerank=hodgerank,
            settings=lambda _: as_params.settings(session.config, BootstrapParameters),
            candidates=lambda _: as_params.candidates(session.plan),
            digest=lambda _: as_params.digest(session.plan.search_digest),
        shell:
            "{params.hodgerank} stage choose"
            " --params {params.settings:q} {params.candidates:q} {params.digest:q}"
            " --benchmark={log.benchmark:q}"
            " -- {input:q} --to {output:q} 2>&1 | tee -- {log.messages:q}"
