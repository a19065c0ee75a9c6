rule place_bets:
    """Stake on the holdout's races by each model and strategy."""
    input:
        history=ancient(plan.history),
        fit=plan.original("fit.h5"),
        outdated=session.outdated(plan.outputs("bet")),
    output:
        **session.outputs("bet"),
    log:
        plan.logs / "bet.log",
    benchmark:
        plan.benchmarks / "bet.tsv"
    localrule: session.is_light("bet")
    resources:
        **session.resources("bet"),
    params:
        **session.params,
    shell:
        "{params.hodgerank} stage bet -- {params.plan:q} 2>&1 | tee -- {log:q}"
