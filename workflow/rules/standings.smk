rule write_standings:
    """Rate everyone as of the day after the last result."""
    input:
        history=ancient(plan.history),
        # Not read. It makes this job run beside `gather_ratings`, where it would else take a core from the rating jobs.
        batches=plan.rating_files,
        search=plan.search_files,
        outdated=session.outdated(plan.outputs("standings")),
    output:
        **session.outputs("standings"),
    log:
        plan.logs / "standings.log",
    benchmark:
        plan.benchmarks / "standings.tsv"
    localrule: session.is_light("standings")
    resources:
        **session.resources("standings"),
    params:
        **session.params,
    shell:
        "{params.hodgerank} stage standings -- {params.plan:q} 2>&1 | tee -- {log:q}"
