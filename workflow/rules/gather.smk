rule gather_ratings:
    """Join the batches into one table of ratings and one of windows."""
    input:
        history=ancient(plan.history),
        batches=plan.rating_files,
        search=plan.search_files,
        outdated=session.outdated(plan.outputs("gather")),
    output:
        **session.outputs("gather"),
    log:
        plan.logs / "gather.log",
    benchmark:
        plan.benchmarks / "gather.tsv"
    localrule: session.is_light("gather")
    resources:
        **session.resources("gather"),
    params:
        **session.params,
    shell:
        "{params.hodgerank} stage gather -- {params.plan:q} 2>&1 | tee -- {log:q}"
