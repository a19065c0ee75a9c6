rule gather_ratings:
    """Join the batches into one table of ratings and one of windows."""
    input:
        plan.rating_files,
        plan.search_files,
    output:
        plan.outputs("gather"),
    log:
        plan.logs / "gather.log",
    localrule: True
    shell:
        "{HODGERANK} stage gather -- {PLAN_FILE:q} 2>&1 | tee -- {log:q}"
