rule fit_models:
    """Fit the logit models on the training races and score them on the holdout."""
    input:
        rules.gather_ratings.output,
    output:
        plan.outputs("fit"),
    log:
        plan.logs / "fit.log",
    localrule: True
    shell:
        "{HODGERANK} stage fit -- {PLAN_FILE:q} 2>&1 | tee -- {log:q}"
