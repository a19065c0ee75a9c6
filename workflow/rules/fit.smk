rule fit_models:
    """Fit the logit models on the training races and score them on the holdout."""
    input:
        history=ancient(plan.history),
        ratings=plan.original("ratings.h5"),
        outdated=session.outdated(plan.outputs("fit")),
    output:
        **session.outputs("fit"),
    log:
        plan.logs / "fit.log",
    benchmark:
        plan.benchmarks / "fit.tsv"
    localrule: session.is_light("fit")
    threads: session.fit_threads
    resources:
        **session.resources("fit"),
    params:
        **session.params,
    shell:
        "{params.hodgerank} stage fit -- {params.plan:q} 2>&1 | tee -- {log:q}"
