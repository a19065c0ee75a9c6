rule place_bets:
    """Stake on the holdout's races by each model and strategy."""
    input:
        rules.fit_models.output,
    output:
        plan.outputs("bet"),
    log:
        plan.logs / "bet.log",
    localrule: True
    shell:
        "{HODGERANK} stage bet -- {PLAN_FILE:q} 2>&1 | tee -- {log:q}"
